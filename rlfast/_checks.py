"""Argument checks. Each returns the value in its plain form, or raises an error that names it."""

import math
import numbers
import os
from collections.abc import Collection
from typing import Any

import numpy as np

from rlfast._types import Flags, Floats

MAX_COUNT = 2**62
MAX_SEED = 2**64 - 1
MAX_THREADS = 1024


def real(
    name: str,
    value: object,
    low: float = -math.inf,
    high: float = math.inf,
    *,
    above: bool = False,
) -> float:
    """A finite number from ``low`` to ``high``; with ``above``, ``low`` itself is excluded."""
    if isinstance(value, bool) or not isinstance(value, float | int | numbers.Real):
        raise TypeError(f"{name} must be a number, not {type(value).__name__}")
    try:
        number = float(value)
    except OverflowError:
        raise ValueError(f"{name} is too large for a float") from None
    if not math.isfinite(number):
        raise ValueError(f"{name} must be finite, not {number}")
    if not low <= number <= high or (above and number == low):
        bounds = [f"{'above' if above else 'at least'} {low:g}"] * (low > -math.inf)
        bounds += [f"at most {high:g}"] * (high < math.inf)
        raise ValueError(f"{name} must be {' and '.join(bounds)}, not {value}")
    return number


def integer(name: str, value: object, low: int = 0, high: int = MAX_COUNT) -> int:
    """A whole number from ``low`` to ``high``."""
    if isinstance(value, bool) or not isinstance(value, int | np.integer):
        raise TypeError(f"{name} must be an integer, not {type(value).__name__}")
    if value < low:
        raise ValueError(f"{name} must be at least {low:,}, not {value:,}")
    if value > high:
        raise ValueError(f"{name} must be at most {high:,}, not {value:,}")
    return int(value)


def flag(name: str, value: object) -> bool:
    """True or False, and nothing that merely converts to one."""
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def one_of[Option](name: str, value: Option, options: Collection[str]) -> Option:
    """One of the strings in ``options``."""
    if not isinstance(value, str) or value not in options:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}, not {value!r}")
    return value


def flags(values: Any) -> Flags:
    """A new array of 0 and 1. NumPy takes any other byte for true as well, and C++ does not."""
    return np.asarray(values, bool).view(np.uint8).astype(bool)


def floats_by_position(name: str, values: Any) -> Floats:
    """Numbers in the order of the states, and so not a pandas object with an order of its own."""
    if hasattr(values, "iloc") and list(values.index) != list(range(len(values))):
        raise TypeError(
            f"{name} is read by position, so pass {name}.loc[list(mdp.states)].to_numpy()"
        )
    return floats(name, values)


def floats(name: str, values: Any) -> Floats:
    """A float64 array, which may share memory with ``values`` and is not yet checked for NaN.

    The hidden cells of a masked array become NaN.
    """
    try:
        array = np.asanyarray(values)
        if array.dtype.kind in "biufO":
            array = array.astype(np.float64, copy=False)
            return np.asarray(array.filled(np.nan) if hasattr(array, "filled") else array)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{name} must be a rectangular array of numbers: {error}") from None
    raise TypeError(f"{name} must hold real numbers, not {array.dtype}")


def seed(value: object) -> int:
    """A 64-bit seed, drawn from the system if ``value`` is None."""
    if value is None:
        return int.from_bytes(os.urandom(6))  # short enough to survive JSON and spreadsheets
    return integer("seed", value, 0, MAX_SEED)


def threads(value: object) -> int:
    """A thread count; None means every core that this process may use."""
    if value is not None:
        return integer("threads", value, 1, MAX_THREADS)
    return os.process_cpu_count() or 1
