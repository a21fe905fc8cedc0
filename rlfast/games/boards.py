"""The compiled board games."""

from collections.abc import Iterable
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from rlfast import _checks, _core

_MARKS = {0: "X", 1: "O", -1: "."}


class _Board:
    """A game in which X, player 0, and O, player 1, take turns to make a line."""

    n_moves: ClassVar[int]
    _new_position: ClassVar[Any]

    def __init__(self, moves: Iterable[int] = ()) -> None:
        self._position = self._new_position()
        for move in moves:
            self.play(move)

    @property
    def to_play(self) -> int:
        """The player to move: 0 or 1."""
        return int(self._position.to_play())

    @property
    def is_over(self) -> bool:
        """Whether a player has won or the board is full."""
        return bool(self._position.is_over())

    @property
    def winner(self) -> int | None:
        """The player who has made a line, or None."""
        return 1 - self.to_play if self._position.is_won() else None

    @property
    def board(self) -> NDArray[np.int8]:
        """The player who holds each cell, or -1, with the top row first."""
        return np.asarray(self._position.cells())

    def legal_moves(self) -> list[int]:
        """The moves allowed, in ascending order; none once the game is over."""
        return list(self._position.legal_moves())

    def play(self, move: int) -> None:
        """Play a move for the player whose turn it is."""
        self._position.play(_checks.integer("move", move, 0, self.n_moves - 1))

    def copy(self) -> Self:
        """An independent position."""
        other = self._around(self._position.copy())
        other.__dict__ = self.__dict__ | other.__dict__
        return other

    __copy__ = copy

    def _searcher(self, settings: Any, evaluator: Any) -> Any:
        return self._position.searcher(settings, evaluator, self._around)

    @classmethod
    def _around(cls, position: Any) -> Self:
        game = cls.__new__(cls)
        game._position = position
        return game

    def __str__(self) -> str:
        return "\n".join(" ".join(_MARKS[cell] for cell in row) for row in self.board.tolist())

    def __repr__(self) -> str:
        if not self.is_over:
            turn = f"{_MARKS[self.to_play]} to play"
        else:
            turn = "drawn" if self.winner is None else f"{_MARKS[self.winner]} has won"
        return f"<{type(self).__name__}: {turn}>\n{self}"

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._position.bits() == other._position.bits()

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_position": self._position.bits()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__ = state | {"_position": self._new_position(*state["_position"])}


class TicTacToe(_Board):
    """Tic-tac-toe after some ``moves``. A move is a cell, from 0 to 8 in row-major order."""

    n_moves = 9
    _new_position = _core.search.TicTacToe


class ConnectFour(_Board):
    """Connect Four on 6 rows after some ``moves``. A move is a column, from 0 to 6."""

    n_moves = 7
    _new_position = _core.search.ConnectFour
