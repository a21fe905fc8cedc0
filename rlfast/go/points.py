"""The names of points and players, and where handicap stones go."""

import re

from rlfast import _checks

BLACK, WHITE = 0, 1
PLAYER_NAMES = "black", "white"
COLUMNS = "ABCDEFGHJKLMNOPQRSTUVWXYZ"


def vertex_of(move: int, size: int) -> str:
    """A move's name, such as ``"D4"`` or ``"pass"``. Rows count up from the bottom."""
    row, column = divmod(move, size)
    return "pass" if row == size else f"{COLUMNS[column]}{size - row}"


def move_at(vertex: str, size: int) -> int:
    """The move that a name stands for."""
    if vertex.lower() == "pass":
        return size * size
    if found := re.fullmatch(r"([A-HJ-Z])([0-9]{1,2})", vertex.upper()):
        row, column = size - int(found[2]), COLUMNS.index(found[1])
        if 0 <= row < size and column < size:
            return row * size + column
    raise ValueError(f"{vertex!r:.30} is not a point of a {size}x{size} board")


def most_handicap(size: int) -> int:
    """The largest fixed handicap that GTP defines."""
    return 0 if size < 7 else 9 if size >= 9 and size % 2 else 4


def handicap_points(size: int, stones: int) -> list[int]:
    """The points of a fixed handicap, as GTP places them."""
    if _checks.integer("handicap", stones) == 0:
        return []
    if not 2 <= stones <= most_handicap(size):
        allowed = f"0, or 2 to {most_handicap(size)}" if most_handicap(size) else "0"
        raise ValueError(f"a handicap on {size}x{size} must be {allowed}, not {stones}")
    near, middle = 2 if size < 13 else 3, size // 2
    far = size - 1 - near
    corners = [(far, near), (near, far), (near, near), (far, far)]
    sides = [(middle, near), (middle, far), (far, middle), (near, middle)]
    has_centre = stones > 4 and stones % 2
    points = (corners + sides)[: stones - has_centre] + [(middle, middle)] * has_centre
    return [row * size + column for row, column in points]


def result_of(score: float) -> str:
    """Black's lead as SGF and GTP write it: ``"B+2.5"``, ``"W+7"`` or ``"0"``."""
    return f"{'B' if score > 0 else 'W'}+{abs(score):g}" if score else "0"
