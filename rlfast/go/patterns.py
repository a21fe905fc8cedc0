"""The weights of the fast rollout policy."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rlfast import _core
from rlfast._archive import Saveable, saved_array
from rlfast._types import Integers
from rlfast.mdp.dynamics import frozen

TRAITS = (
    "touches the last move",
    "is diagonal to the last move",
    "is a one-point jump from the last move",
    "is next to the mover's own last move",
    "captures",
    "extends from atari",
    "extends from an atari that the last move made",
    "captures to save a chain that the last move put in atari",
    "is a liberty of a chain that the last move left with two",
    "captures the last move",
    "puts the last move in atari",
    "is where a stone has just been captured",
    "is a self-atari of 1 stone",
    "is a self-atari of 2 or 3 stones",
    "is a self-atari of 4 or 5 stones",
)


@dataclass(frozen=True, eq=False, repr=False)
class Patterns(Saveable):
    """A softmax over the moves of a board of any size. ``learn_patterns`` makes one from records.

    A move's logit is that of the 3x3 shape around it, plus that of each trait that it has.

    Attributes:
        shapes: A logit for each shape, up to rotation and reflection.
        traits: A logit for each entry of ``TRAITS``. Those of the self-ataris are at most 0.
    """

    shapes: NDArray[np.float32]
    traits: NDArray[np.float32]

    def __post_init__(self) -> None:
        for name, length in ("shapes", shape_classes().max() + 1), ("traits", len(TRAITS)):
            array = saved_array(name, getattr(self, name), np.float32, (int(length),))
            object.__setattr__(self, name, frozen(array.copy()))
        _ = self._kernel  # which checks the weights' range

    @cached_property
    def _kernel(self) -> _core.go.Patterns:
        return _core.go.Patterns(self.shapes[shape_classes()], self.traits)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.shapes, self.traits)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Patterns)
            and np.array_equal(self.shapes, other.shapes)
            and np.array_equal(self.traits, other.traits)
        )

    def __repr__(self) -> str:
        return f"<Patterns: {np.count_nonzero(self.shapes):,} shapes and {len(TRAITS)} traits>"


@cache
def shape_classes() -> Integers:
    """For each of the kernel's shapes, an index that it shares with its rotations and mirrors."""
    around = np.arange(9) != 4
    powers = 3 ** np.arange(8)
    contents = np.arange(3**8)[:, None] // powers % 3
    grid = np.arange(9).reshape(3, 3)
    images = []
    for turns in range(8):
        moved = np.rot90(grid.T if turns >= 4 else grid, turns).ravel()
        neighbours = moved[around] - (moved[around] > 4)
        images.append(moved[:, None] * 3**8 + contents @ powers[neighbours])
    return np.unique(np.min(images, axis=0).ravel(), return_inverse=True)[1]
