"""What the runs of all learners record."""

import numpy as np

from rlfast._types import Floats, Integers


class Curves:
    """The steps taken, and each finished episode's return and length."""

    def __init__(self) -> None:
        self.steps = 0
        self._returns: list[float] = []
        self._lengths: list[int] = []

    @property
    def episodes(self) -> int:
        return len(self._returns)

    @property
    def returns(self) -> Floats:
        return np.array(self._returns)

    @property
    def lengths(self) -> Integers:
        return np.array(self._lengths, np.int64)
