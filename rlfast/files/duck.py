"""DuckDB, which parses the files."""

import glob
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import duckdb

from rlfast import _checks, _core
from rlfast._progress import Progress
from rlfast.files.table import MAX_ROWS
from rlfast.mdp.encoding import Coded

# What a query raises, before its first rows and after them.
FAILURES = duckdb.Error, RuntimeError


def connect() -> duckdb.DuckDBPyConnection:
    """A private database that fetches no extensions and leaves no files."""
    connection = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "temp_directory": "",
            "threads": _checks.threads(None),
        }
    )
    connection.execute("SET enable_progress_bar = false")
    return connection


def path_literal(path: Path) -> str:
    """SQL for this one local file, whatever its name holds."""
    return "'" + glob.escape(str(path.absolute())).replace("'", "''") + "'"


def gather(
    query: str, labels: Sequence[Sequence[int]], numbers: Sequence[int], *, find_integers: bool
) -> dict[int, Any]:
    """The result of a query that selects the groups of ``labels`` as text, then ``numbers``.

    Text comes as ``Coded`` columns, which share their values within a group. With
    ``find_integers``, a column of nothing but plainly written integers comes as those.
    """
    groups = [_core.tables.Interner() for _ in labels]
    interners: dict[int, Any] = {c: groups[i] for i, group in enumerate(labels) for c in group}
    interners |= dict.fromkeys(numbers)
    with connect() as connection, Progress(None, "rows") as watch:
        stream = connection.sql(query).__arrow_c_stream__()
        found = _core.tables.gather(stream, [*interners.values()], find_integers, MAX_ROWS, watch)
        del stream
    watch.deliver(None)
    values = {group: group.strings() for group in groups}
    return {
        column: Coded(values[interner], cells) if is_coded else cells
        for (column, interner), (cells, is_coded) in zip(interners.items(), found, strict=True)
    }
