"""How observations fall into the rows of a table."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from rlfast import _core
from rlfast._archive import Saveable, saved_array
from rlfast._types import Floats, Label

type Keys = NDArray[np.uint64]
# The lowest and highest of a whole number, or the edges between the bins of a real one.
type Axis = tuple[int, int] | Floats

N_KEYS = 2**64
_NEVER_ADDED = N_KEYS - 1


def _size(axis: Axis) -> int:
    return axis[1] - axis[0] + 1 if isinstance(axis, tuple) else len(axis) + 1


@dataclass(frozen=True, eq=False)
class Partition(Saveable):
    """A 64-bit key for each observation, which is read as a flat list of numbers.

    A cell's label is its whole numbers and the centres of its bins, so a label is also an
    observation in that cell. Past 2⁶⁴ cells a key is a hash, and is its own label.
    """

    axes: tuple[Axis, ...]

    @cached_property
    def count(self) -> int:
        """The number of cells."""
        return math.prod(map(_size, self.axes))

    @cached_property
    def kernel(self) -> _core.simulator.Partition:
        """The kernels' view."""
        axes: list[Any] = [
            (None, axis[0], _size(axis) - 1) if isinstance(axis, tuple) else (axis, 0, len(axis))
            for axis in self.axes
        ]
        return _core.simulator.Partition(axes, self.count > N_KEYS)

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
                columns.append(_centres(axis)[digits].tolist())
        return columns[0] if len(columns) == 1 else list(zip(*reversed(columns), strict=True))

    @classmethod
    def _from_record(cls, record: dict[str, Any]) -> Self:
        return cls(
            tuple(
                (int(axis[0]), int(axis[1]))
                if isinstance(axis, tuple)
                else saved_array("the edges", axis, np.float64, (None,))
                for axis in record["axes"]
            )
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Partition, (self.axes,)


# For kernels that are given the keys themselves.
KEYS = Partition(((0, N_KEYS - 1),))


class Numbering(Saveable):
    """Keys for hashable observations of any kind, in the order in which they are added."""

    count = N_KEYS

    def __init__(self, labels: Iterable[Label] = ()) -> None:
        self._labels = list(labels)
        self._keys = {label: key for key, label in enumerate(self._labels)}

    def add(self, observation: Any) -> int:
        """The key of an observation, which may be new."""
        key = self.key(observation)
        if key == _NEVER_ADDED:
            label = _label_of(observation)
            key = self._keys[label] = len(self._labels)
            self._labels.append(label)
        return key

    def key(self, observation: Any) -> int:
        """The key of an observation, or one that no observation has."""
        try:
            return self._keys.get(_label_of(observation), _NEVER_ADDED)
        except TypeError:
            raise TypeError(
                "an observation must be hashable or an array of whole numbers, "
                f"not {observation!r:.80}"
            ) from None

    def labels(self, keys: Keys) -> list[Any]:
        """The label of each key."""
        return [self._labels[key] for key in keys.tolist()]

    def _to_record(self) -> dict[str, Any]:
        return {"labels": tuple(self._labels)}


def _centres(edges: Floats) -> Floats:
    """A point in each bin. The outermost are taken to be as wide as their neighbours."""
    if not len(edges):
        return np.zeros(1)
    widths = np.diff(edges) if len(edges) > 1 else np.abs(edges) + 1
    lower, upper = np.append(edges[0] - widths[0], edges), np.append(edges, edges[-1] + widths[-1])
    centres: Floats = np.minimum((lower + upper) / 2, np.nextafter(upper, -np.inf))
    return centres


def _label_of(observation: Any) -> Label:
    # A tensor is hashable too, but by its identity, so no observation would ever recur.
    if hasattr(observation, "__dlpack__"):
        observation = np.asarray(observation)
        if observation.dtype.kind == "f" and (observation % 1 != 0).any():
            raise ValueError(
                f"the observation {observation} is real-valued, so it would never recur; bin it, "
                "or give the agent rlfast.discretise(env, ...)"
            )
        return tuple(observation.ravel().tolist())
    return observation  # type: ignore[no-any-return]
