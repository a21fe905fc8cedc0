"""Stage 4: a player that joins the networks and the rollouts in the tree search."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from rlfast import _checks
from rlfast._types import Floats, PathLike
from rlfast.go import features, scoring
from rlfast.go.board import Board, checked_board
from rlfast.go.model import Model, load_model
from rlfast.search import SearchResult, TreeSearch

DEFAULT_SECONDS = 1.0

_SLICES = 8  # of a move's time; after each, the search may find that it has settled
_PASS_MARGIN = 0.2  # the value that a move may cost, and still be played instead of a bad pass


class Engine:
    """A Go player. It keeps its tree for as long as it is shown the same game.

    On a board that the model's networks do not know, it searches with the patterns alone.

    Args:
        model: A ``Model`` or its file. The default is the 9x9 model that comes with rlfast.
        seconds: The most time for a move; by default 1, if no other budget is given.
        cpu_seconds: The most processor time for a move, which suits matches on a busy machine.
        simulations: The most simulations for a move. With 0 the policy network plays alone.
        mix: λ: a leaf is worth (1 − λ)·the value network + λ·a rollout.
        c: The weight of exploration.
        resign: The chance of winning below which it resigns. With 0 it never does.
        capture_dead: Whether it always takes the dead stones off the board before it passes.
        threads: The threads that play rollouts. None means every core.
        seed: With a budget in simulations, one seed gives one game.

    Attributes:
        last_search: The search behind the latest move, or None if there was none.
    """

    def __init__(
        self,
        model: Model | PathLike | None = None,
        *,
        seconds: float | None = None,
        cpu_seconds: float | None = None,
        simulations: int | None = None,
        mix: float = 0.5,
        c: float = 2.0,
        resign: float = 0.05,
        capture_dead: bool = False,
        threads: int | None = 1,
        seed: int | None = None,
    ) -> None:
        self.model = model if isinstance(model, Model) else load_model(model)
        self.seed = _checks.seed(seed)
        self.last_search: SearchResult | None = None
        self._seconds = None if seconds is None else _checks.real("seconds", seconds, 0)
        self._cpu_seconds = (
            None if cpu_seconds is None else _checks.real("cpu_seconds", cpu_seconds, 0)
        )
        self._simulations = (
            None if simulations is None else _checks.integer("simulations", simulations, 0, 10**9)
        )
        self._mix = _checks.real("mix", mix, 0, 1)
        self._c = _checks.real("c", c, 0)
        self._resign = _checks.real("resign", resign, 0, 1)
        self._capture_dead = _checks.flag("capture_dead", capture_dead)
        self._threads = _checks.threads(threads)
        self._random = np.random.default_rng(self.seed)
        self._tree: tuple[Board, TreeSearch] | None = None  # with the position at its root

    def choose(
        self, board: Board, *, seconds: float | None = None, capture_dead: bool = False
    ) -> int | None:
        """The move to play, or None to resign. ``board`` is not changed.

        Args:
            board: A game that is not over.
            seconds: The time that the clock allows. The engine's own limits still hold.
            capture_dead: Whether to take every dead stone off the board before passing.
        """
        if checked_board(board).is_over:
            raise ValueError("the game is over")
        limits = self._limits(None if seconds is None else _checks.real("seconds", seconds, 0))
        capture_dead = capture_dead or self._capture_dead
        game = board.copy()
        game.patterns = self.model.patterns
        self.last_search = None
        if game.passes and not capture_dead:
            if _is_won_as_it_stands(game):
                return game.pass_move
            # The search scores two passes with the dead stones alive, so it must not see the first.
            game.resume(1 - board.to_play)
            game.resume(board.to_play)

        if self._simulations == 0 and game.size == self.model.size:
            weights = _evaluate(self.model, self._random, False, [game])[0][0]
            values, move = np.zeros(game.n_moves), int(weights.argmax())
        else:
            result = self.last_search = self._search(game, limits)
            weights, values, move = result.visits.astype(float), result.q, result.action
            is_late = len(game.moves) >= game.pass_move // 3
            if is_late and (result.value + 1) / 2 < self._resign and _is_lost(game):
                return None

        may_pass = _has_taken_the_dead if capture_dead else _is_won_as_it_stands
        if move != game.pass_move or may_pass(game):
            return move
        is_sensible = features.plane(features.encode([game])[0], "sensible")
        others = weights[:-1] * (is_sensible & (values[:-1] >= values[-1] - _PASS_MARGIN))
        return int(others.argmax()) if others.any() else move

    def _limits(self, seconds: float | None) -> list[Callable[[], float]]:
        """For each limit on time, a function that gives the seconds of search left."""
        budgets = seconds, self._seconds, self._cpu_seconds, self._simulations
        if all(budget is None for budget in budgets):
            seconds = DEFAULT_SECONDS
        clocks = (
            (time.monotonic, seconds, 1),
            (time.monotonic, self._seconds, 1),
            (time.process_time, self._cpu_seconds, self._threads),
        )
        return [
            partial(_time_left, clock, clock() + budget, pace)
            for clock, budget, pace in clocks
            if budget is not None
        ]

    def _search(self, game: Board, limits: list[Callable[[], float]]) -> SearchResult:
        search = self._tree_at(game)
        simulations = None if self._simulations is None else max(self._simulations, 1)
        if not limits:
            return search.run(simulations=simulations, progress=False)

        def left() -> float:
            return max(min(limit() for limit in limits), 0)

        whole, done = left(), 0
        while True:
            result = search.run(
                simulations=None if simulations is None else simulations - done,
                seconds=min(left(), whole / _SLICES),
                progress=False,
            )
            done += result.simulations
            second, first = np.sort(result.visits)[-2:]
            is_settled = (first - second) * (whole - left()) >= done * left()
            if is_settled or result.is_proven or done == simulations:
                return result

    def _tree_at(self, game: Board) -> TreeSearch:
        """The old tree moved down to ``game`` if that follows from its root, or else a new one."""
        if self._tree is not None:
            root, search = self._tree
            self._tree = None
            for player, move in game.moves[len(root.moves) :]:
                if player != root.to_play or move not in root.legal_moves():
                    break
                root.play(move)
                search.play(move)
            if root == game:
                self._tree = root, search
                return search

        options: dict[str, Any] = {"selection": "puct", "c": self._c, "threads": self._threads}
        if game.size == self.model.size:
            # A method would tie the engine to the compiled tree in a cycle that is never collected.
            evaluator = partial(_evaluate, self.model, self._random, self._mix < 1)
            options |= {
                "evaluator": evaluator,
                "mix": self._mix,
                "batch": 8,
                "virtual_loss": 1,
            }
        else:
            options["expand_after"] = 4
        search = TreeSearch(game, seed=int(self._random.integers(2**63)), **options)
        self._tree = game.copy(), search
        return search


def _evaluate(
    model: Model, random: np.random.Generator, with_value: bool, boards: list[Board]
) -> tuple[Floats, Floats | None]:
    symmetries = random.integers(features.N_SYMMETRIES, size=len(boards))
    if with_value:
        return model.evaluate(boards, symmetries)
    return model.policy(boards, symmetries), None


def _time_left(clock: Callable[[], float], deadline: float, pace: int) -> float:
    return (deadline - clock()) / pace


def _margin(board: Board, score: float) -> float:
    return -score if board.to_play else score


def _is_won_as_it_stands(board: Board) -> bool:
    """Whether the mover wins both with the dead stones taken off and if the game is played out."""
    ownership = scoring.final_ownership(board)
    counted = board.score(scoring.dead_by(board, ownership))
    return _margin(board, counted) > 0 and _margin(board, ownership.sum() - board.komi) > -0.5


def _is_lost(board: Board) -> bool:
    return _margin(board, scoring.final_ownership(board).sum() - board.komi) < 0


def _has_taken_the_dead(board: Board) -> bool:
    colours = board.stones.ravel()[scoring.dead_stones(board)]
    return not (colours == (1 if board.to_play else -1)).any()
