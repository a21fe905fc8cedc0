import pickle

import gymnasium
import numpy as np
import pytest

import rlfast as rl


def balance(observation, _random):
    return int(observation @ [0.1, 0.3, 5, 1] > 0)


def at_random(_observation, random):
    return int(random.integers(2))


def drift(observation, _random):
    return int(observation @ [0, 0, 5, 1] > 0.25)


@pytest.mark.parametrize(("policy", "episodes"), [(balance, 2), (at_random, 30), (drift, 3)])
def test_whole_episodes_equal_gymnasiums(policy, episodes):
    ours, theirs = rl.envs.cart_pole(), gymnasium.make("CartPole-v1")
    random = np.random.default_rng(0)
    for seed in range(episodes):
        expected, _ = theirs.reset(seed=seed)
        state, terminated, truncated, length = theirs.unwrapped.state, False, False, 0
        while not (terminated or truncated):
            action = policy(expected, random)
            expected, reward, terminated, truncated, _ = theirs.step(action)
            step = ours.step(state, action)
            state, length = step.state, length + 1
            np.testing.assert_array_equal(state, theirs.unwrapped.state)
            np.testing.assert_array_equal(step.observation, expected)
            assert (step.reward, step.terminated) == (reward, terminated)
        assert (length == ours.time_limit) == (policy is balance)


def test_starts_are_uniform_and_independent():
    env = rl.envs.cart_pole()
    starts = np.array([env.reset(seed=seed)[0] for seed in range(2000)])
    assert 0.0499 < np.abs(starts).max() <= 0.05
    np.testing.assert_allclose(np.cov(starts.T), np.eye(4) * 0.1**2 / 12, atol=7e-5)


def test_it_pickles():
    env = pickle.loads(pickle.dumps(rl.envs.cart_pole(time_limit=7)))
    assert repr(env) == "<CompiledEnv cart_pole: 4 features, 2 actions, time limit 7>"
