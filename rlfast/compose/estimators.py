"""The search as scikit-learn estimators."""

import functools
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from rlfast import _checks
from rlfast._types import Floats
from rlfast.compose._budget import Budget
from rlfast.compose.classifying import classify
from rlfast.compose.library import Library
from rlfast.compose.searching import Loss, search

if TYPE_CHECKING:
    from matplotlib.axes import Axes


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

    def _options(self) -> dict[str, Any]:
        jobs = 1 if self.n_jobs is None else _checks.integer("n_jobs", self.n_jobs, -(2**31))
        if jobs == 0:
            raise ValueError("n_jobs cannot be 0: None is one thread, and -1 is every core")
        return {
            "library": self.library,
            "max_size": self.max_size,
            "seed": int(check_random_state(self.random_state).randint(2**31 - 1)),
            "threads": jobs if jobs >= 0 else max(_checks.threads(None) + 1 + jobs, 1),
            "progress": False,
        }

    def _columns(self) -> tuple[str, ...] | int:
        return tuple(getattr(self, "feature_names_in_", ())) or self.n_features_in_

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
        budget = Budget(self.time_limit, self.episodes)
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        if not callable(self.loss):
            _checks.one_of("loss", self.loss, ("squared",))
        run = functools.partial(search, X, y, loss=self.loss, tune=True, **self._options())
        self.result_ = budget.spend(1, run).with_columns(self._columns())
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
    """Classification by short formulas for log-odds: ``compose.classify`` as an estimator.

    It takes the arguments of ``CompositionRegressor``, but for ``loss``.

    Attributes:
        classes_: The labels, sorted.
        model_: The ``DecisionList``, which can be saved without pickle.
        programs_: Its programs, one for each class but the last to be split off.
        formula_: Their formulas, a line for each.
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Search for a program for each class but one."""
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        model = classify(
            X, y, time_limit=self.time_limit, episodes=self.episodes, **self._options()
        )
        self.classes_ = np.unique(y)
        self.model_ = model.with_columns(self._columns())
        self.programs_ = self.model_.programs
        self.formula_ = self.model_.formula
        return self

    def predict_log_proba(self, X: Any) -> Floats:
        """The log-probability of each class. Where a program is undefined, the prior stands in."""
        rows = self._rows(X)
        return self.model_.predict_log_proba(rows)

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
        return self.model_.explain()

    def plot(self, X: Any, y: Any = None, *, ax: "Axes | None" = None) -> "Axes":
        """Draw the classes' regions over the two columns that matter most, with the data."""
        rows = self._rows(X)
        return self.model_.plot(rows, y, ax=ax)
