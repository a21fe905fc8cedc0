"""Grid worlds. A state is a ``(row, column)`` cell; the actions are up, right, down and left."""

from typing import Any

import numpy as np

from rlfast import _checks
from rlfast._types import Integers
from rlfast.mdp import MDP, Labels
from rlfast.mdp.dynamics import Outcomes

MOVES = {"up": (-1, 0), "right": (0, 1), "down": (1, 0), "left": (0, -1)}
MAX_CELLS = 20_000_000
_CAPITALS = str.maketrans("xgs", "XGS")

_CAUSEWAY = """
###########X####
...............#
...............#
..XXXXXXXXXXX..G
..XXXXXXXXXXX..#
..XXXXXXXXXXX..#
...............#
...............#
#######.########
"""
_CLIFF = """
............
............
............
SXXXXXXXXXXG
"""
_WINDY = """
..........
..........
..........
S......G..
..........
..........
..........
"""
_WIND = (0, 0, 0, 1, 1, 1, 2, 2, 1, 0)
_DYNA_MAZE = """
.......#G
..#....#.
S.#....#.
..#......
.....#...
.........
"""


def gridworld(
    text: str,
    *,
    step: float = -0.1,
    goal: float = 10,
    pit: float = -10,
    slip: float = 0,
    time_limit: int | None = None,
) -> MDP:
    """A grid world from a map: ``#`` wall, ``.`` floor, ``X`` pit, ``G`` goal, ``S`` start.

    A move into a wall or off the map stays put. The reward is that of the cell arrived in, and
    pits and goals end the episode. Without an ``S``, episodes begin on any floor cell. Letter
    case, spaces and blank lines do not matter.

    Args:
        text: The map, one line per row, of at most 20 million cells.
        step: The reward for arriving on the floor.
        goal: The reward for arriving at a goal.
        pit: The reward for arriving in a pit.
        slip: The probability that a move goes the opposite way.
        time_limit: The number of steps after which learning truncates an episode.
    """
    step, goal = _checks.real("step", step), _checks.real("goal", goal)
    pit, slip = _checks.real("pit", pit), _checks.real("slip", slip, 0, 1)
    grid = _Map(text)
    successor, probability = grid.moves()[..., None], [1.0]
    if slip:
        successor = np.concatenate([successor, np.roll(successor, 2, axis=1)], axis=2)
        probability = [1 - slip, slip]
    reward = np.select([grid.kind == "G", grid.kind == "X"], [goal, pit], step)[successor]
    return grid.model(successor, probability, reward, time_limit)


def causeway(*, slip: float = 0) -> MDP:
    """Two causeways around a field of pits, with the goal at the far end.

    The map and its rewards are those of Christian Bauckhage's lecture on Q-learning.
    """
    return gridworld(_CAUSEWAY, slip=slip)


def cliff_walking() -> MDP:
    """Sutton and Barto's example 6.6. A move pays -1; a fall pays -100 and leads to the start."""
    grid = _Map(_CLIFF)
    successor = grid.moves()[..., None]
    falls = grid.kind[successor] == "X"
    successor[falls] = np.flatnonzero(grid.kind == "S")[0]
    return grid.model(successor, [1.0], np.where(falls, -100.0, -1.0))


def windy_grid() -> MDP:
    """Sutton and Barto's example 6.5: wind pushes upward in the middle. A move pays -1."""
    grid = _Map(_WINDY)
    return grid.model(grid.moves(lift=np.array(_WIND)[grid.column])[..., None], [1.0], -1.0)


def dyna_maze() -> MDP:
    """Sutton and Barto's example 8.1. The goal pays 1, and all else 0."""
    return gridworld(_DYNA_MAZE, step=0, goal=1)


class _Map:
    """The cells of a map that are not walls, in reading order."""

    def __init__(self, text: str) -> None:
        self.rows = _parse(text)
        cells = np.array(self.rows).view("U1").reshape(len(self.rows), -1)
        self.row, self.column = np.nonzero(cells != "#")
        self.kind = cells[self.row, self.column]
        self.state_at = np.full(cells.shape, -1)
        self.state_at[self.row, self.column] = np.arange(len(self.kind))

    def moves(self, lift: Any = 0) -> Integers:
        """The state that each move leads to, as (states, 4)."""
        down, across = np.array(list(MOVES.values())).T
        height, width = self.state_at.shape
        row = np.clip((self.row - lift)[:, None] + down, 0, height - 1)
        column = np.clip(self.column[:, None] + across, 0, width - 1)
        target = self.state_at[row, column]
        return np.where(target < 0, np.arange(len(self.kind))[:, None], target)

    def model(
        self, successor: Integers, probability: Any, reward: Any, time_limit: int | None = None
    ) -> MDP:
        """The model whose outcomes are given as, or broadcast to, (states, 4, outcomes)."""
        is_start, is_floor = self.kind == "S", np.isin(self.kind, [".", "S"])
        state, action = np.arange(len(successor))[:, None, None], np.arange(len(MOVES))[:, None]
        columns = np.broadcast_arrays(state, action, successor, probability, reward, False)
        start = is_start if is_start.any() else is_floor
        return MDP._from_indices(
            Labels(tuple(zip(self.row.tolist(), self.column.tolist(), strict=True))),
            Labels(tuple(MOVES)),
            Outcomes(*(column[is_floor].ravel() for column in columns)),
            start=start / start.sum(),
            time_limit=time_limit,
            grid=self.rows,
        )


def _parse(text: str) -> tuple[str, ...]:
    if not isinstance(text, str):
        raise TypeError(f"text must be the map as a string, not {type(text).__name__}")
    lines = ("".join(line.split()) for line in text.removeprefix("\ufeff").splitlines())
    rows = tuple(line.translate(_CAPITALS) for line in lines if line)
    if sum(map(len, rows)) > MAX_CELLS:
        raise ValueError(f"the map is past the limit of {MAX_CELLS:,} cells")
    for number, row in enumerate(rows):
        if rest := row.lstrip("#.XGS"):
            raise ValueError(
                f"the map has {rest[0]!r} at cell {(number, len(row) - len(rest))}; "
                "a cell is # (wall), . (floor), X (pit), G (goal) or S (start)"
            )
        if len(row) != len(rows[0]):
            raise ValueError(
                f"row {number} of the map has {len(row)} cells, but row 0 has {len(rows[0])}"
            )
    if not any("." in row or "S" in row for row in rows):
        raise ValueError("the map has no floor (.) or start (S) cell")
    return rows
