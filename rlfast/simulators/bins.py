"""The edges that cut real numbers into bins."""

from typing import Any

import numpy as np

from rlfast import _checks
from rlfast._types import Floats
from rlfast.simulators.spaces import Number

MAX_BINS = 1_000_000
_UNBOUNDED = 1e30  # spaces often write infinity as the largest float32


def edges_of(features: list[Number], bins: Any, low: Any, high: Any) -> list[Floats]:
    """The inner edges of each feature's bins. The arguments are those of ``discretise``."""
    given = [
        _each(name, value, len(features))
        for name, value in {"bins": bins, "low": low, "high": high}.items()
    ]
    return [_edges(index, *row) for index, row in enumerate(zip(features, *given, strict=True))]


def _each(name: str, value: Any, count: int) -> list[Any]:
    if not _is_sequence(value):
        return [value] * count
    if len(value) != count:
        raise ValueError(f"{name} has {len(value)} entries for {count} features")
    return list(value)


def _edges(index: int, feature: Number, bins: Any, low: Any, high: Any) -> Floats:
    if _is_sequence(bins):
        edges = _checks.floats(f"bins[{index}]", bins).copy()
    elif (count := _checks.integer("bins", bins, 1, MAX_BINS)) == 1:
        return np.empty(0)
    else:
        low = _bound("low", index, low, feature.low)
        high = _bound("high", index, high, feature.high)
        if low >= high:
            raise ValueError(f"feature {index} has low {low:g}, which is not below high {high:g}")
        edges = np.linspace(low, high, count + 1)[1:-1]
    if edges.ndim != 1 or not np.isfinite(edges).all() or (np.diff(edges) <= 0).any():
        raise ValueError(f"the edges of feature {index} must be finite and rising, not {edges}")
    return edges


def _bound(name: str, index: int, given: Any, declared: float) -> float:
    if given is not None:
        return _checks.real(f"{name}[{index}]", given, -_UNBOUNDED, _UNBOUNDED)
    if abs(declared) >= _UNBOUNDED:
        raise ValueError(f"feature {index} has no {name} bound of its own, so give it in {name}=")
    return float(declared)


def _is_sequence(value: Any) -> bool:
    return isinstance(value, list | tuple | range) or getattr(value, "ndim", 0) > 0
