"""``mcts`` and ``TreeSearch``."""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rlfast import _checks, _core
from rlfast._progress import Progress
from rlfast.search.episodes import episode_of
from rlfast.search.options import SearchOptions
from rlfast.search.result import SearchResult
from rlfast.search.searchers import searcher_of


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
        state: Where to plan from: an MDP's label, which may be left out if it has one start, or a
            compiled environment's state.
        gamma: The discount, which planning needs.
        horizon: The steps to plan for. By default it is where γᵗ falls to 1e-4 or, if γ is 1, a
            compiled environment's time limit and otherwise 10,000.
        **options: The fields of ``SearchOptions``.
    """

    def __init__(
        self,
        problem: Any,
        *,
        state: Any = None,
        gamma: float | None = None,
        horizon: int | None = None,
        **options: Any,
    ) -> None:
        chosen = SearchOptions(**options)
        settings = chosen.settings()
        episode = episode_of(problem, state, gamma, horizon)
        self._searcher, self._actions, self._evaluator, self._guard = searcher_of(
            problem, episode, settings, chosen.evaluator
        )
        self._seed: int = settings["seed"]
        self._lock = threading.Lock()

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
                with self._guard():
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
