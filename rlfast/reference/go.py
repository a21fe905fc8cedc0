"""The rules of Go, its uniform rollouts and its feature planes."""

import copy
from collections.abc import Iterable
from typing import Self

import numpy as np
from numpy.typing import NDArray

from rlfast.reference._random import Random

Stones = tuple[int, ...]  # by point: 1 for black, -1 for white, 0 for none


class Board:
    """The twin of ``rlfast.go.Board``: no suicide, positional superko and area scoring."""

    def __init__(
        self,
        size: int = 9,
        komi: float = 7.5,
        *,
        black: Iterable[int] = (),
        white: Iterable[int] = (),
        to_play: int = 0,
    ) -> None:
        self.size, self.komi, self.to_play = size, komi, to_play
        self.pass_move, self.n_moves = size * size, size * size + 1
        self.passes = 0
        self.moves: list[tuple[int, int]] = []
        setup = dict.fromkeys(black, 1) | dict.fromkeys(white, -1)
        self._history: list[Stones] = [tuple(setup.get(p, 0) for p in range(size * size))]

    @property
    def is_over(self) -> bool:
        """Whether both players have just passed."""
        return self.passes >= 2

    @property
    def winner(self) -> int | None:
        """The player with the higher score once the game is over, or None."""
        return int(self.score() < 0) if self.is_over and self.score() != 0 else None

    @property
    def stones(self) -> NDArray[np.int8]:
        """1 for black, -1 for white and 0 for none, with the top row first."""
        return np.array(self._history[-1], np.int8).reshape(self.size, self.size)

    def copy(self) -> Self:
        """An independent board."""
        return copy.deepcopy(self)

    def legal_moves(self) -> list[int]:
        """The moves allowed, with the pass last."""
        return [] if self.is_over else [*self._playable(self._history), self.pass_move]

    def play(self, move: int) -> None:
        """Play a move for the player whose turn it is."""
        if move not in self.legal_moves():
            raise ValueError(f"move {move} is not legal")
        self._make(move)

    def areas(self) -> NDArray[np.int8]:
        """As ``stones``, with the empty points that reach only one colour given to it."""
        stones = self._history[-1]
        owners = list(stones)
        for point in range(self.pass_move):
            if stones[point] == 0:
                reached = {stones[p] for p in self._border(self._region(stones, point))}
                owners[point] = reached.pop() if len(reached) == 1 else 0
        return np.array(owners, np.int8).reshape(self.size, self.size)

    def score(self) -> float:
        """Black's area, less white's and the komi."""
        return int(self.areas().sum()) - self.komi

    def rollouts(self, count: int, *, seed: int) -> list[float]:
        """The scores of uniform games, under simple ko, in which no player fills its own eyes."""
        scores = []
        for stream in range(count):
            game, random = self.copy(), Random(seed, stream)
            game.passes *= self.is_over
            for _ in range(3 * self.pass_move):
                if game.is_over:
                    break
                moves = [p for p in game._playable(game._history[-2:]) if not game._is_eye(p)]
                game._make(moves[random.below(len(moves))] if moves else self.pass_move)
            scores.append(game.score())
        return scores

    def planes(self) -> dict[str, set[int]]:
        """The points of each plane of ``rlfast.go.planes``, but for the three that read ladders."""
        stones, own, points = self._history[-1], self._colour(), range(self.pass_move)
        areas, legal = self.areas().ravel(), self._playable(self._history)
        after = {p: self._placed(stones, p, own) for p in legal}
        captured = {p: stones.count(-own) - after[p].count(-own) for p in legal}
        left = {p: self._liberties(after[p], p) for p in legal}
        planes = {
            "own stone": {p for p in points if stones[p] == own},
            "enemy stone": {p for p in points if stones[p] == -own},
            "on board": set(points),
            "legal": set(legal),
            "sensible": {p for p in legal if not self._is_eye(p)},
            "captures": {p for p in legal if captured[p] >= 1},
            "captures 3+": {p for p in legal if captured[p] >= 3},
            "self-atari of 3+": {
                p for p in legal if left[p] == 1 and len(self._region(after[p], p)) >= 3
            },
            "enemy self-atari": {
                p
                for p in points
                if stones[p] == 0 and self._liberties(self._placed(stones, p, -own), p) <= 1
            },
            "own area": {p for p in points if areas[p] == own},
            "enemy area": {p for p in points if areas[p] == -own},
            "after a pass": set(points if self.passes else ()),
            "white to play": set(points if self.to_play else ()),
        }
        for count, name in enumerate(("1", "2", "3", "4+"), 1):
            for side in "own", "enemy":
                planes[f"{side} liberties {name}"] = {
                    p
                    for p in planes[f"{side} stone"]
                    if min(self._liberties(stones, p), 4) == count
                }
            planes[f"liberties after {name}"] = {p for p in legal if min(left[p], 4) == count}
            played = {move for _, move in self.moves[::-1][count - 1 : count]}
            planes[f"played {count} ago"] = played - {self.pass_move}
        return planes

    def _colour(self) -> int:
        return 1 - 2 * self.to_play

    def _make(self, move: int) -> None:
        stones = self._history[-1]
        is_pass = move == self.pass_move
        self._history.append(stones if is_pass else self._placed(stones, move, self._colour()))
        self.passes = self.passes + 1 if is_pass else 0
        self.moves.append((self.to_play, move))
        self.to_play = 1 - self.to_play

    def _playable(self, banned: list[Stones]) -> list[int]:
        stones = self._history[-1]
        empty = (point for point, colour in enumerate(stones) if colour == 0)
        after = ((point, self._placed(stones, point, self._colour())) for point in empty)
        return [point for point, new in after if self._liberties(new, point) and new not in banned]

    def _placed(self, stones: Stones, point: int, colour: int) -> Stones:
        """The stones after a move and its captures."""
        stones = (*stones[:point], colour, *stones[point + 1 :])
        for near in self._border({point}):
            if stones[near] == -colour and not self._liberties(stones, near):
                taken = self._region(stones, near)
                stones = tuple(0 if p in taken else held for p, held in enumerate(stones))
        return stones

    def _is_eye(self, point: int) -> bool:
        stones, own = self._history[-1], self._colour()
        corners = self._steps(point, [(-1, -1), (-1, 1), (1, -1), (1, 1)])
        faults = sum(stones[p] == -own for p in corners) + (len(corners) < 4)
        return faults < 2 and all(stones[p] == own for p in self._border({point}))

    def _liberties(self, stones: Stones, point: int) -> int:
        return sum(stones[p] == 0 for p in self._border(self._region(stones, point)))

    def _region(self, stones: Stones, point: int) -> set[int]:
        """The points that connect to ``point`` through its colour, or through emptiness."""
        region, fresh = {point}, {point}
        while fresh := {p for p in self._border(fresh) - region if stones[p] == stones[point]}:
            region |= fresh
        return region

    def _border(self, region: set[int]) -> set[int]:
        sides = [(-1, 0), (0, -1), (0, 1), (1, 0)]
        return {near for point in region for near in self._steps(point, sides)} - region

    def _steps(self, point: int, steps: list[tuple[int, int]]) -> list[int]:
        row, column = divmod(point, self.size)
        places = [(row + down, column + right) for down, right in steps]
        return [r * self.size + c for r, c in places if 0 <= r < self.size and 0 <= c < self.size]
