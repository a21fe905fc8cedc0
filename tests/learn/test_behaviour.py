"""How often actions, outcomes and starts are drawn."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import rlfast as rl

DRAWS = 100_000


def action_shares(q0, legal=None, **options):
    """The share of each action in a bandit whose values never move; an action pays its index."""
    n = len(q0)
    legal = [[True] * n if legal is None else legal, [False] * n]
    P = np.broadcast_to([0.0, 1.0], (2, n, 2))
    mdp = rl.MDP.from_arrays(P, np.tile(np.arange(n), 2), legal=legal)
    run = rl.train(mdp, rl.QLearning(gamma=1, alpha=0, q0=[q0, q0], **options), steps=DRAWS, seed=0)
    return np.bincount(run.returns.astype(int), minlength=n) / DRAWS


def assert_shares(found, expected):
    expected = np.asarray(expected)
    assert (abs(found - expected) <= 4.5 * np.sqrt(expected * (1 - expected) / DRAWS)).all()


def test_ties_are_even_among_the_legal_actions(level):
    assert_shares(action_shares([2, 1, 1], [False, True, True], epsilon=0), [0, 0.5, 0.5])


@pytest.mark.parametrize("n_actions", [5, 13, 64, 65, 300])
@pytest.mark.parametrize("ties", [1, 3, 5])
def test_epsilon_greedy(n_actions, ties):
    is_best = np.arange(n_actions) >= n_actions - ties
    expected = 0.3 / n_actions + 0.7 * is_best / ties
    assert_shares(action_shares(is_best * 1.0, epsilon=0.3), expected)


def test_exploring_skips_illegal_actions():
    assert_shares(
        action_shares([0, 9, 1, 0], [True, False, True, True], epsilon=0.3), [0.1, 0, 0.8, 0.1]
    )


def test_softmax_is_safe_with_large_values():
    shares = action_shares([1e6, 1e6 + 2, 0, 2e6], [True] * 3 + [False], exploration=rl.Softmax(2))
    assert_shares(shares, [1 / (1 + np.e), np.e / (1 + np.e), 0, 0])


def test_a_count_bonus_fades_with_the_root_of_the_visits():
    # The worse action is taken until 10 / sqrt(N) no longer makes up 1 + the other's bonus.
    taken = action_shares([1, 0], exploration=rl.CountBonus(10))[1] * DRAWS
    assert taken == pytest.approx((10 / (1 + 10 / np.sqrt(DRAWS))) ** 2, abs=1)


def test_epsilon_per_visit_counts_the_states_visits():
    explored = 2 * action_shares([1, 0], epsilon=rl.PerVisit(0.5))[1] * DRAWS
    assert explored == pytest.approx(2 * np.sqrt(DRAWS), rel=0.2)


@pytest.mark.parametrize("n", [2, 3, 7, 200])
def test_outcomes_and_starts_follow_their_probabilities(n):
    chances, index = np.random.default_rng(n).dirichlet(np.ones(n)), np.arange(n)
    by_outcome = rl.MDP.from_outcomes([0] * n, [0] * n, [1] * n, chances, index)
    by_start = rl.MDP.from_outcomes(index, [0] * n, index, 1, index, terminated=True, start=chances)
    for mdp in by_outcome, by_start:
        returns = rl.train(mdp, rl.QLearning(gamma=1), episodes=DRAWS, seed=1).returns
        assert_shares(np.bincount(returns.astype(int), minlength=n) / DRAWS, chances)


def test_noise_on_rewards_is_gaussian():
    mdp = rl.MDP.from_outcomes([0], [0], [1], 1, 3, reward_std=2)
    z = (rl.train(mdp, rl.QLearning(gamma=1), episodes=DRAWS, seed=0).returns - 3) / 2
    assert_allclose([z.mean(), z.std(), np.mean(abs(z) < 1)], [0, 1, 0.6827], atol=0.01)
