"""``mcts`` and ``TreeSearch``."""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from rlfast import _checks, _core
from rlfast._progress import Progress
from rlfast.mdp import Labels
from rlfast.search.options import SearchOptions, checked_evaluator
from rlfast.search.python_games import PythonRules
from rlfast.search.result import SearchResult


def mcts(
    problem: Any,
    *,
    simulations: int | None = None,
    seconds: float | None = None,
    progress: bool | None = None,
    **options: Any,
) -> SearchResult:
    """Choose an action by Monte Carlo tree search. ``problem`` is not changed.

    Args:
        problem: A position of a game, an ``MDP`` or a ``CompiledEnv``.
        simulations: The most simulations to run.
        seconds: The most time to take. Give this, ``simulations`` or both.
        progress: Whether to show a bar; by default after a second, in a terminal or notebook.
        **options: ``state``, ``gamma`` and ``horizon`` as in ``TreeSearch``, and ``seed``,
            ``threads``, ``evaluator`` and the other fields of ``SearchOptions``.
    """
    search = TreeSearch(problem, **options)
    return search.run(simulations=simulations, seconds=seconds, progress=progress)


class TreeSearch:
    """A search that keeps its tree, from run to run and from move to move.

    Args:
        problem: A position of a game, which is copied, an ``MDP`` or a ``CompiledEnv``.
        **options: The fields of ``SearchOptions``.
    """

    def __init__(self, problem: Any, **options: Any) -> None:
        chosen = SearchOptions(**options)
        settings = chosen.settings()
        self._seed: int = settings["seed"]
        self._lock = threading.Lock()

        make_searcher, self._actions = _game(problem)
        evaluator = chosen.evaluator
        if evaluator is not None:
            evaluator = checked_evaluator(evaluator, len(self._actions))
        self._searcher = make_searcher(_core.search.Settings(**settings), evaluator)

    def run(
        self,
        *,
        simulations: int | None = None,
        seconds: float | None = None,
        progress: bool | None = None,
    ) -> SearchResult:
        """Add simulations to the tree. The arguments are as in ``mcts``."""
        if simulations is None and seconds is None:
            raise TypeError("give a budget: simulations, seconds or both")
        most = _core.search.MAX_VISITS
        if simulations is not None:
            most = _checks.integer("simulations", simulations, 1, most)
        seconds = math.inf if seconds is None else _checks.real("seconds", seconds, 0)
        with self._exclusively(), Progress(simulations, "simulations", show=progress) as watch:
            try:
                self._searcher.run(most, seconds, watch)
            except KeyboardInterrupt as interrupt:  # in a Python game or evaluator
                watch.error = interrupt
            moves, *summary = self._searcher.summary()
        if not moves:
            raise KeyboardInterrupt
        return watch.deliver(SearchResult._from_moves(self._actions, moves, *summary, self._seed))

    def play(self, move: int) -> None:
        """Play either side's move in the search's own position, and keep the subtree below it."""
        with self._exclusively():
            self._searcher.advance(_checks.integer("move", move, 0, len(self._actions) - 1))

    @contextmanager
    def _exclusively(self) -> Iterator[None]:
        if not self._lock.acquire(blocking=False):
            raise RuntimeError("this search is already running")
        try:
            yield
        finally:
            self._lock.release()


def _game(game: Any) -> tuple[Any, Labels]:
    """A function from settings and an evaluator to the kernel's searcher, and the moves."""
    # A user's subclass may change the rules, so only rlfast's own classes take the compiled ones.
    if hasattr(game, "_searcher") and type(game).__module__.startswith("rlfast."):
        return game._searcher, Labels(range(game.n_moves))
    rules = PythonRules(game)
    chance = rules.play_chance if rules.has_chance else None
    arguments = game.copy(), rules.n_moves, rules.win, rules.score, chance
    return partial(_core.search.python_searcher, *arguments), Labels(range(rules.n_moves))
