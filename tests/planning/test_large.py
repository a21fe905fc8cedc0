"""The paths that only larger models take, against SciPy and closed forms."""

from decimal import Decimal, localcontext
from functools import cache

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from planning_truth import METHODS, from_tables, garnet, random_model, slippery_grid
from scipy.sparse.linalg import spsolve

import rlfast as rl

MODELS = {
    "grid": lambda: slippery_grid(24),
    "ending": lambda: garnet(500, 3, 8, ending=0.01),
    "repeated rows": lambda: rl.envs.inventory(capacity=40),
    "dense": lambda: rl.MDP.from_arrays(
        np.random.default_rng(0).dirichlet(np.ones(150), (150, 3)),
        np.sin(np.arange(450)).reshape(150, 3),
    ),
    "banded": lambda: from_tables(
        np.arange(200),
        np.clip(np.arange(200)[:, None, None] + np.arange(3)[:, None] + np.arange(-16, 16), 0, 199),
        np.random.default_rng(0).dirichlet(np.ones(32), (200, 3)),
        np.cos(np.arange(600)).reshape(200, 3, 1),
    ),
    "uneven": lambda: random_model(0, states=300, ending=0.01),
    "many actions": lambda: garnet(150, 37, 2),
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


@cache
def first_found(name, method):
    return rl.solve(MODELS[name](), gamma=0.97, method=method).v


@pytest.mark.parametrize("name", ["dense", "banded", "many actions"])
@pytest.mark.parametrize("method", ["value_iteration", "policy_iteration"])
def test_the_levels_agree_to_the_bit(level, name, method):
    assert_array_equal(first_found.__wrapped__(name, method), first_found(name, method))


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("minimize", [False, True])
def test_skipping_pairs_changes_no_step_of_a_horizon(name, minimize):
    mdp, sign = MODELS[name](), -1 if minimize else 1
    final = 50 * np.sin(np.arange(mdp.n_states))
    best = rl.solve(mdp, horizon=40, gamma=0.99, final=final, minimize=minimize)
    (moves, reward), d = pair_system(mdp), mdp.dynamics
    live, v = np.flatnonzero(~mdp.terminal), np.where(mdp.terminal, 0, final)
    for step in reversed(range(40)):
        q = np.full(mdp.table_shape(), -np.inf)
        q[d.pair_states(), d.action] = sign * (reward + 0.99 * (moves @ v))
        v[live] = sign * q[live].max(axis=1)
        assert np.abs(best.v[step] - v).max() < 1e-9
        assert np.abs(sign * q[live, best.policy[step, live]] - v[live]).max() < 1e-7


@pytest.mark.parametrize("name", ["dense", "banded", "repeated rows", "ending"])
def test_a_random_policy_mixes_the_rows(name):
    mdp = MODELS[name]()
    weights = mdp.legal * np.random.default_rng(0).random(mdp.legal.shape)
    weights /= weights.sum(axis=1, keepdims=True)
    found = rl.evaluate(mdp, weights, gamma=0.97)
    assert np.abs(found.v - values_by_scipy(mdp, weights, 0.97)).max() <= found.error_bound + 1e-10


def test_rows_that_differ_in_one_outcome_are_not_taken_for_repeats():
    after = np.tile(np.arange(8), (8, 20, 1))
    probability = np.full(after.shape, 1 / 8)
    after[3, 7, 1], probability[5, 9, 1:3] = 6, [3 / 16, 1 / 16]
    mdp = from_tables(np.arange(8), after, probability, 0)
    v = [0, 0, -16, 0, 0, 0, 8, 0]
    assert rl.bellman(mdp, v, gamma=1).tolist() == [-1, -1, -1, 0, -1, 0, -1, -1]


@pytest.mark.parametrize("make", [lambda: slippery_grid(130), lambda: garnet(20_000, 4, 8)])
def test_the_values_of_a_large_model_are_a_fixed_point(make):
    mdp = make()
    v = rl.solve(mdp, gamma=0.99).v
    assert np.abs(rl.bellman(mdp, v, gamma=0.99) - v).max() < 1e-7


def test_many_endings_do_not_hide_that_a_model_mixes_fast():
    rng, cell = np.random.default_rng(0), np.arange(1000)
    ends = (cell % 10 == 0)[:, None, None]
    mdp = from_tables(cell, rng.integers(1000, size=(1000, 3, 2)), 0.5, -1, ends)
    assert rl.solve(mdp, gamma=0.99).method == "modified_policy_iteration"


def test_an_absorbing_goal_does_not_slow_a_slight_discount():
    cell = np.arange(300)
    after = np.clip(cell[:, None, None] + [[-1, 0], [1, 0]], 0, 299) * (cell > 0)[:, None, None]
    mdp = from_tables(cell, after, 0.5, -1.0 * (cell > 0)[:, None, None])
    best = rl.solve(mdp, gamma=1 - 2**-40, method="gauss_seidel", max_iterations=100)
    assert_allclose(best.v, -2 * cell, atol=1e-5)


@pytest.mark.parametrize("gamma", [0.999, pytest.param(1, marks=pytest.mark.unsanitized)])
def test_a_chain_too_wide_to_eliminate_is_solved_all_the_same(gamma):
    grid = slippery_grid(130)
    found = rl.evaluate(grid, "uniform", gamma=gamma)
    assert_allclose(found.v, values_by_scipy(grid, grid.legal / 4, gamma), rtol=1e-9, atol=1e-6)


def test_a_random_chain_too_tangled_to_factor_is_iterated():
    mdp = garnet(6000, 2, 4)
    by_policy = rl.solve(mdp, gamma=0.999, method="policy_iteration")
    assert_allclose(by_policy.v, rl.solve(mdp, gamma=0.999).v, rtol=0, atol=2e-6)


def test_a_long_random_walk_takes_its_exact_time():
    inner = np.arange(1, 5000)
    walk = from_tables(inner, inner[:, None, None] + [-1, 1], 0.5, 1.0)
    for found in rl.solve(walk, gamma=1), rl.evaluate(walk, "uniform", gamma=1):
        assert np.abs(found.v[1:-1] - inner * (5000 - inner)).max() <= found.error_bound <= 1e-6


def test_a_long_queue_has_its_textbook_mean_length():
    length = np.arange(3000)
    after = np.clip(length[:, None, None] + [[-1, 1], [-1, 1]], 0, length[-1])
    queue = from_tables(length, after, [[0.4, 0.6], [0.51, 0.49]], length[:, None, None])
    best = rl.solve(queue, average=True, minimize=True)
    assert abs(best.gain - 0.49 / 0.02) <= best.error_bound + 1e-12


@pytest.mark.parametrize("ending", [0, 2**-20])
def test_a_long_horizon_keeps_its_bound_past_plain_rounding(ending):
    after, ends = np.array([[[0, 1, 0]], [[0, 1, 0]]]), [False, False, True]
    mdp = from_tables(np.arange(2), after, [0.5, 0.5 - ending, ending], 1024.1, ends)
    with localcontext(prec=50):
        steps = (1 - (1 - Decimal(ending)) ** 20_000) / Decimal(ending) if ending else 20_000
        for found in rl.solve(mdp, horizon=20_000), rl.evaluate(mdp, "uniform", horizon=20_000):
            error = abs(Decimal(found.value(0)) - steps * Decimal.from_float(1024.1))
            assert error <= found.error_bound <= 1e-6
