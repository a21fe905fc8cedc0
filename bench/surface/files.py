"""Reading tables, saving and loading. Files are read from the page cache."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd

import rlfast as rl
from bench.surface import compose, go, learning, planning, search, simulators
from bench.surface.case import FIXED, Call, Case, Size
from bench.surface.inputs import cave, named_roads, new_folder, road_columns, trip_columns, trips
from bench.surface.models import ACTIONS, FEW_STATES, ROWS, STATES

# Each kind that has `save`: what its size counts, and how to make one.
SAVED: dict[str, tuple[Size, Callable[[int], Any]]] = {
    "MDP": (STATES, named_roads),
    "Labels": (STATES, lambda n: cave(n).states),
    "Log": (ROWS, trips),
    "Solution": (STATES, planning.solution),
    "Evaluation": (STATES, planning.evaluation),
    "Run": (STATES, learning.run),
    "PolicyRun": (STATES, learning.policy_run),
    "Sweep": (learning.RUNS, learning.study),
    "Agent": (FEW_STATES, simulators.agent),
    "Simulation": (simulators.CELLS, simulators.binned_pole),
    "SearchResult": (ACTIONS, search.searched),
    "Found": (FIXED, compose.found),
    "DecisionList": (FIXED, compose.decisions),
    "Program": (compose.STEPS, compose.program),
    "Library": (FIXED, lambda _: rl.compose.default_library()),
    "Function": (FIXED, lambda _: compose.softsign()),
    "Model": (FIXED, go.new_model),
    "Patterns": (FIXED, lambda _: rl.go.load_model().patterns),
    "Learner": (FIXED, lambda _: learning.Q_LEARNING),
    **{
        kind.__name__: (FIXED, lambda _, kind=kind, fields=fields: kind(**fields))
        for kind, fields in learning.SETTINGS
        if not issubclass(kind, rl.learners.Learner)
    },
}
FORMATS = [("csv", "integers"), ("csv", "text"), ("csv.gz", "text"), ("parquet", "text")]


def written(columns: Any, suffix: str) -> Path:
    """A table in the format that a suffix names."""
    path = new_folder() / f"table.{suffix}"
    with duckdb.connect() as database:
        database.register("columns", pd.DataFrame(columns))
        database.execute(f"COPY columns TO '{path}'")
    return path


@cache
def model_table(n: int, suffix: str = "csv", labels: str = "text") -> Path:
    return written(road_columns(n, labels), suffix)


@cache
def log_table(n: int, suffix: str = "csv", labels: str = "text") -> Path:
    return written(trip_columns(n, labels), suffix)


def read(reader: Callable[..., Any], table: Callable[..., Path], form: tuple, n: int) -> Call:
    return partial(reader, table(n, *form))


def save(make: Callable[[int], Any], n: int) -> Call:
    return partial(make(n).save, new_folder() / "saved.rlfast")


@cache
def saved(make: Callable[[int], Any], n: int) -> Path:
    make(n).save(path := new_folder() / "saved.rlfast")
    return path


def load(make: Callable[[int], Any], n: int) -> Call:
    return partial(rl.load, saved(make, n))


CASES = [
    *(
        Case(f"{reader.__name__}: {', '.join(form)}", size, partial(read, reader, table, form))
        for reader, table, size in [
            (rl.read_mdp, model_table, STATES),
            (rl.read_log, log_table, ROWS),
        ]
        for form in FORMATS
    ),
    *(
        case
        for kind, (size, make) in SAVED.items()
        for case in [
            Case(f"{kind}.save", size, partial(save, make)),
            Case(f"load: {kind}", size, partial(load, make)),
        ]
    ),
]
