"""Kernel and reference, long runs and resumed ones, lanes and single runs: all the same bits."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from strategies import LEARNERS, ONE_STEP, epsilon_greedy, learners, models, ragged_model, seeds

import rlfast as rl
from rlfast import _core


def assert_same_run(one, other):
    assert one.q.tobytes() == other.q.tobytes()
    assert one.returns.tobytes() == other.returns.tobytes()
    assert_array_equal(one.lengths, other.lengths)
    assert one.steps == other.steps


def at_every_level(call):
    before = _core.active_level()
    try:
        for level in _core.supported_levels():
            _core.set_active_level(level)
            yield call()
    finally:
        _core.set_active_level(before)


@pytest.mark.parametrize("kind", LEARNERS)
@settings(max_examples=20)
@given(mdp=models, seed=seeds, data=st.data())
def test_kernel_equals_reference(kind, mdp, seed, data):
    learner = data.draw(LEARNERS[kind])
    expected = rl.reference.train(mdp, learner, steps=200, seed=seed)
    for run in at_every_level(lambda: rl.train(mdp, learner, steps=200, seed=seed)):
        assert_same_run(run, expected)


@settings(max_examples=25)
@given(mdp=models, seed=seeds, epsilon=st.sampled_from([None, 0.2]))
def test_transitions_equal_reference_and_resume(mdp, seed, epsilon):
    call = mdp, rl.QLearning(gamma=0.9, epsilon=epsilon)
    expected = rl.reference.train(*call, steps=150, seed=seed, sampling="transitions")
    for run in at_every_level(lambda: rl.train(*call, steps=99, seed=seed, sampling="transitions")):
        assert_same_run(run.resume(steps=51), expected)


def test_prefetching_on_a_large_model_changes_no_bit(level):
    call = rl.envs.garnet(20_000, 4, 2), rl.QLearning(gamma=0.9, epsilon=0.3, q0=1)
    run = rl.train(*call, steps=7, seed=1, sampling="transitions").resume(steps=993)
    assert_same_run(run, rl.reference.train(*call, steps=1000, seed=1, sampling="transitions"))


def test_large_visit_counts_are_rounded_as_documented():
    call = ragged_model(0, 1, 1, 3, 10), rl.Sarsa(gamma=0.5, alpha=rl.PerVisit(0.7))
    assert_same_run(
        rl.train(*call, steps=5000, seed=0), rl.reference.train(*call, steps=5000, seed=0)
    )


@pytest.mark.parametrize("kind", LEARNERS)
@settings(max_examples=8)
@given(mdp=models, seed=seeds, cut=st.integers(0, 120), data=st.data())
def test_resuming_equals_one_long_run(kind, mdp, seed, cut, data):
    learner = data.draw(LEARNERS[kind])
    first = rl.train(mdp, learner, steps=cut, seed=seed)
    before = first.q.copy()
    resumed = first.resume(steps=5).resume(episodes=9)
    assert_same_run(resumed, rl.train(mdp, learner, episodes=resumed.episodes, seed=seed))
    assert_array_equal(first.q, before)


def test_the_reference_resumes_too():
    call = rl.envs.causeway(slip=0.1), rl.Sarsa(gamma=0.9, n=3)
    resumed = rl.reference.train(*call, steps=33, seed=0).resume(steps=67)
    assert_same_run(resumed, rl.train(*call, steps=100, seed=0))
    assert_array_equal(resumed.policy, rl.train(*call, steps=100, seed=0).policy)


@pytest.mark.parametrize("kind", ONE_STEP)
@settings(max_examples=20)
@given(mdp=models, runs=st.sampled_from([7, 23]), by_steps=st.booleans(), data=st.data())
def test_every_lane_equals_its_run_alone(kind, mdp, runs, by_steps, data):
    first = data.draw(learners(kind, exploration=epsilon_greedy))
    pair = [first, kind(gamma=0.5, alpha=first.alpha, exploration=first.exploration, q0=-1)]
    budget = {"steps": 150} if by_steps else {"episodes": 12}
    threads = data.draw(st.integers(1, 3))

    def sweep():
        return rl.sweep(
            mdp, pair, runs=runs, **budget, seed=3, threads=threads, keep_q=True, bins=12
        )

    study, *others = at_every_level(sweep)
    for other in others:
        assert other.q.tobytes() == study.q.tobytes()
        assert_array_equal(other.returns, study.returns)
    for place in np.ndindex(2, runs):
        alone = study.rerun(*place)
        assert alone.q.tobytes() == study.q[place].tobytes()
        assert alone.steps == study.steps[place]
        if not by_steps:
            assert_array_equal(alone.returns, study.returns[place])
            assert_array_equal(alone.lengths, study.lengths[place])
