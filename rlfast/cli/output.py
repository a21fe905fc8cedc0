"""Results on the screen, as JSON and in files."""

import argparse
import csv
import io
import json
import math
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from rlfast._atomic import replacing
from rlfast._extras import import_extra

Columns = Mapping[str, Sequence[Any]]

_TABLES, _PICTURES, _SAVED = (".csv", ".tsv", ".json"), (".png", ".svg", ".pdf"), ".rlfast"
_ROWS_ON_A_SCREEN = 40
# What a spreadsheet would run as a formula, or turn into a number, a date or a truth value.
_NOT_KEPT_AS_TEXT = re.compile(r"\s*([-=+@']|[$(.]?\d[\d.,:/eE%+)\s-]*$|(true|false)\s*$)", re.I)


def add_output_arguments(parser: argparse.ArgumentParser) -> None:
    """The options that ``report`` reads."""
    group = parser.add_argument_group("output")
    group.add_argument("--json", action="store_true", help="print the result as JSON")
    group.add_argument(
        "-o",
        "--output",
        action="append",
        default=[],
        type=_output_path,
        metavar="FILE",
        help="write a table (.csv, .tsv, .json), a plot (.png, .svg, .pdf) or a file for "
        "rlfast.load (.rlfast); may be repeated",
    )


def check_outputs(arguments: argparse.Namespace, source: str) -> None:
    """Refuse now what would fail, or destroy the input, after the work is done."""
    for path in arguments.output:
        if not path.parent.is_dir():
            raise ValueError(f"cannot write {path}: there is no folder {path.parent}")
        if path.exists() and Path(source).exists() and path.samefile(source):
            raise ValueError(f"the output {path} would replace the input")
        if path.suffix.lower() in _PICTURES:
            import_extra("matplotlib", "plot")


def report(
    arguments: argparse.Namespace,
    result: Any,
    lines: Sequence[object],
    facts: Mapping[str, Any],
    columns: Columns,
) -> None:
    """Write each ``--output``, and print the table: as JSON with ``facts``, or under ``lines``."""
    for path in arguments.output:
        suffix = path.suffix.lower()
        if suffix == _SAVED:
            result.save(path)
        elif suffix in _PICTURES:
            _write_plot(path, result)
        else:
            write_table(path, columns, facts)
    if arguments.json:
        print_json(_document(facts, columns))
        return
    print(*lines, sep="\n")
    if not arguments.output:
        print("", *_aligned(columns), sep="\n")


def print_json(data: Any) -> None:
    """Print standard JSON, in which an infinity is the text "inf" or "-inf", and NaN is null."""
    print(json.dumps(_plain(data)))


def write_table(path: Path, columns: Columns, facts: Mapping[str, Any] | None = None) -> None:
    """Write CSV or TSV whose text stays text in a spreadsheet, or JSON, which also holds facts."""
    suffix = path.suffix.lower()
    if suffix == ".json":
        text = json.dumps(_plain(_document(facts or {}, columns))) + "\n"
    else:
        writer = csv.writer(buffer := io.StringIO(), delimiter="\t" if suffix == ".tsv" else ",")
        writer.writerow(map(_inert, columns))
        writer.writerows(zip(*(map(_inert, column) for column in columns.values()), strict=True))
        text = buffer.getvalue()
    # Without a byte-order mark, Excel garbles what is not ASCII.
    content = text.encode("ascii" if text.isascii() else "utf-8-sig")
    with replacing(path) as file:
        file.write(content)


def _output_path(text: str) -> Path:
    known = *_TABLES, *_PICTURES, _SAVED
    if Path(text).suffix.lower() not in known:
        raise argparse.ArgumentTypeError(f"{text} must end in one of {', '.join(known)}")
    return Path(text).expanduser()


def _write_plot(path: Path, result: Any) -> None:
    import_extra("matplotlib", "plot").use("agg")
    figure = result.plot().figure
    with replacing(path) as file:
        figure.savefig(file, format=path.suffix[1:].lower(), dpi=150)


def _document(facts: Mapping[str, Any], columns: Columns) -> dict[str, Any]:
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    return {**facts, "table": rows}


def _plain(data: Any) -> Any:
    if isinstance(data, str | int | None):
        return data
    if isinstance(data, float):
        return data if math.isfinite(data) else None if math.isnan(data) else str(data)
    if isinstance(data, Mapping):
        return {name: _plain(value) for name, value in data.items()}
    if isinstance(data, np.ndarray | np.generic):
        return _plain(data.tolist())
    return list(map(_plain, data)) if isinstance(data, Sequence) else str(data)


def _inert(cell: Any) -> Any:
    if isinstance(cell, str):
        return f"'{cell}" if _NOT_KEPT_AS_TEXT.match(cell) else cell
    is_rounded = isinstance(cell, int) and abs(cell) >= 10**15  # spreadsheets keep 15 digits
    return f"'{cell}" if is_rounded else cell


def _aligned(columns: Columns) -> Iterator[str]:
    rows = len(next(iter(columns.values())))
    shown = min(rows, _ROWS_ON_A_SCREEN) if sys.stdout.isatty() else rows
    texts = [[name, *map(_shown, column[:shown])] for name, column in columns.items()]
    widths = [max(map(len, column)) for column in texts]
    for row in zip(*texts, strict=True):
        yield "  ".join(map(str.ljust, row, widths, strict=True)).rstrip()
    if shown < rows:
        yield f"... and {rows - shown:,} more rows; write them all with --output"


def _shown(cell: Any) -> str:
    if isinstance(cell, float):
        return f"{cell:.7g}"
    text = "-" if cell is None else str(cell)
    return text if text.isprintable() else repr(text)
