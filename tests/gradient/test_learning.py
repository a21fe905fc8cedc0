"""What REINFORCE and imitation reach, against outside truth."""

import math

import numpy as np
import pytest

import rlfast as rl

pytestmark = pytest.mark.unsanitized

gymnasium = pytest.importorskip("gymnasium")


def score_in_gymnasium(run, episodes):
    env, total = gymnasium.make("CartPole-v1"), 0
    for episode in range(episodes):
        observation, _ = env.reset(seed=episode)
        is_over = False
        while not is_over:
            observation, reward, terminated, truncated, _ = env.step(run.action(observation))
            total, is_over = total + reward, terminated or truncated
    return total / episodes


def test_the_short_corridor_has_the_published_best_value():
    best = np.tile([math.sqrt(2) - 1, 2 - math.sqrt(2)], (4, 1))
    value = rl.evaluate(rl.envs.short_corridor(), best, gamma=1).start_value
    assert value == pytest.approx(-11.657, abs=5e-4)


@pytest.mark.parametrize(("seed", "hidden"), [(0, None), (1, None), (2, None), (2, 8)])
def test_the_short_corridor_is_solved_by_a_random_policy(seed, hidden):
    corridor = rl.envs.short_corridor()
    run = rl.train(corridor, rl.Reinforce(gamma=1, hidden=hidden), episodes=100_000, seed=seed)
    assert run.probabilities(0)[1] == pytest.approx(2 - math.sqrt(2), abs=0.035)
    assert rl.evaluate(corridor, run.stochastic_policy, gamma=1).start_value > -11.75


def test_the_defaults_solve_gymnasiums_cart_pole_on_19_seeds_of_20():
    env, learner = rl.envs.cart_pole(), rl.Reinforce(gamma=0.99)
    runs = (rl.train(env, learner, steps=1_000_000, seed=seed) for seed in range(20))
    assert sum(score_in_gymnasium(run, episodes=3) >= 475 for run in runs) >= 19


def test_a_network_separates_what_a_line_cannot():
    corners = np.array([[1, 1], [1, -1], [-1, 1], [-1, -1], [0, 0]])
    state, action = np.divmod(np.arange(8), 2)
    is_right = action == (corners[state].prod(axis=1) > 0)
    mdp = rl.MDP.from_outcomes(state, action, [4] * 8, 1, is_right).with_features(corners)
    learners = rl.grid(rl.Reinforce, gamma=1, policy=["linear", "network"])
    study = rl.sweep(mdp, learners, runs=3, episodes=5000, seed=0, bins=2, greedy_value=True)
    assert study.values[0].max() <= 0.75
    assert np.median(study.values[1, :, -1]) == pytest.approx(1)


def test_a_table_nears_the_optimum_of_taxi():
    taxi = rl.MDP.from_gymnasium("Taxi-v4")
    run = rl.train(taxi, rl.Reinforce(gamma=0.99), steps=3_000_000, seed=0)
    assert run.returns[-5000:].mean() > 7  # the best possible is 7.93


def test_a_problem_that_never_ends_is_still_learnt():
    endless = rl.MDP.from_outcomes([0, 0], ["rest", "work"], [0, 0], 1, [0, 1])
    run = rl.train(endless, rl.Reinforce(gamma=0.9), steps=200_000, seed=0)
    assert set(run.lengths) == {1000}
    assert run.probabilities(0)[1] > 0.9


def test_imitating_an_expert_gives_reinforce_a_start():
    observations = np.random.default_rng(0).normal(size=(500, 4)) * [0.5, 0.5, 0.05, 0.5]
    actions = (observations @ [0.1, 0.5, 10, 2] > 0).astype(int)
    start = rl.imitate(rl.envs.cart_pole(), rl.Reinforce(gamma=0.99), observations, actions, seed=0)
    assert start.steps == 0
    assert score_in_gymnasium(start, episodes=2) == 500
    assert start.resume(episodes=20).returns.mean() > 450


def test_imitation_matches_the_experts_frequencies_in_labels():
    mdp = rl.envs.cliff_walking()
    states, actions = [(3, 0)] * 4 + [(0, 0)], ["up", "up", "up", "left", "down"]
    run = rl.imitate(mdp, rl.Reinforce(gamma=1), states, actions, seed=0)
    assert run.probabilities((3, 0))[mdp.actions.index("up")] == pytest.approx(0.75, abs=0.01)
    assert run.action((0, 0)) == "down"
