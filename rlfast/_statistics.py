"""Means with confidence bands, over samples in which NaN stands for a missing one."""

from typing import NamedTuple

import numpy as np

from rlfast import _checks
from rlfast._types import Floats


class Band(NamedTuple):
    """A mean, and the ends of its confidence interval."""

    mean: Floats
    low: Floats
    high: Floats


def mean_of_present(samples: Floats, axis: int) -> Floats:
    """Like ``nanmean``, which would warn where all are missing."""
    with np.errstate(invalid="ignore", over="ignore"):
        mean: Floats = np.nansum(samples, axis) / np.count_nonzero(~np.isnan(samples), axis)
    return mean


def mean_with_band(samples: Floats, axis: int, confidence: float = 0.95) -> Band:
    """The mean, with Student's t interval; that is NaN where there is only one sample."""
    from scipy.special import stdtrit

    tail = (1 + _checks.real("confidence", confidence, 0, 1)) / 2
    mean = mean_of_present(samples, axis)
    freedom = np.count_nonzero(~np.isnan(samples), axis) - 1
    with np.errstate(invalid="ignore", over="ignore", divide="ignore"):
        variance = mean_of_present((samples - np.expand_dims(mean, axis)) ** 2, axis)
        reach = stdtrit(freedom, tail) * np.sqrt(variance / freedom)
        return Band(mean, mean - reach, mean + reach)
