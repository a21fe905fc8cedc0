"""Solving, evaluating and simulating, and their results."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import rlfast as rl
from bench.surface.case import Call, Case, Size, each, member, members
from bench.surface.inputs import GAMMA, cave, kept, named_roads, roads, trips
from bench.surface.models import ACTIONS, FEW_STATES, ROWS, STATES
from rlfast import reference

SOLVED_STATES = Size("states", 12, 5000)
PLAIN_STATES = Size("states", 3, 10)
EPISODES = Size("episodes", 3, 10_000)


@kept
def solution(n: int) -> rl.Solution:
    return rl.solve(named_roads(n), gamma=GAMMA)


@kept
def evaluation(n: int) -> rl.Evaluation:
    return rl.evaluate(named_roads(n), "uniform", gamma=GAMMA)


@kept
def iterates(n: int) -> rl.planning.Iterates:
    return rl.iterate(named_roads(n), 20, gamma=GAMMA)


@kept
def recorded(n: int) -> rl.planning.Episodes:
    return rl.simulate(named_roads(500), "uniform", episodes=n, record=True, seed=0)


def on(
    make: Callable[[int], Any], verb: Callable[..., Any], *arguments: Any, **options: Any
) -> Any:
    """The case of a verb on the problem that `make` gives for a size."""
    return lambda n: partial(verb, make(n), *arguments, **options)


def for_every_state(kind: str, make: Callable[[int], Any], methods: str) -> list[Case]:
    """Methods that take a state's label, called on all of a result's states."""

    def prepare(method: str, n: int) -> Call:
        result = make(n)
        return each(getattr(result, method), result.states)

    return [
        Case(f"{kind}.{method}: every state", FEW_STATES, partial(prepare, method))
        for method in methods.split()
    ]


def sweep_a_ring(horizon: int) -> Call:
    """A periodic model, on which the number of sweeps follows 1 / (1 - γ)."""
    state = np.arange(2000)
    ring = rl.MDP.from_outcomes(state, np.zeros_like(state), np.roll(state, 1), 1, state == 0)
    options = {"tol": horizon * 1e-6, "method": "value_iteration", "max_iterations": 100 * horizon}
    return partial(rl.solve, ring, gamma=1 - 1 / horizon, **options)


def evaluate_a_mapping(n: int) -> Call:
    mdp = named_roads(n)
    return partial(rl.evaluate, mdp, dict.fromkeys(mdp.states, 0), gamma=GAMMA)


def simulate_long_episodes(n: int) -> Call:
    return partial(rl.simulate, rl.envs.river_swim(40), "uniform", episodes=4, time_limit=n, seed=0)


CASES = [
    Case("solve", SOLVED_STATES, on(roads, rl.solve, gamma=GAMMA)),
    *(
        Case(f"solve: {method}", FEW_STATES, on(roads, rl.solve, gamma=GAMMA, method=method))
        for method in (
            "value_iteration",
            "gauss_seidel",
            "policy_iteration",
            "modified_policy_iteration",
        )
    ),
    Case("solve: no discount", FEW_STATES, on(roads, rl.solve, gamma=1)),
    Case("solve: horizon 50", SOLVED_STATES, on(roads, rl.solve, horizon=50)),
    Case("solve: a grid", SOLVED_STATES, on(cave, rl.solve, gamma=0.995)),
    Case("solve: a grid, no discount", SOLVED_STATES, on(cave, rl.solve, gamma=1)),
    Case(
        "solve: average",
        FEW_STATES,
        on(lambda n: rl.envs.forest(ages=n, fire=0.02), rl.solve, average=True),
    ),
    Case("solve: 100 states", ACTIONS, on(partial(roads, 100, "integers"), rl.solve, gamma=GAMMA)),
    Case("solve: a log", ROWS, on(trips, rl.solve, gamma=GAMMA)),
    Case("solve: a ring, by sweeps", Size("steps of horizon", 2, 100, 10**8), sweep_a_ring),
    Case("evaluate", SOLVED_STATES, on(roads, rl.evaluate, "uniform", gamma=GAMMA)),
    Case("evaluate: a mapping", SOLVED_STATES, evaluate_a_mapping),
    Case("evaluate: no discount", FEW_STATES, on(roads, rl.evaluate, "uniform", gamma=1)),
    Case("evaluate: horizon 50", SOLVED_STATES, on(roads, rl.evaluate, "uniform", horizon=50)),
    Case("evaluate: a grid", SOLVED_STATES, on(cave, rl.evaluate, "uniform", gamma=0.995)),
    Case(
        "evaluate: average",
        FEW_STATES,
        on(lambda n: rl.envs.forest(ages=n, fire=0.02), rl.evaluate, "uniform", average=True),
    ),
    Case("bellman", STATES, lambda n: partial(rl.bellman, roads(n), np.ones(n), gamma=GAMMA)),
    Case("iterate: 20 sweeps", STATES, on(roads, rl.iterate, 20, gamma=GAMMA)),
    Case(
        "simulate",
        EPISODES,
        lambda n: partial(rl.simulate, roads(500), "uniform", episodes=n, seed=0),
    ),
    Case(
        "simulate: recorded",
        EPISODES,
        lambda n: partial(rl.simulate, roads(500), "uniform", episodes=n, record=True, seed=0),
    ),
    Case("simulate: 10 episodes", STATES, on(roads, rl.simulate, "uniform", episodes=10, seed=0)),
    Case("simulate: 4 long episodes", Size("steps", 5, 100_000, 10**14), simulate_long_episodes),
    *members("Solution", STATES, solution, "q optimal_actions to_frame"),
    *for_every_state("Solution", solution, "value action best_actions"),
    member("Solution.at", FEW_STATES, kept(lambda n: rl.solve(roads(n), horizon=20)), 3),
    *members("Evaluation", STATES, evaluation, "q to_frame"),
    *for_every_state("Evaluation", evaluation, "value action"),
    member(
        "Evaluation.at", FEW_STATES, kept(lambda n: rl.evaluate(roads(n), "uniform", horizon=20)), 3
    ),
    *members("Iterates", STATES, iterates, "changes to_frame"),
    *for_every_state("Iterates", iterates, "value action"),
    *members("Episodes", Size("episodes", 3, 2000), recorded, "transitions to_frame"),
    Case("reference.solve", PLAIN_STATES, on(roads, reference.solve, gamma=0.5)),
    Case("reference.evaluate", PLAIN_STATES, on(roads, reference.evaluate, "uniform", gamma=0.5)),
    Case(
        "reference.bellman",
        Size("states", 12, 200),
        lambda n: partial(reference.bellman, roads(n), np.ones(n), gamma=GAMMA),
    ),
    Case(
        "reference.simulate",
        Size("episodes", 3, 50),
        lambda n: partial(reference.simulate, roads(50), "uniform", episodes=n, seed=0),
    ),
]
