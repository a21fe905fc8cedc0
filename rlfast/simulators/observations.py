"""The state labels of a simulator's table."""

from functools import cached_property
from typing import Any

import numpy as np

from rlfast._types import Integers
from rlfast.mdp import Labels
from rlfast.simulators.partition import Keys, Numbering, Partition


class Observations(Labels):
    """Labels that are worked out from keys on demand. Any observation in a state finds it."""

    values: Any  # the range of all keys, or the keys that were met

    def __init__(self, partition: Partition | Numbering, keys: range | Keys) -> None:
        self._partition, self.values = partition, keys

    def __getitem__(self, index: Any) -> Any:
        keys = self.values[index]
        if isinstance(keys, range):
            keys = np.arange(keys.start, keys.stop, keys.step)
        labels = self._partition.labels(np.array(keys, np.uint64, ndmin=1))
        return labels if isinstance(index, slice) else labels[0]

    def locate(self, kind: str, label: object) -> int:
        index = self._index_of(self._partition.key(label))
        if index is None:
            raise never_met(label)
        return index

    def _find(self, label: Any) -> int | None:
        try:
            return self.locate("state", label)
        except ValueError:
            return None

    def _index_of(self, key: int) -> int | None:
        if isinstance(self.values, range):
            return key
        place = self.values.searchsorted(np.uint64(key), sorter=self._order)
        index = self._order.item(place % len(self))
        return index if self.values.item(index) == key else None

    @cached_property
    def _order(self) -> Integers:
        return np.argsort(self.values)


def never_met(state: object) -> ValueError:
    """The error for a question about a state of which nothing is known."""
    return ValueError(f"the state {state!r} was never met in learning")
