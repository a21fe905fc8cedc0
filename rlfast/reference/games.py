"""Tic-tac-toe and Connect Four on lists."""

import copy
from collections.abc import Iterable
from typing import ClassVar, Self


class _InARow:
    """Two players take turns, and the first with ``length`` marks in a line wins."""

    rows: ClassVar[int]
    columns: ClassVar[int]
    length: ClassVar[int]
    n_moves: ClassVar[int]

    def __init__(self, moves: Iterable[int] = ()) -> None:
        self.marks: dict[tuple[int, int], int] = {}
        self.to_play = 0
        self.winner: int | None = None
        for move in moves:
            self.play(move)

    @property
    def is_over(self) -> bool:
        return self.winner is not None or len(self.marks) == self.rows * self.columns

    def legal_moves(self) -> list[int]:
        return [] if self.is_over else [m for m in range(self.n_moves) if self._cell(m)]

    def play(self, move: int) -> None:
        cell = self._cell(move) if 0 <= move < self.n_moves and not self.is_over else None
        if cell is None:
            raise ValueError(f"move {move} is not legal")
        self.marks[cell] = self.to_play
        for down, right in (0, 1), (1, 0), (1, 1), (1, -1):
            if self._run(*cell, down, right) + self._run(*cell, -down, -right) > self.length:
                self.winner = self.to_play
        self.to_play = 1 - self.to_play

    def copy(self) -> Self:
        other = copy.copy(self)
        other.marks = dict(self.marks)
        return other

    def _run(self, row: int, column: int, down: int, right: int) -> int:
        """How many of the mover's marks follow one another from a cell."""
        if self.marks.get((row, column)) != self.to_play:
            return 0
        return 1 + self._run(row + down, column + right, down, right)

    def _cell(self, move: int) -> tuple[int, int] | None:
        """The empty cell that a move would fill."""
        raise NotImplementedError


class TicTacToe(_InARow):
    """The twin of ``rlfast.games.TicTacToe``."""

    rows, columns, length, n_moves = 3, 3, 3, 9

    def _cell(self, move: int) -> tuple[int, int] | None:
        cell = divmod(move, self.columns)
        return None if cell in self.marks else cell


class ConnectFour(_InARow):
    """The twin of ``rlfast.games.ConnectFour``."""

    rows, columns, length, n_moves = 6, 7, 4, 7

    def _cell(self, move: int) -> tuple[int, int] | None:
        cells = ((row, move) for row in reversed(range(self.rows)))
        return next((cell for cell in cells if cell not in self.marks), None)
