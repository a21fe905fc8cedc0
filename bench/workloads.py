"""Models that every contender runs, as plain arrays."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

import rlfast as rl

ALPHA, GAMMA, EPSILON = 0.1, 0.99, 0.1


class Tables(NamedTuple):
    """Outcomes as (state, action, outcome) arrays, padded with probability 0."""

    probability: np.ndarray
    next_state: np.ndarray
    reward: np.ndarray
    terminated: np.ndarray
    starts: np.ndarray  # equally likely
    time_limit: int


def from_mdp(mdp: rl.MDP) -> Tables:
    """The tables of a model whose starts are equally likely. Terminal states loop on themselves."""
    d = mdp.dynamics
    pair = d.outcome_pairs()
    place = d.pair_states()[pair], d.action[pair], np.arange(len(pair)) - d.first_outcome[pair]
    shape = mdp.n_states, mdp.n_actions, np.diff(d.first_outcome).max()
    columns = d.probability, d.next_state, d.reward, d.terminated
    probability, successor, reward, terminated = tables = [
        np.zeros(shape, c.dtype) for c in columns
    ]
    for table, column in zip(tables, columns, strict=True):
        table[place] = column
    ends = np.flatnonzero(mdp.terminal)
    probability[ends, :, 0], successor[ends], terminated[ends] = 1, ends[:, None, None], True
    starts = np.flatnonzero(mdp.start)
    return Tables(probability, successor, reward, terminated, starts, mdp.time_limit or 1000)


def to_mdp(tables: Tables) -> rl.MDP:
    """The same model for rlfast."""
    state, action, _ = (axis.ravel() for axis in np.indices(tables.probability.shape, np.int32))
    return rl.MDP.from_outcomes(
        state,
        action,
        tables.next_state.ravel(),
        tables.probability.ravel(),
        tables.reward.ravel(),
        terminated=tables.terminated.ravel(),
        start=np.bincount(tables.starts, minlength=len(tables.reward)) / len(tables.starts),
        time_limit=tables.time_limit,
    )


def from_gymnasium(env_id: str, **options: object) -> Tables:
    return from_mdp(rl.MDP.from_gymnasium(env_id, **options))


def causeway() -> Tables:
    return from_mdp(rl.envs.causeway())


def small_models() -> dict[str, Tables]:
    """Models whose tables fit in the cache, with various action counts and branching."""
    return {
        "causeway": causeway(),
        "FrozenLake 8x8": from_gymnasium("FrozenLake8x8-v1"),
        "Taxi": from_gymnasium("Taxi-v4"),
        "garnet(50, 2, 2)": garnet(50, 2, 2),
        "garnet(200, 3, 1)": garnet(200, 3, 1),
        "garnet(300, 10, 5)": garnet(300, 10, 5),
        "garnet(100, 25, 12)": garnet(100, 25, 12),
    }


def garnet(states: int, actions: int, branching: int, seed: int = 0) -> Tables:
    """A continuing model with uniformly random successors."""
    rng = np.random.default_rng(seed)
    shape = (states, actions, branching)
    return Tables(
        rng.dirichlet(np.ones(branching), shape[:2]),
        rng.integers(states, size=shape, dtype=np.int32),
        np.repeat(rng.random((states, actions, 1)), branching, axis=2),
        np.zeros(shape, bool),
        np.arange(states),
        1000,
    )


def slippery_grid(side: int, goal: int = -1) -> Tables:
    """Moves go 0.8 as intended and 0.1 to each side, at -1 each, until an absorbing goal."""
    s = np.arange(side * side)
    moves = [
        np.clip(s // side + dr, 0, side - 1) * side + np.clip(s % side + dc, 0, side - 1)
        for dr, dc in ((0, -1), (1, 0), (0, 1), (-1, 0))
    ]
    by_action = [[moves[(a + turn) % 4] for turn in (-1, 0, 1)] for a in range(4)]
    successor = np.ascontiguousarray(np.transpose(by_action, (2, 0, 1)), np.int32)
    reward = np.full(successor.shape, -1.0)
    successor[goal], reward[goal] = s[goal], 0.0
    p = np.broadcast_to([0.1, 0.8, 0.1], successor.shape).copy()
    return Tables(p, successor, reward, np.zeros(p.shape, bool), s, 1000)


def as_sparse(tables: Tables) -> tuple[sp.csr_matrix, np.ndarray]:
    """The (S*A, S) transition matrix and (S, A) rewards of a model with no terminating outcome."""
    states, actions, width = tables.probability.shape
    rows = np.repeat(np.arange(states * actions), width)
    entries = (tables.probability.ravel(), (rows, tables.next_state.ravel()))
    matrix = sp.csr_matrix(entries, (states * actions, states))
    return matrix, (tables.probability * tables.reward).sum(2)
