"""What a table needs to know of Gymnasium's spaces."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from rlfast import _core
from rlfast._extras import import_extra
from rlfast.mdp import Labels

MAX_NUMBERS = 100_000


class Number(NamedTuple):
    """One number of an observation, with its bounds."""

    low: Any
    high: Any
    is_whole: bool = True
    is_boxed: bool = False  # whether the discretiser applies to it


def numbers_of(space: Any) -> list[Number]:
    """The numbers of an observation, in the order in which the kernels read them."""
    numbers = list(_flatten(import_extra("gymnasium.spaces", "gym"), space))
    if not numbers:
        raise ValueError(f"the observation space {space} is empty")
    return numbers


def actions_of(space: Any) -> Labels:
    """The actions of a ``Discrete`` space."""
    if not isinstance(space, import_extra("gymnasium.spaces", "gym").Discrete):
        raise ValueError(
            f"the action space must be Discrete, not {space}; Gymnasium's wrappers "
            "DiscretizeAction and TransformAction can make it so"
        )
    if space.n > _core.simulator.MAX_ACTIONS:
        raise ValueError(f"{space} is past the limit of {_core.simulator.MAX_ACTIONS:,} actions")
    return Labels(
        int(space.start) + np.arange(space.n, dtype=np.int64) if space.start else range(space.n)
    )


def _flatten(spaces: Any, space: Any) -> Iterator[Number]:
    if isinstance(space, spaces.Tuple | spaces.Dict):
        names = sorted(space.keys()) if isinstance(space, spaces.Dict) else range(len(space))
        for name in names:
            yield from _flatten(spaces, space[name])
        return
    low: Any
    high: Any
    if isinstance(space, spaces.Discrete):
        low, high = space.start, int(space.start) + int(space.n) - 1
    elif isinstance(space, spaces.MultiDiscrete):
        low, high = space.start, space.start + (space.nvec - 1)
    elif isinstance(space, spaces.MultiBinary):
        low, high = np.zeros(space.shape, int), np.ones(space.shape, int)
    elif isinstance(space, spaces.Box):
        low, high = space.low, space.high
    else:
        raise ValueError(
            f"a table cannot index {space}: observations must be Discrete, MultiDiscrete, "
            "MultiBinary or Box, or a Tuple or Dict of those"
        )
    if np.size(low) > MAX_NUMBERS:
        raise ValueError(f"an observation of shape {space.shape} is past {MAX_NUMBERS:,} numbers")
    for bounds in zip(np.ravel(low).tolist(), np.ravel(high).tolist(), strict=True):
        yield Number(*bounds, space.dtype.kind != "f", isinstance(space, spaces.Box))
