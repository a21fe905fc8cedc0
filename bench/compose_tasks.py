"""Seeded tasks for the composition search: each draws rows and their targets."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rlfast._types import Floats

Draw = Callable[[np.random.Generator, int], Floats]


class Task(NamedTuple):
    draw: Draw
    truth: Callable[..., Floats]  # of the columns; a boolean makes it a classification

    def sample(self, rows: int, seed: int) -> tuple[Floats, Floats]:
        X = self.draw(np.random.default_rng(seed), rows)
        return X, self.truth(*X.T)


def box(low: float, high: float, columns: int = 2) -> Draw:
    return lambda rng, rows: rng.uniform(low, high, (rows, columns))


def bits(columns: int) -> Draw:
    return lambda rng, rows: rng.integers(0, 2, (rows, columns)).astype(float)


def rings(count: int, noise: float) -> Draw:
    def draw(rng: np.random.Generator, rows: int) -> Floats:
        radius = rng.integers(1, count + 1, rows) + noise * rng.standard_normal(rows)
        angle = rng.uniform(0, 2 * np.pi, rows)
        return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])

    return draw


def turned(x: Floats, y: Floats, degrees: float) -> tuple[Floats, Floats]:
    point = (x + 1j * y) * np.exp(1j * np.radians(degrees))
    return point.real, point.imag


def squares(x: Floats, y: Floats) -> Floats:
    return (np.floor(x) + np.floor(y)) % 2 == 0


SHAPES = {
    "Rotated XOR": Task(box(-1, 1), lambda x, y: np.multiply(*turned(x, y, 30)) < 0),
    "Two circles": Task(rings(2, 0.12), lambda x, y: np.hypot(x, y) > 1.5),
    "Five rings": Task(rings(5, 0.12), lambda x, y: np.rint(np.hypot(x, y)) % 2 == 0),
    "4×4 checkerboard": Task(box(0, 4), squares),
    "5-bit parity": Task(bits(5), lambda *x: sum(x) % 2 == 1),
    "Gaussian": Task(box(-3, 3), lambda x, y: np.exp(-(x**2 + y**2) / 2)),
    "8/(2 + x² + y²)": Task(box(-3, 3), lambda x, y: 8 / (2 + x**2 + y**2)),
}

# Uy, Hoai, O'Neill, McKay and Galván-López (2011). They were made for searches over trees.
NGUYEN = {
    "Nguyen-1": Task(box(-1, 1, 1), lambda x: x**3 + x**2 + x),
    "Nguyen-4": Task(box(-1, 1, 1), lambda x: sum(x**k for k in range(1, 7))),
    "Nguyen-5": Task(box(-1, 1, 1), lambda x: np.sin(x**2) * np.cos(x) - 1),
    "Nguyen-6": Task(box(-1, 1, 1), lambda x: np.sin(x) + np.sin(x + x**2)),
    "Nguyen-7": Task(box(0, 2, 1), lambda x: np.log(x + 1) + np.log(x**2 + 1)),
    "Nguyen-9": Task(box(0, 1), lambda x, y: np.sin(x) + np.sin(y**2)),
    "Nguyen-10": Task(box(0, 1), lambda x, y: 2 * np.sin(x) * np.cos(y)),
    "Nguyen-12": Task(box(-1, 1), lambda x, y: x**4 - x**3 + y**2 / 2 - y),
}


def noisy_xor(rows: int = 200, noise: float = 0.2, seed: int = 0) -> tuple[Floats, Floats]:
    """Points around (±1, ±1), labelled −1 where the signs agree."""
    rng = np.random.default_rng(seed)
    corners = rng.choice([-1.0, 1.0], (rows, 2))
    return corners + noise * rng.standard_normal(corners.shape), -corners.prod(axis=1)
