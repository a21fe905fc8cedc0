"""The search as scikit-learn estimators."""

import dataclasses
import math
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from scipy.special import log_expit
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from rlfast import _checks
from rlfast._types import Flags, Floats
from rlfast.compose._shrinkage import description_length, steadier
from rlfast.compose.catalogue import PROJECT
from rlfast.compose.library import Library
from rlfast.compose.program import Program
from rlfast.compose.result import Found
from rlfast.compose.searching import Loss, search

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Well within what one core does, so that work, which repeats, ends a fit before the clock does.
_EPISODES_PER_SECOND = 60_000
_MAX_CLASSES = 1000
_MOST_COMPARED = 8  # classes, in choosing which to separate next
_COMPARING_SHARE = 0.25


class _Budget:
    """The work and the time that a fit has left."""

    def __init__(self, time_limit: float, episodes: int | None, threads: int) -> None:
        seconds = _checks.real("time_limit", time_limit, 0, 1e9, above=True)
        if episodes is None:
            self.episodes = math.ceil(seconds * _EPISODES_PER_SECOND)
        else:
            self.episodes = _checks.integer("episodes", episodes, 1, 2**60)
        self._deadline = time.monotonic() + seconds
        self._threads = threads

    def spend(self, share: float, run: Callable[..., Found], already: int = 0) -> Found:
        """Calls ``run`` with a share of what is left. ``already`` is the work that it resumes."""
        found = run(
            episodes=max(int(share * self.episodes), 1),
            time_limit=max(share * (self._deadline - time.monotonic()), 1e-3),
            threads=self._threads,
            progress=False,
        )
        self.episodes -= found.episodes - already
        return found


