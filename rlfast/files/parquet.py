"""Parquet files, whose columns keep their types."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from rlfast.files import duck
from rlfast.files.table import MAX_ROWS, Table
from rlfast.mdp.encoding import as_column, code

_NUMERIC = ("INT", "INTEGER", "FLOAT", "DOUBLE", "BOOLEAN")


class Parquet(Table):
    """A Parquet file. Labels that are neither numbers nor text are taken as their text."""

    def __init__(self, path: Path, source: str) -> None:
        self.source = source
        self._rows = f"read_parquet({duck.path_literal(path)}, hive_partitioning = false)"
        with duck.connect(self.source) as connection:
            rows = connection.sql(f"FROM {self._rows}")
            self.names, self._types = rows.columns, list(map(str, rows.types))
            ((count,),) = rows.count("*").fetchall()
        if count > MAX_ROWS:
            raise ValueError(f"{source} has {count:,} rows, past the limit of {MAX_ROWS:,}")

    def _read(self, labels: Sequence[Sequence[int]], numbers: Sequence[int]) -> dict[int, Any]:
        texts = [[c for c in group if not self._types[c].endswith(_NUMERIC)] for group in labels]
        as_text = {c: f"#{c + 1}::VARCHAR" for group in texts for c in group}
        as_is = {c: f"#{c + 1}" for group in labels for c in group if c not in as_text}
        as_is |= {c: f"coalesce(try_cast(#{c + 1} AS DOUBLE), 'nan')" for c in numbers}
        with duck.connect(self.source) as connection:
            arrays = connection.sql(self._select(as_is)).fetchnumpy() if as_is else {}
            columns = dict(zip(as_is, arrays.values(), strict=True))
        if as_text:
            columns |= duck.gather(
                self.source, self._select(as_text), texts, [], find_integers=False
            )
        for column in as_is.keys() - numbers:
            if columns[column].dtype.kind == "f":
                columns[column] = self._real_labels(column, columns[column])
        return columns

    def _real_labels(self, column: int, cells: Any) -> Any:
        cells = np.ma.masked_invalid(cells)
        whole = as_column(self.names[column], cells.filled(0))
        if isinstance(whole, list):
            return code(self.names[column], cells.tolist())
        return np.ma.array(whole, mask=cells.mask)

    def _cell(self, row: int, column: int) -> tuple[str, Any]:
        query = f"SELECT #{column + 1}::VARCHAR FROM {self._rows} LIMIT 1 OFFSET {row}"
        with duck.connect(self.source) as connection:
            return f"row {row:,} (from 0)", connection.sql(query).fetchall()[0][0]

    def _select(self, columns: dict[int, str]) -> str:
        named = ", ".join(f"{value} AS c{column}" for column, value in columns.items())
        return f"SELECT {named} FROM {self._rows}"
