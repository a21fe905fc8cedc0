"""DuckDB, which parses the files."""

import glob
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb

from rlfast import _checks, _core
from rlfast._progress import Progress
from rlfast.files.table import MAX_ROWS
from rlfast.mdp.encoding import Coded


class ReadError(ValueError):
    """DuckDB could not read a file."""


@contextmanager
def connect(source: str) -> Iterator[duckdb.DuckDBPyConnection]:
    """A private database that fetches no extensions and leaves no files, for reading ``source``."""
    config: dict[str, Any] = {
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
        "temp_directory": "",
        "threads": _checks.threads(None),
    }
    try:
        with duckdb.connect(config=config) as connection:
            connection.execute("SET enable_progress_bar = false")
            try:
                yield connection
            finally:
                connection.interrupt()  # closing would wait for an abandoned query
    except (duckdb.Error, RuntimeError) as error:
        reason = str(error).partition("\n")[0]
        if reason == "Query interrupted":  # DuckDB's form of Ctrl-C
            raise KeyboardInterrupt from None
        if reason.startswith("Out of Memory Error"):
            raise MemoryError(f"{source} does not fit in memory: {reason}") from None
        raise ReadError(f"{source} cannot be read: {reason}") from None


def path_literal(path: Path) -> str:
    """SQL for this one local file, whatever its name holds."""
    return "'" + glob.escape(str(path.absolute())).replace("'", "''") + "'"


def gather(
    source: str,
    query: str,
    labels: Sequence[Sequence[int]],
    numbers: Sequence[int],
    *,
    find_integers: bool,
) -> dict[int, Any]:
    """The result of a query that selects the groups of ``labels`` as text, then ``numbers``.

    Text comes as ``Coded`` columns, which share their values within a group. With
    ``find_integers``, a column of nothing but plainly written integers comes as those.
    """
    groups = [_core.tables.Interner() for _ in labels]
    interners: dict[int, Any] = {c: groups[i] for i, group in enumerate(labels) for c in group}
    interners |= dict.fromkeys(numbers)
    with connect(source) as connection, Progress(None, "rows") as watch:
        stream = connection.sql(query).__arrow_c_stream__()
        found = _core.tables.gather(stream, [*interners.values()], find_integers, MAX_ROWS, watch)
        del stream
    if watch.error is not None:
        raise watch.error
    values = {group: group.strings() for group in groups}
    return {
        column: Coded(values[interner], cells) if is_coded else cells
        for (column, interner), (cells, is_coded) in zip(interners.items(), found, strict=True)
    }