class _Composition(BaseEstimator):  # type: ignore[misc]
    def __init__(
        self,
        *,
        time_limit: float = 5.0,
        episodes: int | None = None,
        library: Library | None = None,
        max_size: float = 40.0,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.time_limit = time_limit
        self.episodes = episodes
        self.library = library
        self.max_size = max_size
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _prepare(self) -> tuple[_Budget, dict[str, Any]]:
        """The budget, and the arguments that every search of this fit shares."""
        jobs = 1 if self.n_jobs is None else _checks.integer("n_jobs", self.n_jobs, -(2**31))
        threads = _checks.threads(jobs) if jobs >= 0 else max(_checks.threads(None) + 1 + jobs, 1)
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        options = {"library": self.library, "max_size": self.max_size, "tune": True, "seed": seed}
        return _Budget(self.time_limit, self.episodes, threads), options

    def _named(self, program: Program) -> Program:
        columns = tuple(getattr(self, "feature_names_in_", ())) or self.n_features_in_
        return dataclasses.replace(program, columns=columns)

    def _kept(self, found: Found) -> Found:
        """The result with the columns' names, and without the data and graph behind it."""
        front = tuple(map(self._named, found.front))
        return dataclasses.replace(found, best=self._named(found.best), front=front, _go_on=None)

    def _rows(self, X: Any) -> Floats:
        check_is_fitted(self)
        rows: Floats = validate_data(self, X, dtype=np.float64, reset=False)
        return rows


class CompositionRegressor(RegressorMixin, _Composition):  # type: ignore[misc]
    """Regression by a short formula.

    Args:
        time_limit: Seconds for a fit. A perfect fit ends sooner.
        episodes: The work for a fit. The default is in proportion to ``time_limit``, and small
            enough that a fit with a given ``random_state`` repeats unless the machine is slow.
        library: The default is ``default_library()``. Constants are always tuned.
        max_size: The largest program to consider.
        loss: "squared", or a function ``loss(y, prediction)`` that returns a mean loss.
        n_jobs: Threads; None is 1 and -1 is every core.
        random_state: As everywhere in scikit-learn.

    Attributes:
        program_: The chosen program.
        formula_: Its formula.
        result_: The search's result, with the whole front.
    """

    def __init__(
        self,
        *,
        time_limit: float = 5.0,
        episodes: int | None = None,
        library: Library | None = None,
        max_size: float = 40.0,
        loss: Loss = "squared",
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        super().__init__(
            time_limit=time_limit,
            episodes=episodes,
            library=library,
            max_size=max_size,
            n_jobs=n_jobs,
            random_state=random_state,
        )
        self.loss = loss

    def fit(self, X: Any, y: Any) -> Self:
        """Search for a program."""
        budget, options = self._prepare()
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        if not callable(self.loss):
            _checks.one_of("loss", self.loss, ("squared",))
        found = budget.spend(1, lambda **more: search(X, y, loss=self.loss, **options, **more))
        self.result_ = self._kept(found)
        self.program_ = self.result_.best
        self.formula_ = self.program_.formula
        self._fallback = float(np.mean(y))
        return self

    def predict(self, X: Any) -> Floats:
        """The program's output, or the training mean in a row where that is undefined."""
        rows = self._rows(X)
        return np.nan_to_num(self.program_.predict(rows), nan=self._fallback)

    def explain(self) -> str:
        """What the program does, in words."""
        check_is_fitted(self)
        return self.program_.explain()


class CompositionClassifier(ClassifierMixin, _Composition):  # type: ignore[misc]
    """Classification by short formulas for log-odds, fitted by the logistic loss.

    Two classes take one formula. More are split off one at a time, easiest first: each formula
    gives the log-odds of one class against those that remain, so K classes take K − 1. Where the
    evidence is that many columns each matter a little, a shrunken weighted sum of up to ten of them
    replaces the searched formula.

    Args:
        time_limit: Seconds for a fit, over all classes. A perfect fit ends sooner.
        episodes: The work for a fit. The default is in proportion to ``time_limit``, and small
            enough that a fit with a given ``random_state`` repeats unless the machine is slow.
        library: The default is ``default_library()``. Constants are always tuned.
        max_size: The largest program to consider.
        n_jobs: Threads; None is 1 and -1 is every core.
        random_state: As everywhere in scikit-learn.

    Attributes:
        classes_: The labels, sorted.
        order_: Indices into ``classes_``, in the order that they are split off.
        programs_: The log-odds of each of those classes but the last.
        formula_: The formulas, a line for each.
        results_: The searches' results, with their whole fronts.
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Search for a program for each class but one."""
        budget, options = self._prepare()
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        classes, codes = np.unique(y, return_inverse=True)
        _checks.integer("the number of classes", len(classes), 1, _MAX_CLASSES)
        counts = np.bincount(codes)
        remaining = np.argsort(-counts, kind="stable").tolist()
        order, programs, results, priors = [], [], [], []
        while len(remaining) > 1:
            rows = np.isin(codes, remaining)
            code, found = _split_off(X[rows], codes[rows], remaining, budget, options)
            remaining.remove(code)
            programs.append(self._named(self._steadied(found.best, X[rows], codes[rows] == code)))
            order.append(code)
            results.append(self._kept(found))
            priors.append(math.log(counts[code] / counts[remaining].sum()))
        self.classes_ = classes
        self.order_ = np.array(order + remaining)
        self.results_ = tuple(results)
        self.programs_ = tuple(programs)
        self.formula_ = "\n".join(
            f"{label}: {program.formula}"
            for label, program in zip(classes[self.order_], self.programs_, strict=False)
        )
        self._fallbacks = priors
        return self

    def predict_log_proba(self, X: Any) -> Floats:
        """The log-probability of each class. Where a program is undefined, the prior stands in."""
        return self._log_probabilities(self._rows(X))

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each class, in the order of ``classes_``."""
        return np.exp(self.predict_log_proba(X))

    def decision_function(self, X: Any) -> Floats:
        """For two classes, the log-odds of the second; for more, each one's log-probability."""
        scores = self.predict_log_proba(X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def predict(self, X: Any) -> Any:
        """The likeliest class."""
        likeliest = self.predict_log_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def explain(self) -> str:
        """What the programs do, in words."""
        check_is_fitted(self)
        labels = self.classes_[self.order_]
        parts = [
            f"The log-odds of {label} against {' or '.join(map(str, np.sort(labels[k + 1 :])))}:\n"
            f"{program.explain()}"
            for k, (label, program) in enumerate(zip(labels, self.programs_, strict=False))
        ]
        return "\n\n".join(parts) or f"Every row is {labels[0]}."

    def plot(self, X: Any, y: Any = None, *, ax: "Axes | None" = None) -> "Axes":
        """Draw the classes' regions over the two columns that matter most, with the data."""
        from rlfast.plotting.programs import class_map

        rows = self._rows(X)
        names = getattr(self, "feature_names_in_", [f"x{j}" for j in range(rows.shape[1])])
        return class_map(self._log_probabilities, rows, y, names, self.classes_, ax=ax)

    def _steadied(self, program: Program, X: Floats, y: Flags) -> Program:
        may_project = self.library is None or PROJECT.name in Library(self.library)
        return steadier(program, X, y) if may_project else program

    def _log_probabilities(self, rows: Floats) -> Floats:
        result = np.empty((len(rows), len(self.classes_)))
        unclaimed = np.zeros(len(rows))
        for code, program, prior in zip(self.order_, self.programs_, self._fallbacks, strict=False):
            log_odds = np.nan_to_num(program.predict(rows), nan=prior)
            result[:, code] = unclaimed + log_expit(log_odds)
            unclaimed += log_expit(-log_odds)
        result[:, self.order_[-1]] = unclaimed
        return result


def _split_off(
    X: Floats, codes: Any, remaining: list[int], budget: _Budget, options: dict[str, Any]
) -> tuple[int, Found]:
    """The class that is easiest to tell from the rest, and the search for its log-odds."""
    share = 1 / (len(remaining) - 1)

    def begin(code: int, part: float) -> Found:
        is_it = codes == code
        return budget.spend(
            part, lambda **more: search(X, is_it, loss="logistic", **options, **more)
        )

    if len(remaining) == 2:
        return max(remaining), begin(max(remaining), share)
    if len(remaining) > _MOST_COMPARED:
        return remaining[0], begin(remaining[0], share)
    trials = {code: begin(code, share * _COMPARING_SHARE / len(remaining)) for code in remaining}
    code = min(trials, key=lambda code: description_length(trials[code].best, len(X)))
    found = trials[code]
    if found.stopped != "converged":
        found = budget.spend(share * (1 - _COMPARING_SHARE), found.resume, found.episodes)
    return code, found
