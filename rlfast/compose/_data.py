"""Checks on X and y."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from rlfast import _checks
from rlfast._types import Floats, Integers, Label

MAX_COLUMNS = 100_000
MAX_MAGNITUDE = 1e150  # so that squares stay finite

type Columns = tuple[str, ...] | int  # their names, or else their number


def column_names(X: Any) -> tuple[str, ...] | None:
    """A data frame's column names as text, unless none of them is text."""
    labels = tuple(getattr(X, "columns", ()))
    if not any(isinstance(label, str) for label in labels):
        return None
    names = tuple(map(str, labels))
    if len(set(names)) < len(names):
        repeated = next(name for name in names if names.count(name) > 1)
        raise ValueError(f"X has two columns named {repeated!r}")
    return names


def width_of(columns: Columns) -> int:
    return columns if isinstance(columns, int) else len(columns)


def names_of(columns: Columns) -> tuple[str, ...]:
    return tuple(f"x{j}" for j in range(columns)) if isinstance(columns, int) else columns


def renamed(old: Columns, new: Sequence[str] | int) -> Columns:
    """``new``, checked to be as many distinct names."""
    columns = new if isinstance(new, int) else tuple(new)
    width = _checks.integer("the number of columns", width_of(old), 1, MAX_COLUMNS)
    if width_of(columns) != width or len(set(names_of(columns))) != width:
        raise ValueError(f"there must be {width} distinct names for the columns")
    if not all(isinstance(name, str) for name in names_of(columns)):
        raise TypeError("the columns' names must be text")
    return columns


def rows_with(columns: Columns, X: Any) -> Floats:
    """X as an array of these columns. A data frame's are matched by name, if they have names."""
    names = column_names(X)
    if names and not isinstance(columns, int):
        if missing := sorted(set(columns) - set(names)):
            raise ValueError(
                f"X lacks the column {missing[0]!r}; a program takes every column that was "
                "searched, even one that its formula does not use"
            )
        labels = dict(zip(names, X.columns, strict=True))
        X = X[[labels[name] for name in columns]]
    rows = features(X)
    if rows.shape[1] != width_of(columns):
        hint = "; give a single row as [row]" if np.ndim(X) == 1 else ""
        raise ValueError(
            f"the program takes {width_of(columns)} columns, but X has {rows.shape[1]}{hint}"
        )
    return rows


def features(X: Any) -> Floats:
    """X as a contiguous array of rows by columns. A single column may be one-dimensional."""
    if hasattr(X, "toarray"):
        raise TypeError("X is sparse: pass X.toarray()")
    if isinstance(X, Mapping):
        raise TypeError("X must be an array or a data frame: pass pandas.DataFrame(X)")
    try:
        array = _checks.floats("X", X)
    except TypeError, ValueError:
        if not hasattr(X, "columns"):
            raise
        # Column by column, an error names its column, and a nullable column gives NaN.
        array = np.column_stack([_column(name, X[name]) for name in X.columns])
    if array.ndim == 1:
        array = array[:, None]
    if array.ndim != 2 or not 0 < array.shape[1] <= MAX_COLUMNS:
        raise ValueError(
            f"X must be rows by 1 to {MAX_COLUMNS:,} columns, and has shape {array.shape}"
        )
    return np.ascontiguousarray(array)


def _column(name: object, values: Any) -> Floats:
    try:
        return _checks.floats("it", values)
    except (TypeError, ValueError) as error:
        raise type(error)(
            f"the column {name!r} must be turned into numbers first, as pandas.get_dummies does "
            f"for categories: {error}"
        ) from None


def check_pairing(X: Any, y: Any) -> None:
    """Refuse a column's name for y, and warn if pandas would pair the rows in another order."""
    if isinstance(y, str):
        raise TypeError(
            f"y must hold a value for each row; for a column, pass X.drop(columns={y!r}), X[{y!r}]"
        )
    ours: Any = getattr(X, "index", None)
    theirs: Any = getattr(y, "index", None)
    if not (hasattr(ours, "equals") and hasattr(theirs, "equals")) or ours.equals(theirs):
        return
    if len(ours) == len(theirs) and ours.nlevels == theirs.nlevels and ours.isin(theirs).all():
        warnings.warn(
            "X and y have one index in different orders, and their rows are paired by position; "
            "pass y.loc[X.index] to pair them by label, or y.to_numpy() if this is meant",
            skip_file_prefixes=(str(Path(__file__).parent),),
        )


def training_set(X: Any, y: Any) -> tuple[Floats, Floats, Columns]:
    """Private copies of X and y, and the columns' names or else their number."""
    check_pairing(X, y)
    series_name = getattr(X, "name", None) if getattr(X, "ndim", 2) == 1 else None
    names = (series_name,) if isinstance(series_name, str) else column_names(X)
    rows = np.array(features(X))
    try:
        targets = np.array(_checks.floats("y", y))
    except (TypeError, ValueError) as error:
        raise type(error)(f"{error}; for labels, use compose.classify") from None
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


def classes_of(y: Any) -> tuple[tuple[Label, ...], Integers]:
    """The sorted labels, and each row's index among them."""
    if isinstance(y, list | tuple):
        y = np.array(y, dtype=object)  # or NumPy would turn a NaN among names into "nan"
    try:
        classes, codes = np.unique(np.asarray(y), return_inverse=True)
    except TypeError as error:
        raise TypeError(f"y must hold labels of one kind, with none missing: {error}") from None
    if (classes != classes).any() or np.ma.is_masked(y):
        raise ValueError("y has a missing label")
    if classes.dtype.kind in "mM":
        raise TypeError(f"y holds {classes.dtype}: turn times into text to use them as labels")
    labels = [label.item() if isinstance(label, np.generic) else label for label in classes]
    if len(labels) > codes.size / 2 and any(isinstance(v, float) and v % 1 for v in labels):
        raise ValueError("y holds measurements, not labels: use compose.search to fit them")
    return tuple(labels), codes


def signs(y: Floats) -> Floats:
    """Two classes as -1 and 1."""
    if not (np.isin(y, (0, 1)).all() or np.isin(y, (-1, 1)).all()):
        raise ValueError(
            'with loss="logistic", y must hold 0 and 1, or -1 and 1; '
            "CompositionClassifier takes any labels"
        )
    return np.where(y > 0, 1.0, -1.0)


def extreme_rows(X: Floats) -> Integers:
    """The rows in which the columns are least, and then those in which they are greatest."""
    # Along this axis NumPy's argmin copies the table, and takes several times as long.
    return np.concatenate(
        [np.equal(X, end).argmax(axis=0) for end in (X.min(axis=0), X.max(axis=0))]
    )


def sample_rows(y: Floats, extremes: Integers, count: int, seed: int, *, by_class: bool) -> Any:
    """About ``count`` rows' indices.

    They include the ``extremes``, so that a function which fails there is seen to fail.
    ``by_class`` includes enough of a rare class to learn it from.
    """
    rng = np.random.default_rng(seed)
    chosen = [extremes[: count // 4], rng.choice(len(y), count, replace=False, shuffle=False)]
    if by_class:
        rare = np.flatnonzero(y == (1 if y.sum() < 0 else -1))
        if len(rare) < len(y) // 4:
            chosen.append(rng.permutation(rare)[: count // 4])
    return np.unique(np.concatenate(chosen))
