"""Tables in memory: pandas, Polars and Arrow frames, and dicts of columns."""

from collections.abc import Mapping, Sequence, Set
from typing import Any

import numpy as np

from rlfast.files.table import Table, as_numbers
from rlfast.mdp.encoding import as_column, code, has_plain_bytes


class Frame(Table):
    """Anything that lists its columns and gives one for ``frame[name]``."""

    def __init__(self, frame: Any) -> None:
        if isinstance(frame, Mapping):
            keys: Any = frame.keys()
        else:
            keys = getattr(frame, "column_names", getattr(frame, "columns", None))
        if keys is None:
            raise TypeError(
                f"expected a file, a data frame or a dict of columns, not {type(frame).__name__}"
            )
        self._frame, self._keys = frame, list(keys)
        self.source, self.names = "the data frame", list(map(str, self._keys))

    def _read(self, labels: Sequence[Sequence[int]], numbers: Sequence[int]) -> dict[int, Any]:
        columns = {column: self._labels(column) for group in labels for column in group}
        columns |= {column: as_numbers(self._column(column)) for column in numbers}
        if len(set(map(len, columns.values()))) > 1:
            lengths = ", ".join(f"{self.names[c]} {len(cells):,}" for c, cells in columns.items())
            raise ValueError(f"the columns differ in length: {lengths}")
        return columns

    def _cell(self, row: int, column: int) -> tuple[str, Any]:
        return f"row {row:,} (from 0)", np.asarray(self._column(column), object)[row]

    def _column(self, column: int) -> Any:
        cells = self._frame[self._keys[column]]
        if isinstance(cells, str | bytes | Set | Mapping) or not hasattr(cells, "__len__"):
            raise TypeError(f"{self.names[column]} must be a column, not {type(cells).__name__}")
        return cells.tolist() if np.ma.isMaskedArray(cells) and cells.mask.any() else cells

    def _labels(self, column: int) -> Any:
        name, cells = self.names[column], self._column(column)
        if getattr(cells, "dtype", None) == np.dtype(bool):
            return np.asarray(cells)
        if _has_nulls(cells):  # as an array, its integers would be rounded to floats
            return code(name, cells.to_pylist() if hasattr(cells, "to_pylist") else _list(cells))
        cells = as_column(name, cells)
        return cells if has_plain_bytes(cells) else code(name, cells)


def _has_nulls(cells: Any) -> bool:
    nulls = getattr(cells, "null_count", None) or getattr(cells, "hasnans", False)
    return bool(nulls() if callable(nulls) else nulls)


def _list(series: Any) -> list[Any]:
    if hasattr(series, "notna"):
        series = series.astype(object).where(series.notna(), None)
    return [int(v) if isinstance(v, float) and v.is_integer() else v for v in series.to_list()]
