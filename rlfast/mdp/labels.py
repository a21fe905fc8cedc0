"""The users' names for states and actions, and their indices."""

from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from rlfast import _checks
from rlfast._archive import Saveable, saved_array
from rlfast._types import Integers, Label

MAX_LABELS = 2**31 - 1
_SHOWN = 6
_NUMBERS = int, float, np.integer, np.floating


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

    def take(self, indices: Any) -> list[Any]:
        """The label at each of an array of indices."""
        if isinstance(self.values, tuple):
            return list(map(self.values.__getitem__, indices.tolist()))
        return list((indices if isinstance(self.values, range) else self.values[indices]).tolist())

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
        values = self.values
        if isinstance(values, tuple):
            return self._indices.get(label) if isinstance(label, Hashable) else None
        if not isinstance(label, _NUMBERS):
            return None
        if isinstance(values, range):
            return int(label) if 0 <= label < len(values) and int(label) == label else None
        index = int(values.searchsorted(label))
        return index if index < len(values) and values.item(index) == label else None

    @cached_property
    def _indices(self) -> dict[Label, int]:
        return dict(zip(self, range(len(self)), strict=True))
