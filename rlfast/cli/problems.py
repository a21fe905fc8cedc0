"""What ``solve`` and ``train`` share: their problem, and the table of their result."""

import argparse
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from rlfast._archive import load
from rlfast.cli.output import report
from rlfast.envs import gridworld
from rlfast.files.readers import read_model_or_log
from rlfast.files.roles import USUAL_NAMES
from rlfast.mdp import MDP, Labels, Log
from rlfast.planning import ConvergenceError

_GYMNASIUM_ID = re.compile(r"[\w:./-]+-v\d+")
# A keyword that an error advises, as in average=True, horizon=, state=... or decimal=",".
_KEYWORD = re.compile(
    rf"(?<![^ ])(average|horizon|gamma|method|steps|episodes|decimal|{'|'.join(USUAL_NAMES)})="
    r'(?:True|\.\.\.|("[.,]"|"auto")|(?=[ ,;]|$))'
)
_CALLS = {
    "rlfast.discretise(env, bins, low=..., high=...)": "--bins, --low and --high",
    "mdp.with_time_limit(...)": "--time-limit",
    "pass the environment itself to train to learn it live": "rlfast train can learn it live",
}
_PARTIAL = re.compile(r"[.;] [\w ]*this error's \.partial.*")  # which a shell cannot reach


def add_problem_arguments(parser: argparse.ArgumentParser) -> None:
    """The options that ``read_problem`` reads."""
    parser.add_argument(
        "source",
        metavar="FILE_OR_GYM_ID",
        help="a CSV, TSV or Parquet table, gzipped or not; a saved .rlfast model or log; or a "
        "Gymnasium id such as Taxi-v4",
    )
    group = parser.add_argument_group(
        "problem", "A table with a probability column is a model; one without is a log of steps."
    )
    group.add_argument("--log", action="store_true", help="read the table as a log in any case")
    group.add_argument("--grid", action="store_true", help="the file is a grid world's map")
    group.add_argument("--start", metavar="STATE", help="the state in which episodes begin")
    group.add_argument("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark")
    group.add_argument(
        "--terminal",
        action="append",
        metavar="STATE",
        help="a state of a log in which episodes end; may be repeated",
    )
    group.add_argument(
        "--dead-end-value",
        type=float,
        metavar="V",
        help="the value of a state of a log that was never acted in (default: a lower bound)",
    )
    group = parser.add_argument_group("columns", "Needed only for names that are not usual ones.")
    for role in USUAL_NAMES:
        group.add_argument(f"--{role.replace('_', '-')}", metavar="COLUMN")


@contextmanager
def advising_options() -> Iterator[None]:
    """Reword the errors that advise Python's keywords, so that they name the options."""

    def option(keyword: re.Match[str]) -> str:
        return f"--{keyword[1].replace('_', '-')} {keyword[2] or ''}".rstrip()

    try:
        yield
    except (ValueError, ConvergenceError) as error:
        advice = _KEYWORD.sub(option, _PARTIAL.sub("", str(error)))
        for call, options in _CALLS.items():
            advice = advice.replace(call, options)
        raise ValueError(advice) from None


def is_gymnasium_id(source: str) -> bool:
    """Whether a source names an environment rather than a file."""
    return bool(_GYMNASIUM_ID.fullmatch(source)) and not Path(source).exists()


def read_problem(arguments: argparse.Namespace) -> MDP | Log:
    """The model or the log that the arguments name."""
    source = arguments.source
    names = {role: getattr(arguments, role) for role in USUAL_NAMES}
    if is_gymnasium_id(source):
        problem: MDP | Log = MDP.from_gymnasium(source)
    elif arguments.grid:
        problem = gridworld(Path(source).read_text(encoding="utf-8-sig"))
    elif source.lower().endswith(".rlfast"):
        problem = load(source)
        if not isinstance(problem, MDP | Log):
            raise ValueError(f"{source} holds a {type(problem).__name__}, not a model or a log")
    else:
        if arguments.log:
            del names["probability"], names["reward_std"]
        problem = read_model_or_log(source, names, arguments.decimal)
    if isinstance(problem, MDP) and (arguments.terminal or arguments.dead_end_value is not None):
        raise ValueError(f"--terminal and --dead-end-value are for a log, but {source} is a model")
    if isinstance(problem, Log) and arguments.terminal:
        return problem.with_terminal([_label(problem.states, s) for s in arguments.terminal])
    return problem


def model_of(problem: MDP | Log, arguments: argparse.Namespace, *, minimize: bool = False) -> MDP:
    """A log's model or the model itself, with the start that the arguments give."""
    if isinstance(problem, Log):
        problem = problem.to_mdp(
            gamma=arguments.gamma, dead_end_value=arguments.dead_end_value, minimize=minimize
        )
    if arguments.start is None:
        return problem
    return problem.with_start(_label(problem.states, arguments.start))


def report_policy(
    arguments: argparse.Namespace, problem: Any, result: Any, first: Any, facts: dict[str, Any]
) -> None:
    """Report ``result``, with a row for each state of ``first``, its first step."""
    values, lines = first.v.tolist(), [result]
    if isinstance(problem, Log):
        summary = problem.summary()
        for state in summary.dead_ends:
            values[problem.states.index(state)] = None
        lines, facts = [summary, result], facts | {"log": asdict(summary)}
    labels = dict(enumerate(first.actions))
    actions = list(map(labels.get, first.policy.tolist()))
    columns = {"state": list(first.states), "value": values, "action": actions}
    report(arguments, result, lines, facts, columns)


def _label(states: Labels, text: str) -> Any:
    """The state that prints as ``text``, give or take spaces and a tuple's brackets.

    If there is none it is the text, to be refused.
    """
    bare = text.replace(" ", "")
    if text in states:
        return text
    for state in states:
        shown = str(state).replace(" ", "")
        if shown == bare or (isinstance(state, tuple) and shown == f"({bare})"):
            return state
    return text
