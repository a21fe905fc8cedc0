"""Find the optimal values and policy of a model, or of the model that a log gives by counting.

examples:
  rlfast solve river.csv --gamma 0.95
  rlfast solve steps.csv.gz --gamma 0.99 -o policy.csv
  rlfast solve FrozenLake-v1 --horizon 100 --json
"""

import argparse

from rlfast.cli.output import add_output_arguments, check_outputs
from rlfast.cli.problems import (
    add_problem_arguments,
    advising_options,
    model_of,
    read_problem,
    report_policy,
)
from rlfast.mdp import Log
from rlfast.planning import solve
from rlfast.planning._automatic import METHODS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("objective", "Give --gamma, --horizon, both, or --average.")
    group.add_argument("--gamma", type=float, help="the discount, from 0 to 1")
    group.add_argument("--horizon", type=int, help="the steps to count; the first is reported")
    group.add_argument("--average", action="store_true", help="optimise the reward per step")
    group.add_argument("--minimize", action="store_true", help="treat the rewards as costs")
    group = parser.add_argument_group("effort")
    group.add_argument("--tol", type=float, help="the largest error allowed (default: 1e-6)")
    group.add_argument(
        "--method", choices=METHODS, default="auto", metavar="METHOD", help="one of %(choices)s"
    )
    group.add_argument("--threads", type=int, help="default: every core")
    add_output_arguments(parser)
    add_problem_arguments(parser)


@advising_options()
def run(arguments: argparse.Namespace) -> None:
    if arguments.gamma is None and arguments.horizon is None and not arguments.average:
        raise ValueError("say what to optimise: --gamma, --horizon or --average")
    check_outputs(arguments, arguments.source)
    problem = read_problem(arguments)
    if arguments.average and isinstance(problem, Log):
        problem._require_known_futures()
    options = "gamma", "horizon", "average", "minimize", "tol", "method", "threads"
    solution = solve(
        model_of(problem, arguments, minimize=arguments.minimize),
        **{name: value for name in options if (value := getattr(arguments, name)) is not None},
    )
    facts = "gamma", "horizon", "start_value", "gain", "error_bound", "iterations", "method"
    found = {name: getattr(solution, name) for name in facts}
    report_policy(arguments, problem, solution, solution.at(0), found)
