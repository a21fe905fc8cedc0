"""Programs that together choose among classes."""

import dataclasses
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from rlfast import _checks
from rlfast._archive import Saveable
from rlfast._types import Floats, Label
from rlfast.compose import _data
from rlfast.compose.functions import Function
from rlfast.compose.program import Program

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclasses.dataclass(frozen=True, repr=False)
class DecisionList(Saveable):
    """A classifier that splits off one class at a time. ``compose.classify`` makes one.

    Attributes:
        classes: The labels, sorted.
        order: Indices into ``classes``, in the order that they are split off.
        programs: For each of those but the last, its log-odds against the ones after it.
        priors: The log-odds that stand in where a program is undefined.
        columns: The names of X's columns or, if they had none, their number.
    """

    classes: tuple[Label, ...]
    order: tuple[int, ...]
    programs: tuple[Program, ...]
    priors: tuple[float, ...]
    columns: tuple[str, ...] | int

    def __post_init__(self) -> None:
        count = len(self.classes)
        if sorted(self.order) != list(range(count)) or len(self.programs) != count - 1:
            raise ValueError("there must be a program for each class but the last")
        for program, prior in zip(self.programs, self.priors, strict=True):
            _checks.real("a prior", prior)
            if program.columns != self.columns:
                raise ValueError("the programs must take the same columns")

    @property
    def formula(self) -> str:
        """A line for each program: its class, and the log-odds of that against the later ones."""
        return "\n".join(f"{self.classes[k]}: {program.formula}" for k, program in self._steps())

    def __str__(self) -> str:
        return self.formula

    def __repr__(self) -> str:
        return f"<DecisionList {'; '.join(self.formula.splitlines())}>"

    def predict(self, X: Any) -> Any:
        """The likeliest class of each row."""
        return np.array(self.classes)[self.predict_log_proba(X).argmax(axis=1)]

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each class, in the order of ``classes``."""
        return np.exp(self.predict_log_proba(X))

    def predict_log_proba(self, X: Any) -> Floats:
        """The logarithms of ``predict_proba``."""
        rows = _data.rows_with(self.columns, X)
        result = np.zeros((len(self.classes), len(rows)))
        unclaimed = result[self.order[-1]]
        for (k, program), prior in zip(self._steps(), self.priors, strict=True):
            log_odds = program.predict(rows)
            log_odds[np.isnan(log_odds)] = prior
            # NumPy's logaddexp is not vectorised, and takes several times as long.
            unclaimed -= np.log1p(np.exp(-np.abs(log_odds)))
            result[k] = unclaimed + np.minimum(log_odds, 0)
            unclaimed -= np.maximum(log_odds, 0)
        return result.T

    def explain(self) -> str:
        """What each program does, in words."""
        parts = []
        for place, (k, program) in enumerate(self._steps(), 1):
            rest = " or ".join(str(self.classes[later]) for later in sorted(self.order[place:]))
            parts.append(f"The log-odds of {self.classes[k]} against {rest}:\n{program.explain()}")
        return "\n\n".join(parts) or f"Every row is {self.classes[0]}."

    def plot(self, X: Any, y: Any = None, *, ax: "Axes | None" = None) -> "Axes":
        """Draw the classes' regions over the two columns that matter most, with the data."""
        from rlfast.plotting.programs import class_map

        rows, names = _data.rows_with(self.columns, X), _data.names_of(self.columns)
        return class_map(self.predict_proba, rows, y, names, np.array(self.classes), ax=ax)

    def using(self, functions: Iterable[Function]) -> Self:
        """A loaded classifier, with the code of its user-defined functions supplied by name."""
        known = list(functions)
        return dataclasses.replace(self, programs=tuple(p.using(known) for p in self.programs))

    def with_columns(self, columns: Sequence[str] | int) -> Self:
        """The same classifier, with other names for X's columns."""
        names = _data.renamed(self.columns, columns)
        programs = tuple(program.with_columns(names) for program in self.programs)
        return dataclasses.replace(self, programs=programs, columns=names)

    def _steps(self) -> Iterable[tuple[int, Program]]:
        return zip(self.order, self.programs, strict=False)
