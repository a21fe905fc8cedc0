"""How observations fall into the rows of a table."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rlfast import _core
from rlfast._archive import Saveable, saved_array
from rlfast._types import Floats
from rlfast.mdp import Labels

Keys: TypeAlias = NDArray[np.uint64]
# The lowest and highest of a whole number, or the edges between the bins of a real one.
Axis: TypeAlias = tuple[int, int] | Floats

N_KEYS = 2**64


@dataclass(frozen=True, eq=False)
class Cells(Saveable):
    """A 64-bit key for each observation, which is read as a flat list of numbers.

    A cell's label is its whole numbers and the lower edges of its bins, so a label is also an
    observation in that cell. Past 2⁶⁴ cells a key is a hash, and is its own label.
    """

    axes: tuple[Axis, ...]

    @cached_property
    def count(self) -> int:
        """The number of cells."""
        return math.prod(map(_size, self.axes))

    @cached_property
    def kernel(self) -> "_core.simulator.Cells":
        """The kernels' view."""
        axes: list[Any] = [
            (None, axis[0], _size(axis) - 1) if isinstance(axis, tuple) else (axis, 0, len(axis))
            for axis in self.axes
        ]
        return _core.simulator.Cells(axes, self.count > N_KEYS)

    def key(self, observation: Any) -> int:
        """The key of an observation or a label."""
        if self.count > N_KEYS and isinstance(observation, int) and 0 <= observation < N_KEYS:
            return observation
        return self.kernel.key(observation)

    def labels(self, keys: Keys) -> list[Any]:
        """The label of each key: a tuple, unless the observation is one number."""
        if self.count > N_KEYS:
            return list(keys.tolist())
        columns = []
        for axis in reversed(self.axes):
            size = _size(axis)
            keys, digits = np.divmod(keys, np.uint64(size)) if size < N_KEYS else (keys * 0, keys)
            if isinstance(axis, tuple):
                columns.append([axis[0] + digit for digit in digits.tolist()])
            else:
                columns.append(np.append(-np.inf, axis)[digits].tolist())
        return columns[0] if len(columns) == 1 else list(zip(*reversed(columns), strict=True))

    def __reduce__(self) -> tuple[Any, ...]:
        return Cells, (self.axes,)


class Observations(Labels):
    """The states of a simulator. Any observation in a state's cell finds that state.

    ``values`` is the range of all keys, or the keys that were met, ascending.
    """

    values: Any

    def __init__(self, cells: Cells, keys: range | Keys) -> None:
        self.cells, self.values = cells, keys

    def __getitem__(self, index: Any) -> Any:
        keys = self.values[index]
        if isinstance(keys, range):
            keys = np.arange(keys.start, keys.stop, keys.step)
        labels = self.cells.labels(np.array(keys, np.uint64, ndmin=1))
        return labels if isinstance(index, slice) else labels[0]

    def locate(self, kind: str, label: object) -> int:
        index = self._index_of(self.cells.key(label))
        if index is None:
            raise ValueError(f"the {kind} {label!r} was never met in learning")
        return index

    def _find(self, label: Any) -> int | None:
        try:
            return self._index_of(self.cells.key(label))
        except ValueError:
            return None

    def _index_of(self, key: int) -> int | None:
        if isinstance(self.values, range):
            return key
        index = int(self.values.searchsorted(np.uint64(key)))
        return index if index < len(self) and self.values.item(index) == key else None

    def _to_record(self) -> dict[str, Any]:
        return {
            "cells": self.cells,
            "keys": None if isinstance(self.values, range) else self.values,
        }

    @classmethod
    def _from_record(cls, record: dict[str, Any]) -> Self:
        cells, keys = record["cells"], record["keys"]
        is_all = keys is None
        return cls(
            cells, range(cells.count) if is_all else saved_array("keys", keys, "u8", (None,))
        )


def _size(axis: Axis) -> int:
    return axis[1] - axis[0] + 1 if isinstance(axis, tuple) else len(axis) + 1
