"""The kernel's searcher for each kind of problem."""

import sys
import weakref
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any

import numpy as np

from rlfast import _core
from rlfast._models import kernel_model, kernel_sampler
from rlfast.mdp import MDP, Labels
from rlfast.search.episodes import Episode
from rlfast.search.options import Evaluator, checked_evaluator
from rlfast.simulators import CompiledEnv

type Guard = Callable[[], AbstractContextManager[None]]


def searcher_of(
    problem: Any, episode: Episode | None, settings: dict[str, Any], evaluator: Evaluator | None
) -> tuple[_core.search.Searcher, Labels, Evaluator | None, Guard]:
    """A searcher at the problem's position, its actions' labels, its evaluator and a run's guard.

    The caller keeps the evaluator alive, since the garbage collector cannot see a cycle through the
    kernel.
    """
    make: Callable[..., _core.search.Searcher]
    show: Callable[[Any], Any] | None = None  # turns the kernel's batch into the user's
    guard: Guard = nullcontext
    if episode is None:
        make, n_moves, guard = _game_searcher(problem, settings["seed"])
        actions = Labels(range(n_moves))
    elif isinstance(problem, MDP):
        tables = kernel_model(problem), kernel_sampler(problem)
        make = partial(_core.search.model_searcher, *tables, *episode)
        actions, show = problem.actions, partial(_state_labels, problem)
    else:
        make = partial(_core.search.simulator_searcher, problem._kernel, *episode)
        actions, show = Labels(range(problem.n_actions)), partial(_state_rows, problem)
    if evaluator is not None:
        evaluator = checked_evaluator(evaluator, len(actions), show)
    borrowed = evaluator and weakref.proxy(evaluator)
    return make(_core.search.Settings(**settings), borrowed), actions, evaluator, guard


def _game_searcher(game: Any, seed: int) -> tuple[Callable[..., Any], int, Guard]:
    # A user's subclass may change the rules, so only rlfast's own classes take the compiled ones.
    if hasattr(game, "_searcher") and type(game).__module__.startswith("rlfast."):
        return game._searcher, game.n_moves, nullcontext

    from rlfast.games.open_spiel import OpenSpiel, OpenSpielRules
    from rlfast.games.rules import PythonRules

    if "pyspiel" in sys.modules and isinstance(game, sys.modules["pyspiel"].State):
        game = OpenSpiel(game)
    rules = OpenSpielRules(game, seed) if type(game) is OpenSpiel else PythonRules(game)
    rules.require_turn()
    return partial(_core.search.python_searcher, rules), rules.n_moves, rules.guarding_root


def _state_labels(mdp: MDP, indices: list[int]) -> list[Any]:
    return [mdp.states[index] for index in indices]


def _state_rows(env: CompiledEnv, blocks: list[bytes]) -> Any:
    return np.stack([env._state_of(block) for block in blocks])
