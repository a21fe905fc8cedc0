"""The users' names for states and actions, and their indices."""

import contextlib
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import Any, Self

import numpy as np

from rlfast import _checks
from rlfast._archive import Saveable, saved_array
from rlfast._types import Integers, Label

MAX_LABELS = 2**31 - 1
_SHOWN = 6


class Labels(Sequence[Any], Saveable):
    """Distinct labels in index order. ``index`` and ``in`` take constant or logarithmic time."""

    def __init__(self, values: range | Integers | tuple[Label, ...]) -> None:
        self.values = values  # an array is ascending

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, index: Any) -> Any:
        found = self.values[index]
        return found.tolist() if isinstance(self.values, np.ndarray) else found

    def __iter__(self) -> Iterator[Any]:
        labels: Sequence[Any] = self[:]
        return iter(labels)

    def __contains__(self, label: object) -> bool:
        return self._find(label) is not None

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Sequence):
            return NotImplemented
        return len(self) == len(other) and list(self) == list(other)

    def __repr__(self) -> str:
        shown = ", ".join(map(repr, self[:_SHOWN]))
        return f"[{shown}]" if len(self) <= _SHOWN else f"[{shown}, ... {len(self):,} in all]"

    def index(self, value: Any, start: int = 0, stop: int | None = None) -> int:
        """The index of a label."""
        return self.locate("label", value)

    def locate(self, kind: str, label: object) -> int:
        """The index of a label; ``kind`` is the word for it in the error."""
        index = self._find(label)
        if index is None:
            raise ValueError(f"there is no {kind} {label!r}; the {kind}s are {self!r}")
        return index

    def _to_record(self) -> dict[str, Any]:
        return {"values": len(self) if isinstance(self.values, range) else self.values}

    @classmethod
    def _from_record(cls, record: dict[str, Any]) -> Self:
        values = record["values"]
        if isinstance(values, int):
            return cls(range(_checks.integer("the number of labels", values, 0, MAX_LABELS)))
        if isinstance(values, tuple):
            are_distinct = len(set(values)) == len(values)
        else:
            saved_array("the labels", values, np.int64, (None,))
            are_distinct = (values[1:] > values[:-1]).all()
        if not are_distinct:
            raise ValueError("a label occurs twice")
        return cls(values)

    def _find(self, label: Any) -> int | None:
        if isinstance(self.values, tuple):
            return self._indices.get(label)
        if not isinstance(label, int | float | np.integer | np.floating):
            return None
        is_range = isinstance(self.values, range)
        index = label if is_range else np.searchsorted(self.values, label)
        return int(index) if 0 <= index < len(self) and self[int(index)] == label else None

    @cached_property
    def _indices(self) -> dict[Label, int]:
        return dict(zip(self, range(len(self)), strict=True))


def encode(name: str, *columns: Any) -> tuple[Labels, list[Integers]]:
    """The distinct labels of some columns, sorted if they can be, and each column as indices."""
    plain = [_as_column(name, column) for column in columns]
    if all(isinstance(column, np.ndarray) for column in plain):
        return _encode_integers(plain)
    return _encode_objects(name, [c.tolist() if isinstance(c, np.ndarray) else c for c in plain])


def _as_column(name: str, column: Any) -> Any:
    """An int64 array where the labels are whole numbers, and otherwise a list."""
    if isinstance(column, str | bytes) or not hasattr(column, "__len__"):
        raise TypeError(f"{name} must be a sequence of labels, not {type(column).__name__}")
    if not hasattr(column, "__array__"):
        return list(column)
    array = np.asarray(column)
    if array.ndim == 2:
        return list(map(tuple, array.tolist()))
    if array.ndim != 1:
        raise ValueError(f"{name} must hold one label per row, not have shape {array.shape}")
    if array.dtype.kind in "iuf" and array.size and _fits_int64(array):
        whole = array.astype(np.int64, copy=False)
        if array.dtype.kind != "f" or np.array_equal(whole, array):
            return whole
    return list(array) if array.dtype.kind in "mM" else array.tolist()


def _fits_int64(numbers: Any) -> bool:
    return bool(-(2**62) < numbers.min().item() <= numbers.max().item() < 2**62)


def _encode_integers(columns: list[Integers]) -> tuple[Labels, list[Integers]]:
    low = min(int(column.min()) for column in columns)
    span = max(int(column.max()) for column in columns) - low + 1
    if span > 4 * sum(map(len, columns)):
        values, indices = np.unique(np.concatenate(columns), return_inverse=True)
        return Labels(values), np.split(indices, np.cumsum([len(c) for c in columns[:-1]], 0, int))
    offsets = [column - low if low else column for column in columns]
    is_used = np.zeros(span, bool)
    for column in offsets:
        is_used[column] = True
    if low == 0 and is_used.all():
        return Labels(range(span)), columns
    rank = np.cumsum(is_used) - 1
    return Labels(np.flatnonzero(is_used) + low), [rank[column] for column in offsets]


def _encode_objects(name: str, columns: list[list[Any]]) -> tuple[Labels, list[Integers]]:
    try:
        distinct = dict.fromkeys(chain.from_iterable(columns))
    except TypeError as error:
        raise TypeError(f"{name} labels must be hashable: {error}") from None
    values = [label.item() if isinstance(label, np.number) else label for label in distinct]
    if any(isinstance(label, float) and label != label for label in values):
        raise ValueError(f"a {name} label is NaN")
    with contextlib.suppress(TypeError):  # labels of mixed kinds keep their first order
        values = sorted(values)
    index = dict(zip(values, range(len(values)), strict=True))
    indices = [np.fromiter(map(index.__getitem__, c), np.int64, len(c)) for c in columns]
    is_own_index = values == list(range(len(values))) and not isinstance(values[0], bool)
    return Labels(range(len(values)) if is_own_index else tuple(values)), indices
