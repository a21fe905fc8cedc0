"""The Go board."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from rlfast import _checks, _core
from rlfast._progress import Progress
from rlfast._types import Floats
from rlfast.go import points
from rlfast.go.patterns import Patterns
from rlfast.go.points import BLACK, PLAYER_NAMES, WHITE

if TYPE_CHECKING:
    from rlfast.search.options import Evaluator

MAX_KOMI = 1000
MAX_ROLLOUTS = 10**9


@dataclass(frozen=True)
class _Setup:
    """What a game's moves never change."""

    size: int
    komi: float
    black: tuple[int, ...]
    white: tuple[int, ...]
    to_play: int
    patterns: Patterns | None

    def position(self) -> _core.go.Board:
        return _core.go.Board(self.size, self.black, self.white, self.to_play)


class Board:
    """A game of Go with no suicide, positional superko and area scoring.

    A move is ``row * size + column``, counted from the top left, and a pass is ``size ** 2``.
    Wherever a move is given, its name, such as ``"D4"`` or ``"pass"``, will do. Player 0 is black
    and player 1 is white. Two passes in a row end the game.

    Args:
        size: From 2 to 19.
        komi: The points that white is given.
        handicap: The number of black stones to put on the usual points.
        black: Further black stones to start with.
        white: White stones to start with.
        to_play: Who starts: by default black, or white after a handicap.
        patterns: The rollout policy for ``rollouts``, ``ownership`` and ``mcts``. None is uniform.
    """

    def __init__(
        self,
        size: int = 9,
        komi: float = 7.5,
        *,
        handicap: int = 0,
        black: Iterable[int | str] = (),
        white: Iterable[int | str] = (),
        to_play: int | None = None,
        patterns: Patterns | None = None,
    ) -> None:
        size = _checks.integer("size", size, _core.go.MIN_SIZE, _core.go.MAX_SIZE)
        fixed = points.handicap_points(size, handicap)
        self._setup = _Setup(
            size,
            _checked_komi(komi),
            tuple(sorted([*fixed, *_checked_points("black", black, size)])),
            tuple(sorted(_checked_points("white", white, size))),
            int(bool(fixed)) if to_play is None else _checks.integer("to_play", to_play, 0, 1),
            _checked_patterns(patterns),
        )
        self._position = self._setup.position()

    @property
    def size(self) -> int:
        """The number of lines each way."""
        return self._setup.size

    @property
    def komi(self) -> float:
        """The points that white is given. It may be set during a game."""
        return self._setup.komi

    @komi.setter
    def komi(self, komi: float) -> None:
        self._setup = replace(self._setup, komi=_checked_komi(komi))

    @property
    def patterns(self) -> Patterns | None:
        """The rollout policy, or None for uniform rollouts. It may be set during a game."""
        return self._setup.patterns

    @patterns.setter
    def patterns(self, patterns: Patterns | None) -> None:
        self._setup = replace(self._setup, patterns=_checked_patterns(patterns))

    @property
    def pass_move(self) -> int:
        """The move that passes: ``size ** 2``."""
        return self.size**2

    @property
    def n_moves(self) -> int:
        """The number of different moves, the pass included."""
        return self.pass_move + 1

    @property
    def to_play(self) -> int:
        """The player to move: 0 for black, 1 for white."""
        return self._position.to_play()

    @property
    def passes(self) -> int:
        """The number of passes in a row that have just been played."""
        return self._position.passes()

    @property
    def is_over(self) -> bool:
        """Whether both players have just passed."""
        return self.passes >= 2

    @property
    def winner(self) -> int | None:
        """The player with the higher score once the game is over; None before, and in a draw."""
        score = self.score() if self.is_over else 0
        return None if score == 0 else BLACK if score > 0 else WHITE

    @property
    def moves(self) -> list[tuple[int, int]]:
        """The ``(player, move)`` pairs played so far."""
        return self._position.turns()

    @property
    def stones(self) -> NDArray[np.int8]:
        """1 for a black stone, -1 for a white one and 0 for none, with the top row first."""
        return _core.go.stones([self._position]).reshape(self.size, self.size)

    def areas(self) -> NDArray[np.int8]:
        """As ``stones``, with the empty points that reach only one colour given to it."""
        return _core.go.areas([self._position]).reshape(self.size, self.size)

    def score(self, dead: Iterable[int | str] = ()) -> float:
        """Black's area, less white's and the komi, with the ``dead`` stones taken off."""
        board = self
        if gone := _checked_points("dead", dead, self.size):
            left = self.stones.ravel()
            left[gone] = 0
            board = Board(self.size, black=np.flatnonzero(left > 0), white=np.flatnonzero(left < 0))
        return int(board.areas().sum()) - self.komi

    def legal_moves(self) -> list[int]:
        """The moves allowed, in ascending order and so with the pass last; none once it is over."""
        return self._position.legal_moves()

    def play(self, move: int | str, player: int | None = None) -> None:
        """Play a move. Naming the ``player`` allows one out of turn, or after the game's end.

        Raises:
            ValueError: The move is illegal. The board is left as it was.
        """
        move = _checked_move(move, self.size)
        position = self._position
        if player is not None:
            player = _checks.integer("player", player, 0, 1)
            if player != self.to_play or self.is_over:
                position = position.copy()
                position.resume(player)
        try:
            position.play(move)
        except ValueError as reason:
            raise self._refusal(position.to_play(), move, reason) from None
        self._position = position

    def resume(self, player: int) -> None:
        """Give the turn to ``player``, and reopen a game that is over."""
        self._position.resume(_checks.integer("player", player, 0, 1))

    def undo(self) -> None:
        """Take back the last move."""
        if not (moves := self.moves):
            raise ValueError("there is no move to take back")
        self._replay(moves[:-1])
        self.resume(moves[-1][0])

    def start(self) -> Self:
        """A new board with this game's setup and no moves."""
        return self._around(self._setup.position())

    def positions(self) -> Iterator[tuple[Self, int]]:
        """Each earlier position of the game, with the move that was played in it."""
        position = self._setup.position()
        for player, move in self.moves:
            position.resume(player)
            yield self._around(position.copy()), move
            position.play(move)

    def vertex(self, move: int) -> str:
        """A move's name, such as ``"D4"`` or ``"pass"``."""
        return points.vertex_of(_checked_move(move, self.size), self.size)

    def rollouts(
        self,
        count: int,
        *,
        seed: int | None = None,
        threads: int | None = None,
        progress: bool | None = None,
    ) -> Floats:
        """The scores of ``count`` games played on at random, in which no player fills its own eyes.

        One seed gives one result, whatever the number of threads.
        """
        with Progress(count, "rollouts", show=progress) as watch:
            leads, _ = self._roll_out(count, False, seed, threads, watch)
        return watch.deliver(leads.astype(np.float64) - self.komi)

    def ownership(
        self,
        rollouts: int = 1000,
        *,
        seed: int | None = None,
        threads: int | None = None,
        progress: bool | None = None,
    ) -> Floats:
        """The mean of ``areas()`` at the ends of some rollouts: 1 where black is sure to win it."""
        with Progress(rollouts, "rollouts", show=progress) as watch:
            leads, sums = self._roll_out(rollouts, True, seed, threads, watch)
        return watch.deliver(sums.reshape(self.size, self.size) / len(leads))

    def copy(self) -> Self:
        """An independent board, with the same history."""
        other = self._around(self._position.copy())
        other.__dict__ = self.__dict__ | other.__dict__
        return other

    __copy__ = copy

    def _roll_out(
        self, count: int, with_ownership: bool, seed: object, threads: object, watch: Progress
    ) -> tuple[NDArray[np.int16], NDArray[np.int64]]:
        count = _checks.integer("the number of rollouts", count, 1, MAX_ROLLOUTS)
        # Starting a thread costs as much as some dozens of rollouts.
        n_threads = min(_checks.threads(threads), 1 + count // 256)
        return self._position.rollouts(
            count, self._kernel_patterns(), with_ownership, _checks.seed(seed), n_threads, watch
        )

    def _kernel_patterns(self) -> Any:
        return None if self.patterns is None else self.patterns._kernel

    def _searcher(self, settings: Any, evaluator: "Evaluator | None") -> Any:
        root = self.copy()

        def wrap(positions: list[_core.go.Board]) -> list[Board]:
            return [root._around(position) for position in positions]

        return root._position.searcher(
            root.komi, root._kernel_patterns(), settings, evaluator, wrap
        )

    def _around(self, position: _core.go.Board) -> Self:
        board = object.__new__(type(self))
        board._setup, board._position = self._setup, position
        return board

    def _replay(self, moves: Iterable[tuple[int, int]]) -> None:
        """Start again, and play some ``(player, move)`` pairs up to any that is illegal."""
        self._position = position = self._setup.position()
        for player, move in moves:
            position.resume(player)
            try:
                position.play(move)
            except ValueError as reason:
                raise self._refusal(player, move, reason) from None

    def _refusal(self, player: int, move: int, reason: ValueError) -> ValueError:
        return ValueError(f"{PLAYER_NAMES[player]} cannot play {self.vertex(move)}: {reason}")

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_position": (self.moves, self.to_play, self.passes)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        moves, to_play, passes = state["_position"]
        self.__dict__ = dict(state)
        self._replay(moves)
        if (self.to_play, self.passes) != (to_play, passes):
            self.resume(1 - to_play)  # a change of turn forgets the passes
            self.resume(to_play)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self.__getstate__() == other.__getstate__()

    def __str__(self) -> str:
        letters = "   " + " ".join(points.COLUMNS[: self.size])
        rows = (
            f"{self.size - i:2} {' '.join('.XO'[stone] for stone in row)} {self.size - i}"
            for i, row in enumerate(self.stones.tolist())
        )
        return "\n".join([letters, *rows, letters])

    def __repr__(self) -> str:
        turn = f"{PLAYER_NAMES[self.to_play]} to play"
        state = points.result_of(self.score()) if self.is_over else turn
        return f"<Board: komi {self.komi:g}, {state}>\n{self}"


def kernel_boards(boards: Iterable[Board]) -> list[_core.go.Board]:
    """The compiled positions of some boards, for a kernel that works on a batch."""
    try:
        return [checked_board(board)._position for board in boards]
    except TypeError:
        raise TypeError("boards must be a sequence of go.Board") from None


def checked_board(board: object) -> Board:
    """``board`` itself, if it is one."""
    if not isinstance(board, Board):
        raise TypeError(f"board must be a go.Board, not {type(board).__name__}")
    return board


def _checked_move(move: object, size: int) -> int:
    number = points.move_at(move, size) if isinstance(move, str) else move
    return _checks.integer("move", number, 0, size * size)


def _checked_points(name: str, moves: object, size: int) -> list[int]:
    if isinstance(moves, str) or not isinstance(moves, Iterable):
        raise TypeError(f"{name} must be a list of points, not {moves!r:.30}")
    checked = [_checked_move(move, size) for move in moves]
    if size * size in checked:
        raise ValueError(f"{name} holds a pass, which is off the board")
    return checked


def _checked_komi(komi: object) -> float:
    return _checks.real("komi", komi, -MAX_KOMI, MAX_KOMI)


def _checked_patterns(patterns: object) -> Patterns | None:
    if patterns is not None and not isinstance(patterns, Patterns):
        raise TypeError(f"patterns must be a go.Patterns or None, not {type(patterns).__name__}")
    return patterns
