"""Classification by a search for each class."""

import functools
import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from rlfast import _checks
from rlfast._types import Flags, Floats
from rlfast.compose import _data
from rlfast.compose._budget import Budget
from rlfast.compose._shrinkage import description_length, steadier
from rlfast.compose.catalogue import PROJECT, default_library
from rlfast.compose.decisions import DecisionList
from rlfast.compose.functions import Function
from rlfast.compose.library import Library
from rlfast.compose.result import Found
from rlfast.compose.searching import DEFAULT_SECONDS, search

MAX_CLASSES = 1000

_MOST_COMPARED = 8  # classes, in choosing which to split off next
_COMPARING_SHARE = 0.25
_COMPARED_ROWS = 1000


def classify(
    X: Any,
    y: Any,
    *,
    library: Library | Iterable[Function] | None = None,
    max_size: float = 40.0,
    time_limit: float = DEFAULT_SECONDS,
    episodes: int | None = None,
    seed: int | None = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> DecisionList:
    """Find short formulas for the log-odds of classes, by the logistic loss.

    Two classes take one formula. More are split off one at a time, easiest first, so K classes take
    K − 1. Where the evidence is that many columns each matter a little, a shrunken weighted sum of
    up to ten of them replaces the searched formula.

    Args:
        X: Rows by columns: an array or a data frame.
        y: Each row's label.
        library: The default is ``default_library()``. Constants are always tuned.
        max_size: The largest program to consider.
        time_limit: Seconds, over all classes. A perfect fit ends sooner.
        episodes: The work, over all classes. The default is in proportion to ``time_limit``, and
            small enough that a seed gives one answer unless the machine is slow.
        seed: None draws one.
        threads: None means every core.
        progress: Whether to show a bar for each search.
    """
    budget = Budget(time_limit, episodes)
    _data.check_pairing(X, y)
    classes, indices = _data.classes_of(y)
    _checks.integer("the number of classes", len(classes), 0, MAX_CLASSES)
    X, codes, columns = _data.training_set(X, indices)
    library = default_library() if library is None else Library(library)
    running: dict[str, Any] = {"threads": threads, "progress": progress}
    options = {"library": library, "max_size": max_size, "seed": _checks.seed(seed), **running}

    def begin(rows: Floats, is_it: Flags, share: float) -> Found:
        return budget.spend(
            share, functools.partial(search, rows, is_it, loss="logistic", tune=True, **options)
        )

    def go_on(found: Found, share: float) -> Found:
        return budget.spend(share, functools.partial(found.resume, **running), found.episodes)

    counts = np.bincount(indices.ravel())
    remaining: list[int] = np.argsort(-counts, kind="stable").tolist()
    order, programs, priors = [], [], []
    while len(remaining) > 1:
        code, found = _split_off(X, codes, remaining, begin, go_on)
        program, is_it = found.best, codes == code
        if PROJECT.name in library:
            program = steadier(program, X, is_it)
        remaining.remove(code)
        order.append(code)
        programs.append(program.with_columns(columns))
        priors.append(math.log(counts[code] / counts[remaining].sum()))
        X, codes = X[~is_it], codes[~is_it]
    return DecisionList(classes, (*order, *remaining), tuple(programs), tuple(priors), columns)


def _split_off(
    X: Floats,
    codes: Floats,
    remaining: list[int],
    begin: Callable[[Floats, Flags, float], Found],
    go_on: Callable[[Found, float], Found],
) -> tuple[int, Found]:
    """The class that is easiest to tell from the rest, and the search for its log-odds."""
    share = 1 / (len(remaining) - 1)
    if not 2 < len(remaining) <= _MOST_COMPARED:
        code = max(remaining) if len(remaining) == 2 else remaining[0]
        return code, begin(X, codes == code, share)
    each = share * _COMPARING_SHARE / len(remaining)
    stride = max(len(X) // _COMPARED_ROWS, 1)
    rows = np.sort(np.argsort(codes, kind="stable")[::stride])  # each class in its proportion
    trials = {code: begin(X[rows], codes[rows] == code, each) for code in remaining}
    code = min(trials, key=lambda code: description_length(trials[code].best, len(rows)))
    if stride > 1:
        return code, begin(X, codes == code, share * (1 - _COMPARING_SHARE))
    if trials[code].stopped == "converged":
        return code, trials[code]
    return code, go_on(trials[code], share * (1 - _COMPARING_SHARE))
