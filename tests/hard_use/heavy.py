"""A case of each kernel whose usual size starts threads and asks the system for memory."""

import io
from functools import partial

import numpy as np
from hard_use.catalogue import Case, Size

import rlfast as rl

THREADED = {"threads": 3, "seed": 0}
ROUGH = {"gamma": 0.3, "tol": 0.01, "threads": 3}


def garnet(states):
    return rl.envs.garnet(states, 4, 4, time_limit=50)


def solve(method, states):
    return partial(rl.solve, garnet(states), method=method, **ROUGH)


def simulate(episodes):
    return partial(rl.simulate, garnet(100), "uniform", episodes=episodes, record=True, **THREADED)


def train(states):
    return partial(rl.train, garnet(states), rl.DynaQ(gamma=0.9), steps=states, seed=0)


def sweep(states):
    options = {"runs": 96, "steps": 5 * states, "keep_q": True}
    return partial(rl.sweep, garnet(states), rl.QLearning(gamma=0.9), **options, **THREADED)


def mcts(simulations):
    return partial(rl.mcts, rl.games.ConnectFour(), simulations=simulations, **THREADED)


def compose(rows):
    X = np.random.default_rng(0).uniform(1, 2, (rows, 3))
    return partial(rl.compose.search, X, X[:, 0] / X[:, 1], episodes=100, **THREADED)


def read_log(rows):
    steps = (f"town {row},{row % 3},{row % 7},town {row + 1},0\n" for row in range(rows))
    text = "state,action,reward,next_state,terminated\n" + "".join(steps)
    return lambda: rl.read_log(io.StringIO(text))


HEAVY = [
    Case(f"heavy {name}", Size("", 5, usual), prepare)
    for name, usual, prepare in [
        ("garnet", 10_000, lambda n: partial(garnet, n)),
        ("solve", 40_000, partial(solve, "auto")),
        ("gauss_seidel", 40_000, partial(solve, "gauss_seidel")),
        ("simulate", 5000, simulate),
        ("train", 10_000, train),
        ("sweep", 2000, sweep),
        ("mcts", 20_000, mcts),
        ("rollouts", 200, lambda n: partial(rl.go.Board().rollouts, n, **THREADED)),
        ("compose", 2000, compose),
        ("read_log", 30_000, read_log),
    ]
]
