import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from hypothesis import given, settings
from hypothesis import strategies as st

import rlfast as rl

POLE = {"bins": [1, 1, 6, 12], "low": [0, 0, -0.21, -2], "high": [0, 0, 0.21, 2]}
BALANCER = rl.QLearning(gamma=0.99, q0=100)


def mean_length(run, episodes):
    env, steps = gymnasium.make("CartPole-v1"), 0
    for seed in range(episodes):
        observation, ended = env.reset(seed=seed)[0], [False]
        while not any(ended):
            observation, _, *ended, _ = env.step(run.action(observation))
            steps += 1
    return steps / episodes


@pytest.mark.parametrize(
    ("env", "steps"), [(rl.envs.cart_pole(), 500_000), ("CartPole-v1", 60_000)]
)
def test_the_pole_is_balanced_in_gymnasium(env, steps):
    run = rl.train(rl.discretise(env, **POLE), BALANCER, steps=steps, seed=0)
    assert mean_length(run, 5) > 150  # a random policy lasts 22 steps


def test_labels_are_the_centres_and_the_outer_bins_are_open():
    states = rl.discretise("MountainCar-v0", [[0, 1, 3], 2], low=[None, -1], high=[None, 1]).states
    assert list(states) == [(x, v) for x in (-0.5, 0.5, 2, 4) for v in (-0.5, 0.5)]
    assert [states.index(o) for o in ([-1e9, -1e-9], [0, 0], [2.9, -7], [np.inf, 9])] == [
        0,
        3,
        4,
        7,
    ]
    with pytest.raises(ValueError, match="outside the observation space at position 1"):
        states.index([0, np.nan])


@settings(max_examples=30)
@given(st.lists(st.floats(-1e9, 1e9), max_size=90, unique=True).map(sorted), st.floats(-1e9, 1e9))
def test_a_bin_is_numpys(edges, x):
    states = rl.discretise(rl.envs.cart_pole(), [1, edges, 1, 1]).states
    for value in x, *edges:
        assert states.index([0, value, 0, 0]) == np.digitize(value, edges)
    assert [states.index(state) for state in states] == list(range(len(edges) + 1))


def test_discrete_parts_are_kept():
    env = gymnasium.make("MountainCar-v0")
    env.observation_space = spaces.Tuple([spaces.Discrete(2), spaces.Box(0, 4, (1,))])
    assert list(rl.discretise(env, 4).states)[3:5] == [(0, 3.5), (1, 0.5)]


def test_fine_bins_grow_a_table_that_saves_and_resumes(tmp_path, assert_same_run):
    problem = rl.discretise(rl.envs.cart_pole(), 100, low=-3, high=3)
    rl.train(problem, BALANCER, steps=1000, seed=0).save(tmp_path / "run")
    resumed = rl.load(tmp_path / "run").resume(steps=1000)
    assert_same_run(resumed, rl.train(problem, BALANCER, steps=2000, seed=0))
    assert len(resumed.q) <= 2000


@pytest.mark.parametrize(
    ("env", "options", "message"),
    [
        ("CartPole-v1", {"bins": 4}, "feature 1 has no low bound"),
        ("CartPole-v1", {"bins": [4, 4]}, "2 entries for 4 features"),
        ("MountainCar-v0", {"bins": 0}, "at least 1"),
        ("MountainCar-v0", {"bins": 10**12}, "at most"),
        ("MountainCar-v0", {"bins": 3, "low": 5}, "not below high"),
        ("MountainCar-v0", {"bins": [[2, 1], 1]}, "rising"),
        ("Taxi-v4", {"bins": 3}, "discrete observations already"),
    ],
)
def test_bad_bins_are_refused(env, options, message):
    with pytest.raises(ValueError, match=message):
        rl.discretise(env, **options)
