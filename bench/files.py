"""Each way in: models from columns and matrices, tables from files and frames, and saved files.

Usage: [BENCH_ROWS=N] python -m bench.files [builds] [reads] [others]
"""

import gzip
import os
import shutil
import subprocess
import sys
import tempfile
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import scipy.sparse as sp

import rlfast as rl
from bench.harness import best_time, print_table, ratio, run_sections

ROWS = int(os.environ.get("BENCH_ROWS", 10_000_000))  # a multiple of 100
REPEATS = 2
ACTIONS, BRANCHING = 4, 5
Columns = dict[str, np.ndarray]
Rows = Iterator[list[object]]


def outcomes(rows: int) -> Columns:
    """A model with random successors, in order of state and action."""
    rng = np.random.default_rng(0)
    pair = np.arange(rows) // BRANCHING
    return {
        "state": pair // ACTIONS,
        "action": pair % ACTIONS,
        "next_state": rng.integers(rows // BRANCHING // ACTIONS, size=rows),
        "probability": rng.dirichlet(np.ones(BRANCHING), rows // BRANCHING).ravel(),
        "reward": rng.normal(size=rows).round(3),
    }


def steps(rows: int) -> Columns:
    """A log of episodes of 100 random steps."""
    rng = np.random.default_rng(0)
    visited = rng.integers(rows // 100, size=rows + 1)
    return {
        "state": visited[:-1],
        "action": rng.integers(ACTIONS, size=rows),
        "reward": rng.normal(size=rows).round(3),
        "next_state": visited[1:],
        "terminated": np.arange(rows) % 100 == 99,
    }


def shuffled(columns: Columns) -> Columns:
    order = np.random.default_rng(1).permutation(len(columns["state"]))
    return {name: column[order] for name, column in columns.items()}


def relabelled(columns: Columns, label: Callable[[int], object], dtype: type) -> Columns:
    labels = np.array([label(s) for s in range(columns["state"].max() + 1)], dtype)
    return columns | {name: labels[columns[name]] for name in ("state", "next_state")}


def as_text(columns: Columns, dtype: type = object) -> Columns:
    return relabelled(columns, "site-{}".format, dtype)


def build_rows(rows: int) -> Rows:
    def row(name: str, build: Callable[[], rl.MDP]) -> list[object]:
        seconds = best_time(build, REPEATS).seconds
        tracemalloc.start()
        build()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return [name, seconds, peak / rows]

    def from_columns(columns: Columns) -> Callable[[], rl.MDP]:
        return partial(rl.MDP.from_outcomes, **columns)

    ordered = outcomes(rows)
    mixed = shuffled(ordered)
    yield row("integers, in order", from_columns(ordered))
    yield row("integers, shuffled", from_columns(mixed))
    yield row("sparse ids, shuffled", from_columns(relabelled(mixed, lambda s: s * 7**11, int)))
    yield row("`str` objects, shuffled", from_columns(as_text(mixed)))
    yield row("NumPy text, shuffled", from_columns(as_text(mixed, str)))
    states = rows // BRANCHING // ACTIONS
    places = np.arange(rows) // BRANCHING, ordered["next_state"]
    P = sp.csr_array((ordered["probability"], places), (states * ACTIONS, states))
    R = np.ones((states, ACTIONS))
    yield row("sparse (S·A, S) matrix", partial(rl.MDP.from_arrays, P, R))
    by_action = [P[action::ACTIONS] for action in range(ACTIONS)]
    yield row("list of sparse matrices", partial(rl.MDP.from_arrays, by_action, R, layout="ass"))


def write(columns: Columns, path: Path) -> Path:
    duckdb.from_df(pd.DataFrame(columns)).query("rows", f"COPY rows TO '{path}'")
    return path


def packed(path: Path) -> Path:
    with path.open("rb") as file, gzip.open(f"{path}.gz", "wb", compresslevel=1) as copy:
        shutil.copyfileobj(file, copy)
    return Path(f"{path}.gz")


def read_rows(rows: int, folder: Path) -> Rows:
    def row(name: str, read: Callable[[Path], object], path: Path) -> list[object]:
        bare = best_time(lambda: duckdb.connect().sql(f"FROM '{path}'").fetchnumpy(), REPEATS)
        seconds = best_time(partial(read, path), REPEATS).seconds
        return [name, seconds, bare.seconds, ratio(seconds / bare.seconds)]

    model, log, path = outcomes(rows), steps(rows), folder / "table.csv"
    yield row("model, CSV", rl.read_mdp, write(model, path))
    yield row("model, CSV, shuffled", rl.read_mdp, write(shuffled(model), path))
    yield row("model, CSV, text labels", rl.read_mdp, write(as_text(model), path))
    yield row("model, Parquet", rl.read_mdp, write(model, folder / "table.parquet"))
    yield row("log, CSV", rl.read_log, write(log, path))
    yield row("log, gzipped CSV", rl.read_log, packed(path))
    yield row("log, CSV, text labels", rl.read_log, write(as_text(log), path))
    yield row("log, Parquet", rl.read_log, write(log, folder / "table.parquet"))


def other_rows(rows: int, folder: Path) -> Rows:
    model, path = outcomes(rows), folder / "model.rlfast"
    mdp, log = rl.read_mdp(model), rl.read_log(steps(rows))
    table, policy = write(model, folder / "model.csv"), folder / "policy.csv"
    command = [sys.executable, "-m", "rlfast", "solve", table, "--gamma=0.9", "-o", policy]
    calls = {
        "`read_mdp`, pandas, integers": partial(rl.read_mdp, pd.DataFrame(model)),
        "`read_mdp`, pandas, text labels": partial(rl.read_mdp, pd.DataFrame(as_text(model))),
        "`log.summary`": log.summary,
        "`log.to_mdp`": log.to_mdp,
        "`train` on the log, a step per row": partial(
            rl.train, log, rl.QLearning(gamma=0.9), steps=rows, progress=False
        ),
        "`rlfast solve model.csv -o policy.csv`": partial(
            subprocess.run, command, check=True, capture_output=True
        ),
        "`mdp.save`": partial(mdp.save, path),
        "`load`": partial(rl.load, path),
    }
    for name, call in calls.items():
        yield [name, best_time(call, REPEATS).seconds]


def builds() -> None:
    header = ["input", "seconds", "NumPy's peak bytes per outcome"]
    print_table(f"Builds, {ROWS:,} rows", header, build_rows(ROWS))


def reads() -> None:
    header = ["file", "rlfast, s", "bare DuckDB, s", "time ratio"]
    with tempfile.TemporaryDirectory() as folder:
        print_table(f"Reads, {ROWS:,} rows", header, read_rows(ROWS, Path(folder)))


def others() -> None:
    with tempfile.TemporaryDirectory() as folder:
        print_table(f"Others, {ROWS:,} rows", ["call", "seconds"], other_rows(ROWS, Path(folder)))


def main() -> None:
    run_sections(builds, reads, others)


if __name__ == "__main__":
    main()
