"""Checks on X and y."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rlfast import _checks
from rlfast._types import Floats

MAX_COLUMNS = 100_000
MAX_MAGNITUDE = 1e150  # so that squares stay finite


def column_names(X: Any) -> tuple[str, ...] | None:
    """A data frame's column names, if they are text."""
    names = tuple(getattr(X, "columns", ()))
    if not names or not all(isinstance(name, str) for name in names):
        return None
    if len(set(names)) < len(names):
        repeated = next(name for name in names if names.count(name) > 1)
        raise ValueError(f"X has two columns named {repeated!r}")
    return names


def features(X: Any, names: Sequence[str] | None = None) -> Floats:
    """X as a contiguous array of rows by columns. A single column may be one-dimensional."""
    try:
        array = _checks.floats("X", X)
    except (TypeError, ValueError):
        for name in names or ():
            _checks.floats(f"the column {name!r}", X[name])
        raise
    if array.ndim == 1:
        array = array[:, None]
    if array.ndim != 2 or not 0 < array.shape[1] <= MAX_COLUMNS:
        raise ValueError(
            f"X must be rows by 1 to {MAX_COLUMNS:,} columns, and has shape {array.shape}"
        )
    return np.ascontiguousarray(array)


def training_set(X: Any, y: Any) -> tuple[Floats, Floats, tuple[str, ...] | int]:
    """Private copies of X and y, and the columns' names or else their number."""
    names = column_names(X)
    rows = np.array(features(X, names))
    targets = np.array(_checks.floats("y", y))
    if targets.shape not in ((len(rows),), (len(rows), 1)):
        raise ValueError(f"X has {len(rows):,} rows, so y cannot have shape {targets.shape}")
    if len(rows) == 0:
        raise ValueError("X has no rows")
    for name, array in (("X", rows), ("y", targets)):
        if not max(-array.min(), array.max()) <= MAX_MAGNITUDE:
            row, *column = np.argwhere(~(np.abs(array) <= MAX_MAGNITUDE))[0].tolist()
            label = names[column[0]] if names and name == "X" else column and column[0]
            where = f"row {row}, column {label!r}" if name == "X" else f"row {row}"
            raise ValueError(
                f"{name} has {array[(row, *column)]} in {where}: values must be finite and at "
                f"most {MAX_MAGNITUDE:g} in size"
            )
    return rows, targets.ravel(), names or rows.shape[1]


def signs(y: Floats) -> Floats:
    """Two classes as -1 and 1."""
    if not (np.isin(y, (0, 1)).all() or np.isin(y, (-1, 1)).all()):
        raise ValueError(
            'with loss="logistic", y must hold 0 and 1, or -1 and 1; '
            "CompositionClassifier takes any labels"
        )
    return np.where(y > 0, 1.0, -1.0)


def sample_rows(X: Floats, y: Floats, count: int, seed: int, *, by_class: bool) -> Any:
    """About ``count`` rows' indices.

    They include the extremes of each column, so that a function which fails there is seen to fail.
    ``by_class`` includes enough of a rare class to learn it from.
    """
    rng = np.random.default_rng(seed)
    extremes = np.concatenate([X.argmin(axis=0), X.argmax(axis=0)])[: count // 4]
    chosen = [extremes, rng.choice(len(X), count, replace=False, shuffle=False)]
    if by_class:
        rare = np.flatnonzero(y == (1 if y.sum() < 0 else -1))
        if len(rare) < len(y) // 4:
            chosen.append(rng.permutation(rare)[: count // 4])
    return np.unique(np.concatenate(chosen))
