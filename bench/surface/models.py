"""Making models and logs, and asking about them."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import scipy.sparse as sp
from gymnasium.envs.toy_text.frozen_lake import FrozenLakeEnv

import rlfast as rl
from bench.surface.case import Call, Case, Size, each, fixed, member, members
from bench.surface.inputs import (
    GAMMA,
    cave_map,
    named_roads,
    road_columns,
    roads,
    trip_columns,
    trips,
)
from rlfast import envs

STATES = Size("states", 12, 10_000)
FEW_STATES = Size("states", 12, 2000)
ACTIONS = Size("actions", 2, 500)
OUTCOMES = Size("outcomes", 100, 100_000)
ROWS = Size("rows", 60, 50_000)


def from_outcomes(labels: str, n: int) -> Call:
    return partial(rl.MDP.from_outcomes, **road_columns(n, labels))


def from_shuffled_outcomes(n: int) -> Call:
    frame = pd.DataFrame(road_columns(n)).sample(frac=1, random_state=0)
    return partial(rl.MDP.from_outcomes, **frame)


def from_dense(cells: int) -> Call:
    rng, states = np.random.default_rng(0), round((cells / 3) ** 0.5)
    P = rng.dirichlet(np.ones(states), (states, 3))
    return partial(rl.MDP.from_arrays, P, rng.normal(size=(states, 3)))


def from_sparse(n: int) -> Call:
    P = [sp.diags_array([p, 1 - p], offsets=[0, 1], shape=(n, n)).tocsr() for p in (0.2, 0.5, 0.9)]
    return partial(rl.MDP.from_arrays, P, -np.ones(n), layout="ass", terminal=[n - 1])


def from_function(n: int) -> Call:
    def outcomes(state: tuple[int, bool], action: str) -> Iterator[tuple]:
        yield 0.7, ((state[0] + 1) % (n // 2), action == "fast"), -1
        yield 0.3, (state[0] // 2, False), -2

    return partial(rl.MDP.from_function, (0, False), ["slow", "fast"], outcomes)


def from_gymnasium(n: int) -> Call:
    lake = cave_map(n).replace(".", "F").replace("#", "F").replace("X", "H")
    return partial(rl.MDP.from_gymnasium, FrozenLakeEnv(desc=lake.split()))


def with_start(n: int) -> Call:
    mdp = named_roads(n)
    return partial(mdp.with_start, dict.fromkeys(mdp.states, 1 / n))


def outcomes(n: int) -> Call:
    mdp = named_roads(n)
    return each(partial(mdp.outcomes, action=0), mdp.states)


def read_log(labels: str, n: int) -> Call:
    return partial(rl.read_log, pd.DataFrame(trip_columns(n, labels)))


def read_bare_log(n: int) -> Call:
    columns = trip_columns(n)
    return partial(
        rl.read_log, {k: columns[k] for k in ("state", "action", "reward", "next_state")}
    )


def index(labels: str, n: int) -> Call:
    states = roads(n, labels).states
    return each(states.index, states)


CASES = [
    *(
        Case(f"MDP.from_outcomes: {labels}", STATES, partial(from_outcomes, labels))
        for labels in ("integers", "ids", "text", "tuples")
    ),
    Case("MDP.from_outcomes: shuffled", STATES, from_shuffled_outcomes),
    Case(
        "MDP.from_outcomes: 100 states",
        ACTIONS,
        lambda n: partial(rl.MDP.from_outcomes, **road_columns(100, "integers", n)),
    ),
    Case("MDP.from_arrays: dense", OUTCOMES, from_dense),
    Case("MDP.from_arrays: sparse", STATES, from_sparse),
    Case("MDP.from_function", FEW_STATES, from_function),
    Case("MDP.from_gymnasium", FEW_STATES, from_gymnasium),
    Case("MDP", STATES, lambda n: partial(replace, roads(n))),
    *members("MDP", STATES, roads, "is_deterministic legal terminal table_shape"),
    Case("MDP.outcomes: every state", FEW_STATES, outcomes),
    Case("MDP.with_start: a mapping", STATES, with_start),
    member("MDP.with_features: a function", STATES, roads, lambda state: (state % 7, state / 9)),
    member("MDP.with_time_limit", STATES, roads, 50),
    *members("Dynamics", STATES, lambda n: roads(n).dynamics, "outcome_pairs pair_states"),
    Case("mdp.Labels", STATES, lambda n: partial(rl.mdp.Labels, tuple(named_roads(n).states))),
    *(
        Case(f"Labels.index: every state, {labels}", FEW_STATES, partial(index, labels))
        for labels in ("integers", "ids", "text")
    ),
    member("Labels.locate: first use", STATES, lambda n: named_roads(n).states, "state", "town 3"),
    Case("Labels.take", STATES, lambda n: partial(named_roads(n).states.take, np.arange(n))),
    Case(
        "read_mdp: a frame",
        STATES,
        lambda n: partial(rl.read_mdp, pd.DataFrame(road_columns(n, "text"))),
    ),
    *(
        Case(f"read_log: a frame, {labels}", ROWS, partial(read_log, labels))
        for labels in ("integers", "text", "tuples")
    ),
    Case("read_log: ends inferred", ROWS, read_bare_log),
    Case("Log", ROWS, lambda n: partial(replace, trips(n))),
    *members("Log", ROWS, trips, "summary to_frame"),
    member("Log.to_mdp", ROWS, trips, gamma=GAMMA),
    member("Log.with_terminal", ROWS, trips, ["town 1"]),
    Case("envs.gridworld", STATES, lambda n: partial(envs.gridworld, cave_map(n), slip=0.15)),
    Case("envs.garnet", STATES, lambda n: partial(envs.garnet, n, 5, 3)),
    Case("envs.forest", STATES, lambda n: partial(envs.forest, ages=n)),
    Case("envs.random_walk", STATES, lambda n: partial(envs.random_walk, n)),
    Case("envs.river_swim", STATES, lambda n: partial(envs.river_swim, n)),
    Case("envs.maximisation_bias", ACTIONS, lambda n: partial(envs.maximisation_bias, n)),
    Case("envs.gambler", OUTCOMES, lambda n: partial(envs.gambler, goal=round((2 * n) ** 0.5))),
    Case(
        "envs.inventory",
        OUTCOMES,
        lambda n: partial(envs.inventory, capacity=round((3 * n) ** (1 / 3))),
    ),
    fixed("envs.car_rental", envs.car_rental, max_cars=8, max_move=3),
    *(
        fixed(f"envs.{make.__name__}", make)
        for make in (
            envs.blackjack,
            envs.cart_pole,
            envs.causeway,
            envs.cliff_walking,
            envs.dyna_maze,
            envs.short_corridor,
            envs.windy_grid,
        )
    ),
]
