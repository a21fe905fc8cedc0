"""What every kind of table offers, and the checks of its cells."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from rlfast._types import Flags, Floats
from rlfast.mdp.encoding import Coded, code

MAX_ROWS = 250_000_000

# How well some cells would serve as the header; the best row of a file's first ones is taken.
HeaderScore = Callable[[Sequence[str]], float]

_FLAGS = {
    **dict.fromkeys(["1", "1.0", "true", "t", "yes", "y"], 1),
    **dict.fromkeys(["0", "0.0", "false", "f", "no", "n"], 0),
}


class Table(ABC):
    """Named columns, which are referred to by position.

    Attributes:
        source: What errors call the table.
        names: The names of the columns.
    """

    source: str
    names: list[str]

    def read(self, labels: Sequence[Sequence[int]], numbers: Sequence[int]) -> dict[int, Any]:
        """Some columns, by position.

        Args:
            labels: Groups of columns of labels; those of a group name the same things. Each comes
                as an array or a ``Coded``, and may have missing cells.
            numbers: Columns that must hold finite numbers.
        """
        columns = self._read(labels, numbers)
        if not len(next(iter(columns.values()))):
            raise ValueError(f"{self.source} has a header but no rows")
        for column in numbers:
            self.refuse(~np.isfinite(columns[column]), column, "a finite number")
        return columns

    def refuse(self, is_bad: Flags, column: int, expected: str) -> None:
        """Name the first bad cell of a column, if there is one."""
        if is_bad.any():
            place, cell = self._cell(int(is_bad.argmax()), column)
            found = "is empty" if cell is None or not str(cell) else f"holds {cell!r:.60}"
            others = np.count_nonzero(is_bad) - 1
            raise ValueError(
                f"{self.source}, {place}: column {self.names[column]!r} {found}, not {expected}"
                + (f" (bad cells below it: {others:,})" if others else "")
                + self._advice(cell)
            )

    def flags(self, columns: dict[int, Any], column: int) -> Flags:
        """A column that was read as labels, as true and false."""
        cells = columns[column]
        if isinstance(cells, Coded) or cells.dtype.kind not in "biuf":
            coded = code(self.names[column], cells)
            meanings = [_FLAGS.get(str(value).strip().lower(), -1) for value in coded.values]
            cells = np.array(meanings, np.int8)[coded.codes]
        is_true: Flags = np.asarray(cells) == 1
        is_bad = ~is_true & (np.asarray(cells) != 0)
        self.refuse(is_bad | np.ma.getmask(cells), column, "true or false, or 1 or 0")
        return is_true

    @abstractmethod
    def _read(self, labels: Sequence[Sequence[int]], numbers: Sequence[int]) -> dict[int, Any]:
        """The columns, with NaN for each cell that should be a number and is not."""

    @abstractmethod
    def _cell(self, row: int, column: int) -> tuple[str, Any]:
        """Where the user finds a row, and what a cell of it holds."""

    def _advice(self, cell: Any) -> str:
        return ""


def missing(labels: Any) -> Flags:
    """Which cells of a column of labels are empty."""
    if isinstance(labels, Coded):
        values = labels.values
        if set(map(type, values)) == {str}:
            empty = [values.index("")] if "" in values else []
        else:
            empty = [i for i, v in enumerate(values) if v is None or v == "" or v != v]
        return np.isin(labels.codes, empty) if empty else np.zeros(len(labels), bool)
    is_empty: Flags = labels == "" if labels.dtype.kind == "U" else np.ma.getmaskarray(labels)
    return is_empty if is_empty.ndim == 1 else np.zeros(len(labels), bool)


def as_numbers(cells: Any) -> Floats:
    """A column as float64, with NaN for whatever is not a number."""
    array = np.asarray(cells)
    if array.ndim == 1 and array.dtype.kind in "biuf":
        return array.astype(np.float64, copy=False)
    return np.fromiter(map(_number, array.tolist()), np.float64, len(array))


def _number(cell: Any) -> float:
    try:
        return float(cell)
    except TypeError, ValueError, OverflowError:
        return np.nan
