"""A chain of functions, or several joined: what a search finds."""

import dataclasses
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Self

from rlfast import _checks
from rlfast._archive import Saveable
from rlfast._types import Floats
from rlfast.compose import _data, _formula, _wording
from rlfast.compose._table import FunctionTable
from rlfast.compose.functions import START, Function

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_STEPS = 1000


@dataclasses.dataclass(frozen=True, repr=False)
class Program(Saveable):
    """Steps that turn each row of X into one number, in X's own units.

    Attributes:
        steps: In the order applied. A step named "x" starts another chain, and a join takes the
            ends of the two latest chains.
        columns: The names of X's columns or, if they had none, their number.
        loss: Its mean loss on the rows that were searched; None if it was written by hand.
        size: The sum of its functions' costs, with a charge for each further constant or column.
    """

    steps: tuple[Function, ...]
    columns: tuple[str, ...] | int
    loss: float | None = None
    size: float = None  # type: ignore[assignment]

    def __post_init__(self) -> None:
        if self.size is None:  # a search gives the size, and only programs that are well formed
            object.__setattr__(self, "size", self._checked_size())

    @property
    def names(self) -> tuple[str, ...]:
        """The steps' names, in the order applied."""
        return tuple(step.name for step in self.steps)

    @property
    def column_names(self) -> tuple[str, ...]:
        """As in formulas: the data frame's, or else x0, x1 and so on."""
        return _data.names_of(self.columns)

    @property
    def formula(self) -> str:
        """One line of mathematics in Python's syntax."""
        return _formula.as_text(self.steps, self.column_names)

    def __str__(self) -> str:
        return self.formula

    def __repr__(self) -> str:
        loss = "" if self.loss is None else f", loss {self.loss:.4g}"
        return f"<Program {self.formula}; size {self.size:g}{loss}>"

    def predict(self, X: Any) -> Floats:
        """The output for each row, or NaN where a step is undefined or overflows.

        A data frame's columns are matched by name, if the program has names.
        """
        rows = _data.rows_with(self.columns, X)
        table = FunctionTable(self.steps)
        return table.kernel(rows.shape[1]).predict(table.encode((START, *self.steps)), rows)

    def explain(self) -> str:
        """What it does, as a numbered list of sentences."""
        return _wording.explain(self.steps, self.column_names)

    def to_sympy(self) -> Any:
        """A SymPy expression, with a symbol named after each column."""
        return _formula.as_sympy(self.steps, self.column_names)

    def to_latex(self) -> str:
        """The formula in LaTeX, without dollar signs. It needs SymPy."""
        return _formula.as_latex(self.steps, self.column_names)

    def plot(
        self, X: Any, y: Any = None, *, threshold: float = 0.0, ax: "Axes | None" = None
    ) -> "Axes":
        """Draw the output over the plane of two columns, with the decision boundary and the data.

        The columns are the two that the output depends on most, with the others held at their
        medians. A program of one column is drawn as a curve.

        Args:
            X: The rows to show, which also set the range.
            y: Their targets or labels.
            threshold: The output at which the boundary lies.
            ax: Where to draw; the default is a new figure.
        """
        from rlfast.plotting.programs import program_map

        return program_map(
            self.predict,
            _data.rows_with(self.columns, X),
            y,
            self.column_names,
            threshold=_checks.real("threshold", threshold),
            title=self.formula,
            ax=ax,
        )

    def using(self, functions: Iterable[Function]) -> Self:
        """A loaded program, with the code of its user-defined functions supplied by name."""
        codes = {function.name: function._code for function in functions}

        def supplied(step: Function) -> Function:
            code = codes.get(step.name, step._code) if step._op == "foreign" else None
            return dataclasses.replace(step, _code=code, _parts=tuple(map(supplied, step._parts)))

        return dataclasses.replace(self, steps=tuple(map(supplied, self.steps)))

    def with_columns(self, columns: Sequence[str] | int) -> Self:
        """The same program, with other names for X's columns."""
        return dataclasses.replace(self, columns=_data.renamed(self.columns, columns))

    def _checked_size(self) -> float:
        width = _data.width_of(_data.renamed(self.columns, self.columns))
        _checks.integer("the number of steps", len(self.steps), 1, MAX_STEPS)
        table = FunctionTable(self.steps)
        size = table.kernel(width).size(table.encode((START, *self.steps)))
        if size is None:
            raise ValueError(
                f"the steps {', '.join(self.names)} do not turn {width} columns into one "
                "number: each must take what the one before gives, and have its constants"
            )
        return size

    def _to_record(self) -> dict[str, Any]:
        return {"steps": list(self.steps), "columns": self.columns, "loss": self.loss}

    @classmethod
    def _from_record(cls, record: dict[str, Any]) -> Self:
        loss = None if record["loss"] is None else _checks.real("loss", record["loss"], 0)
        return cls(tuple(record["steps"]), record["columns"], loss)
