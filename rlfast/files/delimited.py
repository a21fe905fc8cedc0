"""CSV and its kin. DuckDB parses the rows; ``csv`` finds the header and numbers the lines."""

import contextlib
import csv
import shutil
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from rlfast.files import duck
from rlfast.files.spelling import has_decimal_comma, might_have_thousands, tidy_labels
from rlfast.files.table import HeaderScore, Table

_SEPARATORS = ",;\t|"
_HEAD_LINES = 100
_LONGEST_LINE = 2_000_000
_MOST_COLUMNS = 10_000
_BLANK = " \t\r\n"


class Delimited(Table):
    """A UTF-8 text file. Its separator is the one under which a line names the wanted columns."""

    def __init__(
        self, path: Path, source: str, score: HeaderScore, decimal: str | None, scratch: Path
    ) -> None:
        self.source, self._path, self._decimal, self._scratch = source, path, decimal, scratch
        with self._open() as file:
            head = [file.readline(_LONGEST_LINE) for _ in range(_HEAD_LINES)]
        if not "".join(head).strip():
            raise ValueError(f"{source} is empty")
        if "\0" in head[0]:
            raise ValueError(f"{source} is not UTF-8 text; if it is an archive, unpack its table")
        candidates = [
            (cells, number, separator)
            for number, line in enumerate(head, 1)
            for separator in _SEPARATORS
            if (cells := _split(line, separator))
        ]
        if not candidates:
            raise ValueError(f"{source} has no header")
        self.names, self._header_line, self._separator = max(candidates, key=lambda c: score(c[0]))
        if len(self.names) > _MOST_COLUMNS:
            raise ValueError(f"{source} is past the limit of {_MOST_COLUMNS:,} columns")
        self._first_rows = [_split(line, self._separator) for line in head[self._header_line :]]

    def _read(self, labels: Sequence[Sequence[int]], numbers: Sequence[int]) -> dict[int, Any]:
        decimal = self._decimal or self._decimal_of_first_rows(numbers)
        columns = self._parse(labels, numbers, decimal)
        if decimal == "." and self._decimal is None:  # the first comma may come late
            for column in numbers:
                is_bad = np.isnan(columns[column])
                if is_bad.any() and has_decimal_comma(self._cell(is_bad.argmax(), column)[1]):
                    columns = self._parse(labels, numbers, ",")
                    break
        for group in labels:
            columns.update(zip(group, tidy_labels([columns[c] for c in group]), strict=True))
        return columns

    def _decimal_of_first_rows(self, numbers: Sequence[int]) -> str:
        cells = [row[c] for row in self._first_rows for c in numbers if c < len(row)]
        if any(map(has_decimal_comma, cells)):
            return ","
        dotted = [cell for cell in cells if "." in cell]
        if self._separator == ";" and dotted and all(map(might_have_thousands, dotted)):
            raise ValueError(
                f"{self.source}: the point in {dotted[0]!r} may be a decimal mark or stand between "
                'thousands; pass decimal=".", or else remove it'
            )
        return "."

    def _parse(
        self, labels: Sequence[Sequence[int]], numbers: Sequence[int], decimal: str
    ) -> dict[int, Any]:
        self._decimal_read = decimal
        number = "c{}" if decimal == "." else "replace(replace(c{}, '.', '?'), ',', '.')"
        selected = [f"c{column}" for group in labels for column in group]
        selected += [f"try_cast({number.format(column)} AS DOUBLE)" for column in numbers]
        every = [f"c{column}" for column in range(len(self.names))]
        types = ", ".join(f"{column}: 'VARCHAR'" for column in every)

        def parse(path: Path, *, pad: bool) -> dict[int, Any]:
            query = f"""
                SELECT {", ".join(selected)}
                FROM read_csv({duck.path_literal(path)}, auto_detect = false, header = true,
                    delim = '{self._separator}', quote = '"', escape = '"', columns = {{{types}}},
                    null_padding = {pad}, compression = 'none', hive_partitioning = false)
                WHERE CASE WHEN c{[*chain(*labels), *numbers][0]} >= '!' THEN true
                    ELSE trim(concat({", ".join(every)}), '{_BLANK}') != '' END"""
            return duck.gather(self.source, query, labels, numbers, find_integers=True)

        with contextlib.suppress(duck.ReadError):
            return parse(self._path if self._header_line == 1 else self._without_title(), pad=True)
        return parse(self._rewritten(), pad=False)

    def _without_title(self) -> Path:
        copy = self._scratch / "body.csv"
        with self._open(self._header_line - 1) as file, copy.open("w", encoding="utf-8") as body:
            shutil.copyfileobj(file, body, 1 << 20)
        return copy

    def _rewritten(self) -> Path:
        """A copy with one kind of line end and full rows. What cannot be mended is named."""
        copy, width = self._scratch / "body.csv", len(self.names)
        with copy.open("w", encoding="utf-8", newline="") as body:
            writer = csv.writer(body, delimiter=self._separator, lineterminator="\n")
            writer.writerow(range(width))
            for line, cells in self._rows():
                if len(cells) > width and "".join(cells[width:]).strip():
                    raise ValueError(
                        f"{self.source}, line {line:,} has {len(cells)} cells, but the header has "
                        f"{width}; a cell that holds {self._separator!r} needs quotes"
                    )
                writer.writerow(cells[:width] + [""] * (width - len(cells)))
        return copy

    def _cell(self, row: int, column: int) -> tuple[str, Any]:
        line, cells = next(islice(self._rows(), row, None))
        return f"line {line:,}", cells[column].strip() if column < len(cells) else ""

    def _advice(self, cell: Any) -> str:
        if "," in cell and might_have_thousands(cell) and self._decimal is None:
            return '; if its comma is a decimal mark, pass decimal=",", or else remove it'
        if "." in cell and self._decimal_read == ",":
            return "; the decimal mark of this file is a comma"
        return ""

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        """The rows below the header that are not blank, each with the line on which it begins."""
        with self._open(self._header_line) as file:
            reader = csv.reader(file, delimiter=self._separator, skipinitialspace=True, strict=True)
            line = first = self._header_line + 1
            try:
                for cells in reader:
                    if "".join(cells).strip(_BLANK):
                        yield line, cells
                    line = first + reader.line_num
            except csv.Error as error:
                raise ValueError(
                    f"{self.source}, line {line:,}: a quote is misplaced or not closed ({error})"
                ) from None

    @contextlib.contextmanager
    def _open(self, skip: int = 0) -> Iterator[TextIO]:
        try:
            with self._path.open(encoding="utf-8-sig") as file:
                for _ in range(skip):
                    file.readline(_LONGEST_LINE)
                yield file
        except UnicodeDecodeError:
            raise ValueError(
                f"{self.source} is not UTF-8 text; save it as CSV in UTF-8, or read it into a "
                "data frame and pass that"
            ) from None


def _split(line: str, separator: str) -> list[str]:
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []
    return [cell.strip() for cell in cells] if line.strip() else []
