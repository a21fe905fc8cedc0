"""Learn a policy from a model, by replaying a log, or in a Gymnasium environment.

examples:
  rlfast train Taxi-v4 --gamma 0.99 --episodes 50000
  rlfast train steps.csv --gamma 0.95 -o policy.csv
  rlfast train Blackjack-v1 --gamma 1 --learner monte-carlo --episodes 100000 -o run.rlfast
"""

import argparse
from dataclasses import fields
from typing import Any

from rlfast import learners
from rlfast._pairing import SAMPLINGS
from rlfast.cli.output import add_output_arguments, check_outputs
from rlfast.cli.problems import (
    add_problem_arguments,
    advising_options,
    is_gymnasium_id,
    model_of,
    read_problem,
    report_policy,
)
from rlfast.learning import train
from rlfast.mdp import MDP, Log
from rlfast.mdp.toy_text import NoModelError
from rlfast.simulators import discretise

_LEARNERS: dict[str, type[learners.Learner]] = {
    "q-learning": learners.QLearning,
    "sarsa": learners.Sarsa,
    "expected-sarsa": learners.ExpectedSarsa,
    "double-q": learners.DoubleQLearning,
    "monte-carlo": learners.MonteCarlo,
    "dyna-q": learners.DynaQ,
}
_FIELDS = "alpha", "epsilon", "n", "lam", "q0"
_STEPS_PER_PAIR, _LEAST_STEPS, _LIVE_STEPS = 2_000, 10_000_000, 100_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("learner")
    group.add_argument("--gamma", type=float, required=True, help="the discount, from 0 to 1")
    group.add_argument(
        "--learner",
        choices=_LEARNERS,
        default="q-learning",
        metavar="NAME",
        help="one of %(choices)s (default: %(default)s)",
    )
    group.add_argument("--alpha", type=float, help="the step size (default: one that converges)")
    group.add_argument("--epsilon", type=float, help="the chance of a random action")
    group.add_argument("--n", type=int, help="the steps in a backup")
    group.add_argument("--lam", type=float, help="lambda, for eligibility traces")
    group.add_argument("--q0", type=float, help="the first value of every action")

    group = parser.add_argument_group("run")
    budget = group.add_mutually_exclusive_group()
    budget.add_argument("--episodes", type=int, help="the budget in episodes")
    budget.add_argument(
        "--steps",
        type=int,
        help=f"the budget in steps (default: {_STEPS_PER_PAIR:,} for each legal pair and at least "
        f"{_LEAST_STEPS:,}; {_LIVE_STEPS:,} in a live environment)",
    )
    group.add_argument("--seed", type=int, help="default: one is drawn, and printed")
    group.add_argument("--time-limit", type=int, metavar="STEPS", help="cut a model's episodes")
    group.add_argument(
        "--sampling",
        choices=SAMPLINGS,
        help="default: transitions for one-step Q-learning on a file, unless --episodes, --start "
        "or --time-limit is given",
    )

    group = parser.add_argument_group(
        "live environments", "An environment that publishes its model is learnt on that model."
    )
    group.add_argument("--live", action="store_true", help="step the environment in any case")
    group.add_argument("--bins", type=int, nargs="+", help="cut real observations into bins")
    group.add_argument("--low", type=float, nargs="+", help="the bins' lower ends")
    group.add_argument("--high", type=float, nargs="+", help="the bins' upper ends")
    add_output_arguments(parser)
    add_problem_arguments(parser)


@advising_options()
def run(arguments: argparse.Namespace) -> None:
    check_outputs(arguments, arguments.source)
    learner = _learner(arguments)
    source = problem = _source(arguments)
    steps, sampling = _LIVE_STEPS, arguments.sampling or "episodes"
    if isinstance(source, MDP | Log):
        problem = model_of(source, arguments)
        if arguments.time_limit is not None:
            problem = problem.with_time_limit(arguments.time_limit)
        steps = max(_LEAST_STEPS, _STEPS_PER_PAIR * len(problem.dynamics.action))
        sampling = arguments.sampling or _sampling(arguments)
    elif arguments.start is not None or arguments.time_limit is not None:
        raise ValueError("--start and --time-limit are for a model, not for a live environment")
    has_budget = arguments.episodes is not None or arguments.steps is not None
    result = train(
        problem,
        learner,
        episodes=arguments.episodes,
        steps=arguments.steps if has_budget else steps,
        seed=arguments.seed,
        sampling=sampling,
    )
    facts = {name: getattr(result, name) for name in ("seed", "steps", "episodes")}
    report_policy(arguments, source, result, result, {"learner": repr(learner), **facts})


def _learner(arguments: argparse.Namespace) -> learners.Learner:
    kind = _LEARNERS[arguments.learner]
    given = {name: value for name in _FIELDS if (value := getattr(arguments, name)) is not None}
    for name in given.keys() - {field.name for field in fields(kind)}:
        raise ValueError(f"{arguments.learner} takes no --{name}")
    return kind(gamma=arguments.gamma, **given)


def _source(arguments: argparse.Namespace) -> Any:
    ranges = {name: getattr(arguments, name) for name in ("bins", "low", "high")}
    given = {name: v[0] if len(v) == 1 else v for name, v in ranges.items() if v is not None}
    if (given or arguments.live) and not is_gymnasium_id(arguments.source):
        raise ValueError("--live, --bins, --low and --high are for a Gymnasium id")
    if given:
        if "bins" not in given:
            raise ValueError("--low and --high go with --bins")
        return discretise(arguments.source, **given)
    try:
        return arguments.source if arguments.live else read_problem(arguments)
    except NoModelError:
        return arguments.source


def _sampling(arguments: argparse.Namespace) -> str:
    """A table's policy is wanted in every state, and its episodes may never end."""
    wants_episodes = arguments.episodes, arguments.start, arguments.time_limit, arguments.lam
    is_plain = arguments.learner == "q-learning" and arguments.n in (None, 1)
    is_free = all(option is None for option in wants_episodes)
    is_table = not (is_gymnasium_id(arguments.source) or arguments.grid)
    return "transitions" if is_plain and is_free and is_table else "episodes"
