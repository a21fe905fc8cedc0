"""The kernels against their plain Python twins."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from planning_truth import random_model

import rlfast as rl

models = st.builds(random_model, st.integers(0, 10**6), states=st.integers(1, 6))


@settings(max_examples=15)
@given(mdp=models, minimize=st.booleans(), horizon=st.none() | st.integers(1, 5))
def test_solve_and_evaluate(level, mdp, minimize, horizon):
    options = {"gamma": 0.7, "horizon": horizon}
    best, twin = (side.solve(mdp, minimize=minimize, **options) for side in (rl, rl.reference))
    assert_array_equal(best.policy, twin.policy)
    uniform = (side.evaluate(mdp, "uniform", **options) for side in (rl, rl.reference))
    for ours, theirs in (best, twin), uniform:
        assert_allclose(ours.v, theirs.v, atol=1e-9)
        assert_allclose(ours.q, theirs.q, atol=1e-9)
        assert ours.start_value == pytest.approx(theirs.start_value, abs=1e-9)


def test_average():
    stock = rl.envs.inventory(capacity=5, demand=2)
    best, twin = rl.solve(stock, average=True), rl.reference.solve(stock, average=True)
    assert best.gain == pytest.approx(twin.gain, abs=1e-6)
    assert_allclose(best.v, twin.v, atol=1e-5)
    assert_array_equal(best.policy, twin.policy)


@settings(max_examples=25)
@given(
    mdp=models,
    policy=st.sampled_from([None, "uniform"]),
    minimize=st.booleans(),
    in_place=st.booleans(),
)
def test_sweeps(level, mdp, policy, minimize, in_place):
    options = {"gamma": 0.9, "policy": policy, "minimize": minimize}
    history = rl.iterate(mdp, 3, v0=np.arange(mdp.n_states), in_place=in_place, **options).history
    for before, after in pairwise(history):
        assert_allclose(
            after, rl.reference.bellman(mdp, before, in_place=in_place, **options), atol=1e-12
        )
    assert_allclose(
        rl.bellman(mdp, after, **options), rl.reference.bellman(mdp, after, **options), atol=1e-12
    )


@settings(max_examples=25)
@given(mdp=models, seed=st.integers(0, 2**64 - 1))
def test_simulation_is_bit_identical(mdp, seed):
    options = {"episodes": 5, "seed": seed, "gamma": 0.9, "time_limit": 12}
    episodes = rl.simulate(mdp, "uniform", **options)
    returns, lengths = rl.reference.simulate(mdp, "uniform", **options)
    assert_array_equal(episodes.returns, returns)
    assert_array_equal(episodes.lengths, lengths)
