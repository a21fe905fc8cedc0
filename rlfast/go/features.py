"""The networks' input planes and the eight symmetries of the board, in batches.

Inside the package a position is kept as one 32-bit word per point, whose bit k is plane k.
"""

import math
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rlfast import _core
from rlfast._types import Flags, Floats, Integers
from rlfast.go.board import Board, kernel_boards

type Words = NDArray[np.uint32]

_COUNTS = "1", "2", "3", "4+"
PLANES = (
    "own stone",
    "enemy stone",
    "on board",
    "legal",
    "sensible",  # legal, and not the mover's own eye
    *(f"own liberties {count}" for count in _COUNTS),
    *(f"enemy liberties {count}" for count in _COUNTS),
    *(f"played {age} ago" for age in (1, 2, 3, 4)),
    *(f"liberties after {count}" for count in _COUNTS),
    "captures",
    "captures 3+",
    "self-atari of 3+",
    "dies in a ladder",
    "ladder capture",
    "ladder escape",
    "enemy self-atari",
    "own area",
    "enemy area",
    "after a pass",
    "white to play",
)
N_SYMMETRIES = 8
_INVERSES = np.array([0, 3, 2, 1, 4, 5, 6, 7])


def planes(boards: Sequence[Board], symmetry: Any = 0) -> NDArray[np.uint8]:
    """The planes that ``PLANES`` names, from each mover's side: (boards, 32, size, size) of 0 or 1.

    Args:
        boards: Boards of one size.
        symmetry: As in ``transform``.
    """
    return unpack(transform(encode(boards), symmetry))


def transform(rows: Any, symmetry: Any, *, inverse: bool = False) -> Any:
    """Turn or mirror a batch of arrays over the moves.

    Args:
        rows: (N, size²) values by point, or (N, size² + 1) with the pass last.
        symmetry: One number from 0 to 7, or one for each row. Symmetry k makes k quarter turns
            anticlockwise; from 4 on, it first swaps rows with columns.
        inverse: Whether to undo the symmetry instead.
    """
    rows = np.asarray(rows)
    width = rows.shape[-1] if rows.ndim == 2 else 0
    size = math.isqrt(width)
    if size < 2 or width - size * size > 1:
        raise ValueError(f"rows must have shape (N, size²) or (N, size² + 1), not {rows.shape}")
    symmetry = np.asarray(symmetry)
    if symmetry.dtype.kind not in "iu" or symmetry.shape not in ((), (len(rows),)):
        raise ValueError("symmetry must be an integer, or one for each row")
    if ((symmetry < 0) | (symmetry >= N_SYMMETRIES)).any():
        raise ValueError("a symmetry must be from 0 to 7")
    sources = _sources(size)[_INVERSES[symmetry] if inverse else symmetry, :width]
    return rows.ravel().take(sources + width * np.arange(len(rows))[:, None])


def transform_moves(moves: Any, size: int, symmetry: Any, *, inverse: bool = False) -> Integers:
    """Where ``transform`` takes each move."""
    moved: Integers = _sources(size)[symmetry if inverse else _INVERSES[symmetry], moves]
    return moved


def encode(boards: Sequence[Board]) -> Words:
    """(boards, size²) words."""
    return _core.go.planes(kernel_boards(boards))


def unpack(words: Words) -> NDArray[np.uint8]:
    """(N, 32, size, size) planes. Each point's lie together in memory, as convolutions prefer."""
    size = math.isqrt(words.shape[1])
    bits = np.unpackbits(np.ascontiguousarray(words, "<u4").view(np.uint8), bitorder="little")
    return bits.reshape(-1, size, size, len(PLANES)).transpose(0, 3, 1, 2)


def plane(words: Words, name: str) -> Flags:
    """One plane of some words."""
    found: Flags = words & (1 << PLANES.index(name)) != 0
    return found


def allowed_moves(words: Words, name: str = "sensible") -> Flags:
    """An (N, size² + 1) mask of the "sensible" or the "legal" moves. A pass is both."""
    return np.concatenate([plane(words, name), np.ones((len(words), 1), bool)], axis=1)


def own_komi(words: Words, komi: Any) -> Floats:
    """The points that each mover gets: the komi for white, and its negative for black."""
    signed: Floats = np.where(plane(words[:, 0], "white to play"), komi, np.negative(komi))
    return signed


@cache
def _sources(size: int) -> Integers:
    """For each symmetry, the move that lands on each move."""
    grid = np.arange(size * size).reshape(size, size)
    images = [np.rot90(grid.T if k >= 4 else grid, k) for k in range(N_SYMMETRIES)]
    return np.array([[*image.flat, size * size] for image in images])
