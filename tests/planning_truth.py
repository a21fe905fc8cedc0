"""Small random models, and their values in exact rational arithmetic."""

from fractions import Fraction
from itertools import product

import numpy as np

import rlfast as rl


def random_model(seed, *, states=4, rewards=None, ending=0.15, scale=1.0):
    """A ragged model with repeated successors. Probabilities are eighths, so they are exact."""
    rng = np.random.default_rng(seed)
    rows = []
    for state in range(states):
        for action in rng.choice(3, rng.integers(1, 4), replace=False):
            cuts = np.sort(rng.choice(np.arange(1, 8), rng.integers(3), replace=False))
            for eighths in np.diff([0, *cuts, 8]):
                reward = rng.normal() if rewards is None else rng.choice(rewards)
                ends = rng.random() < ending
                rows.append(
                    (state, action, rng.integers(states), eighths / 8, scale * reward, ends)
                )
    *columns, ends = map(list, zip(*rows, strict=True))
    return rl.MDP.from_outcomes(*columns, terminated=ends)


def all_policies(mdp):
    return product(*(np.flatnonzero(row).tolist() or [-1] for row in mdp.legal))


def exact_values(mdp, policy, gamma):
    """A deterministic policy's values, as Fractions, by Gauss-Jordan elimination; gamma < 1."""
    n = mdp.n_states
    rows = [[Fraction(i == j) for j in range(n + 1)] for i in range(n)]
    for s, row in enumerate(rows):
        if policy[s] >= 0:
            for p, after, reward, ends in mdp.outcomes(mdp.states[s], mdp.actions[policy[s]]):
                row[n] += Fraction(p) * Fraction(reward)
                row[mdp.states.index(after)] -= Fraction(gamma) * Fraction(p) * (not ends)
    for i in range(n):
        rows[i] = [x / rows[i][i] for x in rows[i]]
        for j in range(n):
            if j != i and rows[j][i]:
                rows[j] = [x - rows[j][i] * y for x, y in zip(rows[j], rows[i], strict=True)]
    return [row[n] for row in rows]


def exact_optimum(mdp, gamma, best=max):
    values = [exact_values(mdp, policy, gamma) for policy in all_policies(mdp)]
    return [best(column) for column in zip(*values, strict=True)]


def distance(v, exact):
    return float(max(abs(Fraction(x) - y) for x, y in zip(v.tolist(), exact, strict=True)))


# A discount so slight that values are the undiscounted limits, or else astronomical.
ALMOST_ONE = 1 - Fraction(1, 10**40)

METHODS = [
    "auto",
    "value_iteration",
    "gauss_seidel",
    "policy_iteration",
    "modified_policy_iteration",
]


def corner_grid():
    """Sutton and Barto's example 4.1."""
    return rl.envs.gridworld("G...\n....\n....\n...G", step=-1, goal=-1)


def from_rows(*rows, **options):
    """A model from (state, action, next state, probability, reward) rows."""
    return rl.MDP.from_outcomes(*zip(*rows, strict=True), **options)


def slippery_grid(side):
    """Moves slip to either side, and cost 1 until the first cell ends the episode."""
    cell = np.arange(side * side)
    row, column = np.divmod(cell, side)
    steps = [(0, -1), (1, 0), (0, 1), (-1, 0)]
    moved = np.array(
        [(row + r).clip(0, side - 1) * side + (column + c).clip(0, side - 1) for r, c in steps]
    )
    after = moved[(np.arange(4)[:, None] + [-1, 0, 1]) % 4].transpose(2, 0, 1)[1:]
    return from_tables(cell[1:], after, [0.1, 0.8, 0.1], -1.0)


def garnet(states, actions, branching, ending=0.0):
    rng = np.random.default_rng(0)
    after = rng.integers(states, size=(states, actions, branching))
    probability = rng.dirichlet(np.ones(branching), (states, actions))
    ends = rng.random(after.shape) < ending
    return from_tables(
        np.arange(states), after, probability, -rng.random((states, actions, 1)), ends
    )


def from_tables(states, after, probability, reward, ends=False):
    columns = (
        states[:, None, None],
        np.arange(after.shape[1])[:, None],
        after,
        probability,
        reward,
        ends,
    )
    *columns, ends = (column.ravel() for column in np.broadcast_arrays(*columns))
    return rl.MDP.from_outcomes(*columns, terminated=ends)
