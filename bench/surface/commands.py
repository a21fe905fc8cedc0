"""The command line. Each call is a new process, so it includes starting Python."""

import shlex
import subprocess
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from bench.surface import files, go
from bench.surface.case import FIXED, Case, Size
from bench.surface.compose import COLUMNS
from bench.surface.inputs import GAMMA, cave_map, measurements, named_roads, new_folder
from bench.surface.models import ROWS, STATES

# What the `rlfast` script does, and then the process's own account of its memory.
_SCRIPT = """
import sys
from rlfast.cli import main
try:
    sys.exit(main())
finally:
    print(open("/proc/self/status").read(), file=sys.stderr)
"""


class Command(NamedTuple):
    """A call that runs `rlfast`, and gives the finished process."""

    words: list[str]
    typed: str

    def __call__(self) -> subprocess.CompletedProcess:
        argv = [sys.executable, "-c", _SCRIPT, *self.words]
        return subprocess.run(argv, input=self.typed, capture_output=True, text=True, check=True)


def command(name: str, size: Size, arguments: Callable[[int], list], typed: str = "") -> Case:
    """The command that `name` names, with further arguments that depend on the size."""
    words = name.partition(":")[0].split()
    return Case(
        f"rlfast {name}",
        size,
        lambda n: Command([*words, *map(str, arguments(n))], typed),
        changes_input=True,
        is_slow=True,
    )


def options(**values: object) -> list[str]:
    return [f"--{name.replace('_', '-')}={value}" for name, value in values.items()]


def output(suffix: str) -> list:
    return ["-o", new_folder() / f"output.{suffix}"]


def map_file(n: int) -> Path:
    (path := new_folder() / "map.txt").write_text(cave_map(n))
    return path


@cache
def examples(n: int) -> Path:
    X, y = measurements(n)
    return files.written(dict(zip(COLUMNS, X.T, strict=True), speed=y), "csv")


DISCOUNT = options(gamma=GAMMA)
SEEDED = options(gamma=GAMMA, seed=0)
GTP = shlex.join([sys.executable, "-m", "rlfast", "go", "gtp", *options(simulations=10, seed=0)])

CASES = [
    command("--version", FIXED, lambda _: []),
    command("demo", Size("episodes", 10, 100_000, 10**12), lambda n: options(episodes=n)),
    command("solve: csv", STATES, lambda n: [files.model_table(n), *DISCOUNT]),
    command("solve: csv to JSON", STATES, lambda n: [files.model_table(n), *DISCOUNT, "--json"]),
    command(
        "solve: saved to csv",
        STATES,
        lambda n: [files.saved(named_roads, n), *DISCOUNT, *output("csv")],
    ),
    command("solve: a log", ROWS, lambda n: [files.log_table(n), *DISCOUNT]),
    command(
        "solve: a map to png", STATES, lambda n: [map_file(n), "--grid", *DISCOUNT, *output("png")]
    ),
    command("solve: Taxi", FIXED, lambda _: ["Taxi-v4", *DISCOUNT]),
    command(
        "train: csv",
        Size("steps", 100, 2_000_000, 10**13),
        lambda n: [files.model_table(700), *SEEDED, *options(steps=n)],
    ),
    command(
        "train: live",
        Size("steps", 100, 3000, 10**13),
        lambda n: ["MountainCar-v0", *SEEDED, *options(steps=n, bins=20)],
    ),
    command(
        "compose: for 0.1 s",
        Size("rows", 30, 20_000),
        lambda n: [examples(n), *options(target="speed", time_limit=0.1, seed=0)],
    ),
    command("go play", FIXED, lambda _: options(simulations=100), "E5\nquit\n"),
    command("go gtp", Size("simulations", 4, 200), lambda n: options(simulations=n), "genmove b\n"),
    command("go check", go.GAMES, lambda n: [go.records(n)]),
    command("go match: one game", FIXED, lambda _: [GTP, GTP, *options(games=1, size=5)]),
    command(
        "go records: two games",
        FIXED,
        lambda _: [new_folder(), *options(games=2, size=7, engine="rlfast", simulations=50)],
    ),
    command(
        "go imitate: one update",
        FIXED,
        lambda _: [new_folder(), go.records(12), *options(steps=1, **go.NETWORK)],
    ),
    command(
        "go reinforce: one update",
        FIXED,
        lambda _: [go.folder_for("reinforce"), *options(steps=1, batch=8, test_games=8)],
    ),
    command(
        "go value: one update",
        FIXED,
        lambda _: [go.folder_for("fit_value"), *options(steps=1, games=64)],
    ),
    command(
        "go assemble: one game",
        FIXED,
        lambda _: [go.folder_for("assemble"), *options(test_games=1, simulations=8)],
    ),
    command(
        "go train: effort 0.0001",
        FIXED,
        lambda _: [
            new_folder(),
            *options(records=go.records(12), effort=1e-4, jobs=1, **go.NETWORK),
        ],
    ),
]
