"""Timing, and tables in the form that the docs show."""

import math
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple


class Timed[Result](NamedTuple):
    seconds: float
    result: Result


def best_time[Result](call: Callable[[], Result], repeats: int = 3) -> Timed[Result]:
    """The shortest wall time of some calls, and what the last one returned."""
    best = math.inf
    for _ in range(repeats):
        began = time.perf_counter()
        result = call()
        best = min(best, time.perf_counter() - began)
    return Timed(best, result)


def least_times(*calls: Callable[[], object], repeats: int = 3) -> list[float]:
    """The shortest time of each call. They take turns, so that drift affects all alike."""
    rounds = [[best_time(call, 1).seconds for call in calls] for _ in range(repeats)]
    return [min(times) for times in zip(*rounds, strict=True)]


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, each row as it arrives. Floats get three significant digits."""
    print(table_head(title, header))
    for row in rows:
        print(table_row(row), flush=True)


def table_head(title: str, header: Sequence[str]) -> str:
    return f"\n### {title}\n\n{table_row(header)}\n|---{'|---:' * (len(header) - 1)}|"


def table_row(cells: Sequence[object]) -> str:
    return f"| {' | '.join(map(_cell, cells))} |"


def run_sections(*sections: Callable[[], None]) -> None:
    """Run the sections that the command line names, or else all of them."""
    by_name = {section.__name__: section for section in sections}
    for name in sys.argv[1:] or by_name:
        if name not in by_name:
            sys.exit(f"there is no section {name!r}; choose from {', '.join(by_name)}")
        by_name[name]()


def ratio(value: float) -> str:
    """A ratio of speeds, such as 2.4x."""
    return f"{value:.2f}x" if value < 3 else f"{value:,.1f}x"


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return f"{value:,}" if isinstance(value, int) else str(value)
