"""The paths that only larger models take, against SciPy and closed forms."""

from functools import cache

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose
from planning_truth import METHODS, from_tables, garnet, slippery_grid
from scipy.sparse.linalg import spsolve

import rlfast as rl

needs_long_double = pytest.mark.skipif(
    np.finfo(np.longdouble).nmant < 63, reason="long double is a double here"
)

MODELS = {
    "grid": lambda: slippery_grid(24),
    "ending": lambda: garnet(500, 3, 8, ending=0.01),
    "ragged": lambda: rl.envs.inventory(capacity=40),
    "dense": lambda: rl.MDP.from_arrays(
        np.random.default_rng(0).dirichlet(np.ones(150), (150, 3)),
        np.sin(np.arange(450)).reshape(150, 3),
    ),
    **{f"width {k}": lambda k=k: garnet(300, 3, k) for k in (1, 2, 4, 5, 13)},
}


def pair_system(mdp):
    d = mdp.dynamics
    entries = d.probability * ~d.terminated, (d.outcome_pairs(), d.next_state)
    moves = sp.csr_array(entries, (len(d.action), mdp.n_states))
    return moves, np.bincount(d.outcome_pairs(), d.probability * d.reward)


def values_by_scipy(mdp, weights, gamma):
    moves, reward = pair_system(mdp)
    entries = weights[mdp.legal], (mdp.dynamics.pair_states(), np.arange(len(reward)))
    mix = sp.csr_array(entries, moves.shape[::-1])
    return spsolve((sp.eye_array(mdp.n_states) - gamma * mix @ moves).tocsc(), mix @ reward)


@cache
def model_and_optimum(name, gamma):
    """A policy's values are optimal if no pair improves on them."""
    mdp = MODELS[name]()
    v = values_by_scipy(
        mdp, np.eye(mdp.n_actions)[rl.solve(mdp, gamma=gamma, tol=1e-9).policy], gamma
    )
    moves, reward = pair_system(mdp)
    assert (reward + gamma * moves @ v - v[mdp.dynamics.pair_states()]).max() < 1e-10
    return mdp, v


@pytest.mark.parametrize(
    ("name", "gamma"), [*((name, 0.97) for name in MODELS), ("grid", 1), ("ending", 1)]
)
def test_every_method_and_level_finds_the_optimum(level, name, gamma):
    mdp, truth = model_and_optimum(name, gamma)
    for method in METHODS:
        best = rl.solve(mdp, gamma=gamma, method=method)
        assert np.abs(best.v - truth).max() - 1e-10 <= best.error_bound <= 1e-6


@pytest.mark.parametrize("make", [lambda: slippery_grid(130), lambda: garnet(20_000, 4, 8)])
def test_the_values_of_a_large_model_are_a_fixed_point(make):
    mdp = make()
    v = rl.solve(mdp, gamma=0.99).v
    assert np.abs(rl.bellman(mdp, v, gamma=0.99) - v).max() < 1e-7


def test_a_chain_too_wide_to_eliminate_is_factored():
    grid = slippery_grid(100)
    found = rl.evaluate(grid, "uniform", gamma=1)
    assert_allclose(found.v, values_by_scipy(grid, grid.legal / 4, 1), rtol=1e-9)


def test_a_random_chain_too_tangled_to_factor_is_iterated():
    mdp = garnet(6000, 2, 4)
    by_policy = rl.solve(mdp, gamma=0.999, method="policy_iteration")
    assert_allclose(by_policy.v, rl.solve(mdp, gamma=0.999).v, rtol=0, atol=2e-6)


@needs_long_double
def test_a_long_random_walk_takes_its_exact_time():
    inner = np.arange(1, 5000)
    walk = from_tables(inner, inner[:, None, None] + [-1, 1], 0.5, 1.0)
    for found in rl.solve(walk, gamma=1), rl.evaluate(walk, "uniform", gamma=1):
        assert np.abs(found.v[1:-1] - inner * (5000 - inner)).max() <= found.error_bound <= 1e-6


@needs_long_double
def test_a_long_queue_has_its_textbook_mean_length():
    length = np.arange(3000)
    after = np.clip(length[:, None, None] + [[-1, 1], [-1, 1]], 0, length[-1])
    queue = from_tables(length, after, [[0.4, 0.6], [0.51, 0.49]], length[:, None, None])
    best = rl.solve(queue, average=True, minimize=True)
    assert abs(best.gain - 0.49 / 0.02) <= best.error_bound + 1e-12


@needs_long_double
def test_a_long_horizon_keeps_its_bound_through_extended_precision():
    mdp = from_tables(np.arange(2), np.array([[[0, 1]], [[0, 1]]]), 0.5, 1024.1)
    best = rl.solve(mdp, horizon=20_000)

    assert abs(best.start_value - 20_000 * 1024.1) <= best.error_bound <= 1e-6
