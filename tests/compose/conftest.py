import numpy as np
import pytest

from rlfast import compose


@pytest.fixture
def basic():
    return compose.basic_library()


@pytest.fixture
def xor():
    """Points around (±1, ±1), labelled -1 where the signs agree; the first few labels are wrong."""

    def draw(rows=200, noise=0.15, wrong=0.0, seed=0):
        rng = np.random.default_rng(seed)
        corners = rng.choice([-1.0, 1.0], (rows, 2))
        y = -corners.prod(axis=1)
        y[: round(wrong * rows)] *= -1
        return corners + noise * rng.standard_normal(corners.shape), y

    return draw


@pytest.fixture
def box():
    return lambda low, high, columns=2, rows=200, seed=0: np.random.default_rng(seed).uniform(
        low, high, (rows, columns)
    )
