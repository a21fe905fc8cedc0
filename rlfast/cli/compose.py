"""Find a short formula for one column of a table in terms of the others, and say what it does.

A target of text, or of at most ten different whole numbers, is taken for classes.

examples:
  rlfast compose planets.csv --target period
  rlfast compose iris.csv --target species --time-limit 2 -o regions.png -o iris.rlfast
"""

import argparse
import functools
from types import SimpleNamespace
from typing import Any

import numpy as np

from rlfast import _checks, compose
from rlfast.cli.output import add_output_arguments, check_outputs, report
from rlfast.compose._budget import Budget
from rlfast.compose.searching import DEFAULT_SECONDS
from rlfast.files.examples import Examples, read_examples

_MOST_NUMBERED_CLASSES = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", metavar="FILE", help="a CSV, TSV or Parquet table")
    parser.add_argument("--target", required=True, metavar="COLUMN", help="the column to predict")
    parser.add_argument(
        "--features", nargs="+", metavar="COLUMN", help="the columns to use (default: all others)"
    )
    parser.add_argument("--task", choices=("classify", "regress"), help="default: by the target")
    parser.add_argument("--decimal", choices=(".", ","), help="where the file leaves it in doubt")
    group = parser.add_argument_group("effort")
    group.add_argument(
        "--time-limit", type=float, default=DEFAULT_SECONDS, help="seconds (default: %(default)g)"
    )
    group.add_argument(
        "--max-size", type=float, default=40, help="of a formula (default: %(default)g)"
    )
    group.add_argument("--seed", type=int, help="default: a new one, which is reported")
    group.add_argument("--threads", type=int, help="default: every core")
    add_output_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    check_outputs(arguments, arguments.source)
    examples = _read(arguments)
    seed = _checks.seed(arguments.seed)
    options = {"max_size": arguments.max_size, "seed": seed, "threads": arguments.threads}
    task = arguments.task or ("classify" if _holds_classes(examples.y) else "regress")
    facts = {"task": task, "target": arguments.target, "rows": len(examples.y), "seed": seed}
    (_classify if task == "classify" else _regress)(arguments, examples, options, facts)


def _read(arguments: argparse.Namespace) -> Examples:
    try:
        return read_examples(
            arguments.source, arguments.target, arguments.features, arguments.decimal
        )
    except ValueError as error:
        if arguments.features or "not a finite number" not in str(error):
            raise
        raise ValueError(f"{error}; to leave a column out, list the rest in --features") from None


def _holds_classes(y: Any) -> bool:
    if y.dtype.kind not in "iuf":
        return True
    values = np.unique(y)
    is_few = len(values) <= min(_MOST_NUMBERED_CLASSES, len(y) // 2)
    return is_few and bool((values == values.round()).all())


def _regress(
    arguments: argparse.Namespace,
    examples: Examples,
    options: dict[str, Any],
    facts: dict[str, Any],
) -> None:
    names, X, y = examples
    if y.dtype.kind not in "biuf":
        raise ValueError(f"the column {arguments.target!r} holds text, so it cannot be regressed")
    search = functools.partial(compose.search, X, y, **options)
    found = Budget(arguments.time_limit, None).spend(1, search).with_columns(names)
    best, variance = found.best, float(np.var(y))
    score = 1 - (best.loss or 0) / variance if variance > 0 else 1.0
    lines = f"{arguments.target} = {best}", "", best.explain(), "", _summary("R²", score, facts)
    facts |= {"formula": best.formula, "explanation": best.explain(), "training_r2": score}
    report(arguments, found, lines, facts, _columns(found.front))


def _classify(
    arguments: argparse.Namespace,
    examples: Examples,
    options: dict[str, Any],
    facts: dict[str, Any],
) -> None:
    names, X, y = examples
    model = compose.classify(X, y, time_limit=arguments.time_limit, **options).with_columns(names)
    score = float(np.mean(model.predict(X) == y))
    lines = model.explain(), "", _summary("Accuracy", score, facts)
    facts |= {"formula": model.formula, "explanation": model.explain(), "training_accuracy": score}
    columns = {"class": [model.classes[k] for k in model.order[:-1]], **_columns(model.programs)}
    result = SimpleNamespace(save=model.save, plot=functools.partial(model.plot, X, y))
    report(arguments, result, lines, facts, columns)


def _summary(measure: str, score: float, facts: dict[str, Any]) -> str:
    return f"{measure} {score:.4f} on the {facts['rows']:,} rows fitted; seed {facts['seed']}."


def _columns(programs: tuple[compose.Program, ...]) -> dict[str, list[Any]]:
    return {name: [getattr(p, name) for p in programs] for name in ("size", "loss", "formula")}
