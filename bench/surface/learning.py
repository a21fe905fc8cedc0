"""Learners, single runs and sweeps on models, and their results."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import rlfast as rl
from bench.surface.case import Call, Case, Size, fixed, member, members
from bench.surface.inputs import GAMMA, cave, kept, named_roads, new_folder, roads, trips
from bench.surface.models import ACTIONS, ROWS, STATES
from bench.surface.planning import for_every_state, on
from rlfast import reference

STEPS = Size("steps", 100, 500_000, 10**13)
DEAR_STEPS = Size("steps", 100, 50_000, 10**13)
RUNS = Size("runs", 2, 100)
LEARNERS = Size("learners", 2, 100)
PAIRS = Size("pairs", 20, 10_000)

Q_LEARNING = rl.QLearning(gamma=GAMMA)
REINFORCE = rl.Reinforce(gamma=GAMMA)
CONTROL = [rl.QLearning, rl.Sarsa, rl.ExpectedSarsa, rl.DoubleQLearning, rl.MonteCarlo, rl.DynaQ]
SETTINGS = [
    (rl.EpsilonGreedy, {"epsilon": 0.2}),
    (rl.Softmax, {"temperature": 0.5}),
    (rl.CountBonus, {"scale": 2}),
    (rl.Linear, {"start": 1, "end": 0.1, "steps": 1000}),
    (rl.Exponential, {"start": 1, "end": 0.1, "episodes": 50}),
    (rl.PerVisit, {"omega": 0.7}),
    (rl.Uniform, {"low": -1, "high": 1}),
    (rl.TD, {"gamma": GAMMA, "policy": "uniform"}),
    *((kind, {"gamma": GAMMA}) for kind in [*CONTROL, rl.Reinforce]),
]
CHEAP_LEARNERS = {
    "QLearning": Q_LEARNING,
    "Sarsa, n=5": rl.Sarsa(gamma=GAMMA, n=5),
    "ExpectedSarsa": rl.ExpectedSarsa(gamma=GAMMA),
    "DoubleQLearning": rl.DoubleQLearning(gamma=GAMMA),
    "MonteCarlo": rl.MonteCarlo(gamma=GAMMA),
    "TD": rl.TD(gamma=GAMMA, policy="uniform"),
}
DEAR_LEARNERS = {
    "Sarsa, lam=0.8": rl.Sarsa(gamma=GAMMA, lam=0.8),
    "Softmax": rl.QLearning(gamma=GAMMA, exploration=rl.Softmax(0.5)),
    "CountBonus": rl.QLearning(gamma=GAMMA, exploration=rl.CountBonus(2)),
    "DynaQ": rl.DynaQ(gamma=GAMMA),
    "DynaQ, prioritized": rl.DynaQ(gamma=GAMMA, prioritized=True),
    "Reinforce": REINFORCE,
}


def for_steps(verb: Callable[..., Any], make: Call, learner: Any, **options: Any) -> Any:
    """The case of `train` or `sweep` with a size in steps, on the problem that `make` gives."""
    return lambda n: partial(verb, make(), learner, steps=n, seed=0, **options)


def town() -> rl.MDP:
    return roads(700)


def alphas(n: int) -> list[Any]:
    return rl.grid(rl.Sarsa, gamma=GAMMA, alpha=np.linspace(0.05, 0.5, n))


@kept
def run(n: int) -> rl.Run:
    return rl.train(named_roads(n), Q_LEARNING, steps=20 * n, seed=0, track=5 * n)


@kept
def policy_run(n: int) -> rl.PolicyRun:
    return rl.train(named_roads(n), REINFORCE, steps=5 * n, seed=0)


@kept
def study(runs: int) -> rl.Sweep:
    return rl.sweep(roads(12), alphas(4), runs=runs, episodes=300, seed=0)


def sweep_to_a_folder(n: int) -> Call:
    options = {"runs": n, "steps": 2000, "seed": 0, "checkpoint": new_folder()}
    return partial(rl.sweep, town(), alphas(4), **options)


def imitate(verb: Callable[..., Any], pairs: int, epochs: int) -> Call:
    mdp = named_roads(700)
    states = mdp.states.take(np.arange(pairs) % 700)
    return partial(verb, mdp, REINFORCE, states, [0] * pairs, epochs=epochs, seed=0)


CASES = [
    *(fixed(kind.__name__, kind, **fields) for kind, fields in SETTINGS),
    fixed("learners.Learner", rl.learners.Learner, gamma=GAMMA),
    *(fixed(f"{kind.__name__}.behaviour", kind(gamma=GAMMA).behaviour) for kind in CONTROL),
    fixed("Learner.behaviour", CHEAP_LEARNERS["TD"].behaviour),
    fixed("Learner.step_size", Q_LEARNING.step_size, is_deterministic=False),
    fixed("Linear.tick", rl.Linear(1, 0.1, steps=1000).tick),
    fixed("Exponential.tick", rl.Exponential(1, 0.1, steps=1000).tick),
    fixed("simd_level", rl.simd_level),
    Case("grid", LEARNERS, lambda n: partial(alphas, n)),
    *(
        Case(f"train: {name}", size, for_steps(rl.train, town, learner))
        for size, learners in [(STEPS, CHEAP_LEARNERS), (DEAR_STEPS, DEAR_LEARNERS)]
        for name, learner in learners.items()
    ),
    Case(
        "train: transitions", STEPS, for_steps(rl.train, town, Q_LEARNING, sampling="transitions")
    ),
    Case("train: tracked", STEPS, for_steps(rl.train, town, Q_LEARNING, track=5000)),
    Case(
        "train: a grid",
        Size("episodes", 2, 2000, 10**12),
        lambda n: partial(rl.train, cave(300), Q_LEARNING, episodes=n, seed=0),
    ),
    Case("train: 1,000 steps", STATES, on(roads, rl.train, Q_LEARNING, steps=1000, seed=0)),
    Case("train: 100 episodes", STATES, on(roads, rl.train, Q_LEARNING, episodes=100, seed=0)),
    Case(
        "train: 20,000 steps",
        ACTIONS,
        on(partial(roads, 100, "integers"), rl.train, Q_LEARNING, steps=20_000, seed=0),
    ),
    Case("train: 1,000 steps of a log", ROWS, on(trips, rl.train, Q_LEARNING, steps=1000, seed=0)),
    Case("Run.resume", STEPS, lambda n: partial(run(700).resume, steps=n)),
    member("Run.resume: 1,000 steps", STATES, run, steps=1000),
    *members("Run", STATES, run, "states v policy to_frame"),
    *for_every_state("Run", run, "value action"),
    *members("PolicyRun", STATES, policy_run, "states v policy stochastic_policy weights to_frame"),
    *for_every_state("PolicyRun", policy_run, "value action probabilities"),
    Case("imitate: 10 epochs", PAIRS, partial(imitate, rl.imitate, epochs=10)),
    Case("imitate: 500 pairs", Size("epochs", 1, 200, 10**9), partial(imitate, rl.imitate, 500)),
    *(
        Case(
            f"sweep: 32 runs, {name}",
            Size("steps", 10, usual, 10**13),
            for_steps(rl.sweep, town, learners[name], runs=32),
        )
        for name, learners, usual in [
            ("QLearning", CHEAP_LEARNERS, 100_000),
            ("Sarsa, n=5", CHEAP_LEARNERS, 20_000),
            ("Reinforce", DEAR_LEARNERS, 5000),
        ]
    ),
    Case(
        "sweep: 200 episodes",
        RUNS,
        lambda n: partial(rl.sweep, town(), Q_LEARNING, runs=n, episodes=200, seed=0),
    ),
    Case(
        "sweep: 4 runs of 2,000 steps",
        LEARNERS,
        lambda n: partial(rl.sweep, town(), alphas(n), runs=4, steps=2000, seed=0),
    ),
    Case(
        "sweep: 16 runs of 1,000 steps, keep_q",
        Size("states", 12, 5000),
        on(roads, rl.sweep, Q_LEARNING, runs=16, steps=1000, keep_q=True, seed=0),
    ),
    Case(
        "sweep: greedy_value in 5 bins",
        Size("runs", 2, 10),
        lambda n: partial(
            rl.sweep, roads(100), Q_LEARNING, runs=n, steps=2000, bins=5, greedy_value=True, seed=0
        ),
    ),
    Case("sweep: checkpoint", RUNS, sweep_to_a_folder, changes_input=True),
    *members("Sweep", RUNS, study, "best mean scores to_frame"),
    member("Sweep.rerun", RUNS, study, 1, 1),
    Case(
        "reference.train",
        Size("steps", 20, 1000, 10**13),
        for_steps(reference.train, partial(roads, 50), Q_LEARNING),
    ),
    Case(
        "reference.imitate", Size("pairs", 20, 200), partial(imitate, reference.imitate, epochs=1)
    ),
]
