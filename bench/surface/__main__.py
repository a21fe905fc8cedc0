"""Time every public call, and rewrite its row in docs/benchmarks/surface.md."""

import argparse
import gc
import re
from pathlib import Path

import torch

from bench.harness import table_head, table_row
from bench.surface import TOPICS, cases_of
from bench.surface.case import FIXED, Case
from bench.surface.measure import measure

PAGE = Path(__file__).parents[2] / "docs" / "benchmarks" / "surface.md"
HEADER = ["Call", "Small", "Time", "Usual", "Time", "At 10x", "Growth", "Peak MiB", "Ctrl-C"]
UNNOTICED_SECONDS = 0.1


def duration(seconds: float) -> str:
    scale, unit = (
        (1, "s") if seconds >= 0.9995 else (1e3, "ms") if seconds >= 9.995e-4 else (1e6, "µs")
    )
    return f"{seconds * scale:.3g} {unit}"


def label(case: Case) -> str:
    name, colon, variant = case.name.partition(":")
    return f"`{name}`{colon}{variant}"


def row(case: Case) -> str:
    size = case.size
    if case.size == FIXED:
        large = measure(case, 1)
        cells = ["", "", "", duration(large.seconds), "", "", f"{large.peak_bytes / 2**20:,.0f}"]
    else:
        small, usual, large = (measure(case, n) for n in (size.small, size.usual, 10 * size.usual))
        cells = [
            size.small,
            duration(small.seconds),
            f"{size.usual:,} {size.unit}",
            duration(usual.seconds),
            duration(large.seconds),
            f"{large.seconds / usual.seconds:.1f}x",
            f"{usual.peak_bytes / 2**20:,.0f} → {large.peak_bytes / 2**20:,.0f}",
        ]
    wait = large.wait_seconds or 0
    return table_row([label(case), *cells, duration(wait) if wait > UNNOTICED_SECONDS else ""])


def rewritten(page: str, new_rows: dict[str, str]) -> str:
    """The page with its tables in the catalogue's order. A row that is not new stays as it was."""
    introduction, _, tables = page.partition("\n### ")
    rows = {
        line.split(" | ")[0].removeprefix("| "): line for line in tables.splitlines()
    } | new_rows
    lines = [introduction.rstrip()]
    for topic in TOPICS:
        lines.append(table_head(topic, HEADER))
        lines += [rows[label(case)] for case in cases_of(topic) if label(case) in rows]
    return "\n".join(lines) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.surface", description=__doc__)
    parser.add_argument(
        "filters",
        nargs="*",
        metavar="FILTER",
        help=f"a topic ({', '.join(TOPICS)}), or else a regular expression for calls' names",
    )
    filters = parser.parse_args().filters or TOPICS
    patterns = [text for text in filters if text not in TOPICS]
    chosen = [
        case
        for topic in TOPICS
        for case in cases_of(topic)
        if topic in filters or any(re.search(pattern, case.name) for pattern in patterns)
    ]
    if not chosen:
        parser.error("no call matches")
    torch.set_num_threads(1)
    gc.freeze()  # so that no call pays for collecting among the catalogue's own imports

    print(table_head("surface", HEADER))
    rows = {}
    for case in chosen:
        rows[label(case)] = row(case)
        print(rows[label(case)], flush=True)
    PAGE.write_text(rewritten(PAGE.read_text("utf-8"), rows), "utf-8")


if __name__ == "__main__":
    main()
