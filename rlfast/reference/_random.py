"""The kernels' random numbers, drawn from NumPy's own SFC64."""

import math

import numpy as np

_WORD = 2**64


def mix(x: int) -> int:
    """The SplitMix64 finaliser."""
    x = (x + 0x9E3779B97F4A7C15) % _WORD
    x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9 % _WORD
    x = (x ^ (x >> 27)) * 0x94D049BB133111EB % _WORD
    return x ^ (x >> 31)


class Random:
    """One of the independent streams of a seed."""

    def __init__(self, seed: int, stream: int = 0) -> None:
        words = [mix(seed), mix(stream), mix(mix(seed) ^ stream), 1]
        self._bits = np.random.SFC64(0)
        self._bits.state = {**self._bits.state, "state": {"state": np.array(words, np.uint64)}}
        self._bits.random_raw(12)

    def next(self) -> int:
        """64 random bits."""
        return int(self._bits.random_raw())

    def below(self, n: int) -> int:
        """Uniform in [0, n)."""
        return (self.next() >> 32) * n >> 32

    def uniform(self) -> float:
        """Uniform in [0, 1)."""
        return (self.next() >> 11) / 2**53

    def normal(self) -> float:
        """Standard normal, by Marsaglia's polar method."""
        while True:
            x, y = 2 * self.uniform() - 1, 2 * self.uniform() - 1
            square = x * x + y * y
            if 0 < square < 1:
                return x * math.sqrt(-2 * math.log(square) / square)
