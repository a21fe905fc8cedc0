"""Odd but legal input to the simulators and the agent, and illegal input in every argument."""

from concurrent.futures import ThreadPoolExecutor

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from strategies import LEARNERS, models, seeds

import rlfast as rl

Q = rl.QLearning(gamma=0.9, alpha=1, epsilon=0)
JUNK = [-1, np.nan, 1j, 10**30, "1", [], np.empty((0, 4)), {}, object()]


class Echo(gymnasium.Env):
    """Always shows one observation, and pays minus the action's label."""

    def __init__(self, space, observation, actions=None, reward=None, info=None):
        self.observation_space, self.action_space = space, actions or spaces.Discrete(2)
        self.observation, self.reward, self.info = observation, reward, info or {}

    def reset(self, *, seed=None, options=None):
        return self.observation, self.info

    def step(self, action):
        reward = -action if self.reward is None else self.reward
        return self.observation, reward, True, False, self.info


def test_each_of_five_thousand_actions_is_tried_under_its_own_label():
    env = Echo(spaces.Discrete(1, start=-(2**62)), -(2**62), spaces.Discrete(5000, start=7))
    run = rl.train(env, Q, steps=5000, seed=0)
    assert_array_equal(run.q, [-np.arange(7, 5007)])
    assert run.action(-(2**62)) == 7


@pytest.mark.parametrize(
    "observation",
    [
        np.array([1, 9, 2, 9])[::2],
        np.array([1, 2], ">i2"),
        np.array([1, 2], np.float32),
        np.frombuffer(bytes([1, 2]), np.uint8),
        (np.True_, np.float16(2)),
        [[1], [np.array(2)]],
    ],
    ids=repr,
)
def test_the_layout_of_an_observation_does_not_matter(observation):
    run = rl.train(Echo(spaces.MultiDiscrete([3, 3]), observation, reward=4), Q, steps=9, seed=0)
    assert run.value((1, 2)) == run.v.sum() == 4


@pytest.mark.parametrize(
    "mask", [(False, True), np.array([0, 9, 0.5, 9])[::2], np.frombuffer(b"\0\2", bool)], ids=repr
)
def test_the_layout_of_a_mask_does_not_matter(mask):
    run = rl.train(Echo(spaces.Discrete(1), 0, info={"action_mask": mask}), Q, steps=9)
    assert_array_equal(run.q, [[-np.inf, -1]])


@pytest.mark.parametrize("reward", [1e300, 5e-324, np.float32(0.5), np.array(3), True, 10**30])
def test_any_finite_number_is_a_reward(reward):
    assert rl.train(Echo(spaces.Discrete(1), 0, reward=reward), Q, steps=2).v == [float(reward)]
    agent = rl.Agent(1, Q)
    agent.act(None)
    agent.observe(None, reward, True)
    assert agent.value(None) == float(reward)


@pytest.mark.parametrize("reward", [np.nan, -np.inf, 10**400, 1j, "1", [], [1, 2]], ids=type)
def test_anything_else_is_not(reward):
    with pytest.raises(rl.SimulatorError, match="reward"):
        rl.train(Echo(spaces.Discrete(1), 0, reward=reward), Q, steps=2)
    agent = rl.Agent(1, Q)
    agent.act(None)
    with pytest.raises((TypeError, ValueError, rl.SimulatorError), match="reward"):
        agent.observe(None, reward, True)
    agent.observe(None, 3, True)
    assert (agent.steps, agent.value(None)) == (1, 3)


@pytest.mark.parametrize("junk", JUNK, ids=type)
def test_a_bad_observation_or_mask_is_named(junk):
    with pytest.raises(rl.SimulatorError, match="observation"):
        rl.train(Echo(spaces.Discrete(3), junk), Q, steps=1)
    with pytest.raises(rl.SimulatorError, match="action_mask"):
        rl.train(Echo(spaces.Discrete(1), 0, info={"action_mask": junk}), Q, steps=1)


def test_an_observation_that_holds_itself_is_refused():
    observation = []
    observation.append(observation)
    with pytest.raises(rl.SimulatorError, match="nested too deeply"):
        rl.train(Echo(spaces.Discrete(3), observation), Q, steps=1)


@pytest.mark.parametrize("junk", JUNK, ids=type)
def test_a_bad_argument_is_named(junk):
    pole = rl.envs.cart_pole()
    state, _ = pole.reset(seed=0)
    calls = [
        ("seed", lambda: pole.reset(seed=junk)),
        ("state", lambda: pole.step(junk, 0)),
        ("action", lambda: pole.step(state, junk)),
        ("state", lambda: pole.legal_actions(junk)),
        ("bins", lambda: rl.discretise(pole, junk, low=-1, high=1)),
        ("steps", lambda: rl.check_env(pole, steps=junk)),
        ("problem", lambda: rl.to_gymnasium(junk)),
        ("time_limit", lambda: rl.envs.cart_pole(time_limit=junk)),
        ("definition", lambda: rl.CompiledEnv(junk)),
        ("learner", lambda: rl.Agent(2, junk)),
    ]
    for name, call in calls:
        with pytest.raises((TypeError, ValueError), match=name):
            call()


@pytest.mark.parametrize(("bins", "cells"), [(1, 1), (10**5, 10**20)])
def test_the_coarsest_and_the_finest_bins_keep_their_values(bins, cells, tmp_path):
    problem = rl.discretise(rl.envs.cart_pole(), bins, low=-5, high=5)
    rl.train(problem, Q, steps=50, seed=0).save(tmp_path / "run")
    run = rl.load(tmp_path / "run").resume(steps=50)
    assert_array_equal(run.q, rl.train(problem, Q, steps=100, seed=0).q)
    assert len(run.states) == min(cells, 101)
    assert [run.value(state) for state in run.states] == run.v.tolist()


@settings(max_examples=25)
@given(mdp=models, learner=st.one_of(*LEARNERS.values()), seed=seeds)
def test_any_learner_keeps_to_the_legal_actions_of_any_live_model(mdp, learner, seed):
    class Strict(gymnasium.Wrapper):
        def step(self, action):
            answer = self.env.step(action)
            assert not answer[-1]["illegal_action"]
            return answer

    if getattr(learner, "target", None) == "uniform":  # which spans all of a simulator's actions
        learner = Q
    run = rl.train(Strict(rl.to_gymnasium(mdp)), learner, steps=60, seed=seed)
    assert run.lengths.sum() <= run.steps == 60
    assert learner.predicts or np.isfinite(run.q[mdp.legal]).all()


@pytest.mark.threaded
@pytest.mark.parametrize("bins", [4, 1000], ids=["dense", "hashed"])
def test_threads_change_no_bit(bins):
    problem = rl.discretise(rl.envs.cart_pole(), bins, low=-1, high=1)
    learners = rl.grid(rl.Sarsa, gamma=0.9, n=[1, 3])
    one, many = (
        rl.sweep(problem, learners, runs=30, episodes=10, seed=0, threads=threads).returns
        for threads in (1, 4)
    )
    assert_array_equal(many, one)


@pytest.mark.threaded
def test_threads_take_turns_with_one_live_environment():
    problem = rl.discretise(gymnasium.make("CartPole-v1"), 3, low=-1, high=1)
    with ThreadPoolExecutor(3) as pool:
        tables = list(pool.map(lambda _: rl.train(problem, Q, steps=300, seed=0).q, range(3)))
    assert_array_equal(tables, [rl.train(problem, Q, steps=300, seed=0).q] * 3)
