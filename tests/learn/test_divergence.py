"""A learner that diverges says so, through every verb."""

import gymnasium
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import rlfast as rl

# Action 0 is illegal in state 1, and is what a row of NaN yields.
RING = [0, 0, 1], [0, 2, 1], [0, 1, 0]
UNSTABLE = rl.TD(gamma=1, alpha=1, lam=1, trace="accumulating", policy="uniform")


def ring(reward, **options):
    return rl.MDP.from_outcomes(*RING, 1, reward, **options)


@pytest.mark.parametrize("train", [rl.train, rl.reference.train], ids=["kernel", "twin"])
@pytest.mark.parametrize("reward", [1e308, -1e308])
@pytest.mark.parametrize("options", [{}, {"n": 3}, {"lam": 0.5}, {"exploration": rl.Softmax()}])
def test_overflow_is_an_error(train, reward, options):
    start = train(ring(reward), rl.QLearning(gamma=1, **options), steps=0, seed=0)
    with pytest.raises(FloatingPointError, match="diverged"):
        start.resume(steps=1000)


def test_minus_infinity_does_not_pass_for_an_illegal_action(level):
    # Q(0, 1) = -1e308 + Q(1, 0) overflows, and is then never chosen again.
    mdp = rl.MDP.from_outcomes([0, 0, 1], [0, 1, 0], [2, 1, 2], 1, [0, -1e308, -1e308], start=0)
    learner = rl.QLearning(gamma=1, alpha=1, epsilon=1)
    with pytest.warns(RuntimeWarning, match="8 runs diverged"):
        study = rl.sweep(mdp, learner, runs=8, steps=99, seed=0, threads=1, keep_q=True)
    assert_array_equal(study.q[0, :, 0], [[0, -np.inf]] * 8)


def test_values_far_past_the_rewards_are_an_error_while_still_finite():
    walk = rl.envs.random_walk(19)
    with pytest.warns(RuntimeWarning, match="diverged"):
        study = rl.sweep(walk, UNSTABLE, runs=1, episodes=3, seed=0, keep_q=True)
    assert 1e9 < np.abs(study.q).max() < np.inf
    with pytest.raises(FloatingPointError, match="far past what the rewards allow"):
        study.rerun(0, 0)


@pytest.mark.parametrize("options", [{}, {"n": 5000}, {"lam": 1}, {"q0": 1e200}])
def test_undiscounted_values_may_grow_without_end(options):
    learner = rl.QLearning(gamma=1, alpha=1, **options)
    assert rl.train(ring(1), learner, steps=10_000, seed=0).q.max() > 1000


@pytest.mark.unsanitized
def test_an_overflow_stops_a_run_whose_episode_would_never_end(level):
    # The way out of state 1 is action 1, but with NaN the learner keeps to action 0.
    mdp = rl.MDP.from_outcomes([0, 1, 1], [0, 0, 1], [1, 1, 2], 1, 1e308, start=0)
    with pytest.raises(FloatingPointError, match="within 1,048,576 steps"):
        rl.train(mdp, rl.Sarsa(gamma=1, lam=0.5), episodes=10**12, seed=0)
    with pytest.warns(RuntimeWarning, match="7 runs diverged"):
        study = rl.sweep(mdp, rl.Sarsa(gamma=1), runs=7, episodes=10**12, seed=0, threads=1)
    assert (study.steps == 2**20).all()
    assert np.isnan(study.returns).all()


def test_a_sweep_keeps_its_sound_runs(level):
    mdp, learners = ring(1e307, time_limit=3), rl.grid(rl.QLearning, gamma=[1, 0.5])
    options = {"runs": 8, "steps": 999, "bins": 333, "threads": 1, "seed": 0}
    with pytest.warns(RuntimeWarning, match="8 runs diverged"):
        study = rl.sweep(mdp, learners, **options, truth=np.zeros(2))
    assert study.has_diverged.tolist() == [[True] * 8, [False] * 8]
    assert study.best("lengths") is learners[1]
    assert np.isnan(study.errors[0, :, -1]).all()
    assert_array_equal(
        study.errors[1], rl.sweep(mdp, learners[1], **options, truth=np.zeros(2)).errors[0]
    )


class Strict(gymnasium.Env):
    """One state, in which action 0 is illegal."""

    observation_space, action_space = gymnasium.spaces.Discrete(1), gymnasium.spaces.Discrete(3)

    def reset(self, *, seed=None, options=None):
        return 0, {"action_mask": [0, 1, 1]}

    def step(self, action):
        assert action != 0
        return 0, 1e307, False, False, {"action_mask": [0, 1, 1]}


def test_a_simulator_is_never_given_an_illegal_action():
    learners = rl.grid(rl.QLearning, gamma=[1, 0.5], alpha=1)
    with pytest.warns(RuntimeWarning, match="2 runs diverged"):
        study = rl.sweep(Strict(), learners, runs=2, steps=500, seed=0, keep_q=True)
    np.testing.assert_allclose(study.q[1, :, 0], [[-np.inf, 2e307, 2e307]] * 2)


@pytest.mark.parametrize("reward", [1e308, -1e308])
def test_an_agent_says_so_at_once(reward):
    agent = rl.Agent(1, rl.QLearning(gamma=1, alpha=1), seed=0)
    for _ in range(2):
        agent.act("here")
        agent.observe("here", reward, False)
    for call in agent.act, agent.value, agent.action, lambda _: agent.result():
        with pytest.raises(FloatingPointError, match="diverged within 2 steps"):
            call("here")


def test_an_agent_remembers_its_largest_reward():
    agent = rl.Agent(1, rl.QLearning(gamma=0.5, alpha=0.5), seed=0)
    for reward in 1e12, 0, 0:
        agent.act("here")
        agent.observe("here", reward, False)
        assert agent.result().value("here") > 1e11
