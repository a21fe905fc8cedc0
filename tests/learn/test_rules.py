"""Each rule's arithmetic by hand, in the kernel and in the reference."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rlfast as rl

pytestmark = pytest.mark.parametrize(
    "train", [rl.train, rl.reference.train], ids=["kernel", "twin"]
)

CHAIN = rl.MDP.from_outcomes([0, 1, 2], [0, 0, 0], [1, 2, 3], 1, [1, 2, 4], start=0)
LOOP = rl.MDP.from_outcomes([0], [0], [0], 1, 1)
# From state 0 the only action pays 1 and leads to state 1, whose two actions pay 10 and 20.
FORK = rl.MDP.from_outcomes([0, 1, 1], [0, 0, 1], [1, 2, 2], 1, [1, 10, 20], start=0)
FORK_Q0 = [[0, 0], [8, 4], [0, 0]]


def chain_values(train, learner, episodes=1):
    return train(CHAIN, learner, episodes=episodes, seed=0).v[:3].tolist()


def fork_outcomes(train, learner):
    """Q(0, 0) after one episode, for each of the two returns that it can have."""
    runs = [train(FORK, learner, episodes=1, seed=seed) for seed in range(16)]
    return {run.returns[0]: pytest.approx(run.q[0, 0]) for run in runs}


def test_q_learning_backs_up_the_maximum_whatever_it_does_next(train):
    learner = rl.QLearning(gamma=0.5, alpha=0.5, epsilon=1, q0=FORK_Q0)
    assert fork_outcomes(train, learner) == {11: 0.5 * (1 + 0.5 * 8), 21: 0.5 * (1 + 0.5 * 8)}


def test_sarsa_backs_up_the_action_that_it_then_takes(train):
    learner = rl.Sarsa(gamma=0.5, alpha=0.5, epsilon=1, q0=FORK_Q0)
    assert fork_outcomes(train, learner) == {11: 0.5 * (1 + 0.5 * 8), 21: 0.5 * (1 + 0.5 * 4)}


def test_sarsa_draws_its_next_action_before_the_update(train):
    # The update sinks action 0 below action 1, but action 0 has already been drawn again.
    mdp = rl.MDP.from_outcomes([0, 0], [0, 1], [0, 0], 1, [-10, 0])
    options = {"gamma": 0, "alpha": 0.5, "epsilon": 0, "q0": [[2, 1]]}
    assert train(mdp, rl.Sarsa(**options), steps=2).q.tolist() == [[-7, 1]]
    assert train(mdp, rl.QLearning(**options), steps=2).q.tolist() == [[-4, 0.5]]


@pytest.mark.parametrize(
    ("exploration", "mean"),
    [
        (rl.EpsilonGreedy(0.5), 0.75 * 8 + 0.25 * 4),
        (rl.Softmax(4), (8 * math.e + 4) / (math.e + 1)),
    ],
)
def test_expected_sarsa_backs_up_the_mean_under_its_policy(train, exploration, mean):
    run = train(
        FORK, rl.ExpectedSarsa(gamma=0.5, alpha=1, exploration=exploration, q0=FORK_Q0), steps=1
    )
    assert run.q[0, 0] == pytest.approx(1 + 0.5 * mean)


def test_double_q_values_one_estimates_choice_by_the_other(train):
    # Episode 1 sets one estimate of state 1 to 2. In episode 2, state 0 gains 1 + 0.5 * 2 only if
    # the other estimate is the one updated. The table shows the mean of the two.
    mdp = rl.MDP.from_outcomes([0, 1], [0, 0], [1, 2], 1, [0, 2], start=0)
    runs = [train(mdp, rl.DoubleQLearning(gamma=0.5, alpha=1), steps=3, seed=s) for s in range(16)]
    assert {tuple(run.v[:2]) for run in runs} == {(0, 1), (0.5, 1)}


@pytest.mark.parametrize(("n", "expected"), [(1, [1, 2, 4]), (2, [2, 4, 4]), (10, [3, 4, 4])])
@pytest.mark.parametrize("kind", [rl.QLearning, rl.Sarsa, rl.ExpectedSarsa, rl.TD])
def test_n_step_returns(train, kind, n, expected):
    policy = {"policy": "uniform"} if kind is rl.TD else {}
    assert chain_values(train, kind(gamma=0.5, alpha=1, n=n, **policy)) == expected


@pytest.mark.parametrize("n", [2, 3, 5, 7])
def test_n_step_returns_along_a_long_chain(train, n):
    rewards, q0 = np.arange(20.0) ** 2, np.append(np.arange(20.0) - 7, 0)
    mdp = rl.MDP.from_outcomes(range(20), [0] * 20, range(1, 21), 1, rewards, start=0)
    run = train(mdp, rl.Sarsa(gamma=0.9, alpha=1, n=n, q0=q0), episodes=1)
    expected = [
        np.polyval(rewards[s : s + n][::-1], 0.9) + 0.9**n * q0[min(s + n, 20)] for s in range(20)
    ]
    assert_allclose(run.v[:20], expected)


def test_tree_backup_stops_at_an_exploring_action(train):
    learner = rl.QLearning(gamma=0.5, alpha=1, epsilon=1, n=2, q0=FORK_Q0)
    assert fork_outcomes(train, learner) == {11: 1 + 0.5 * 10, 21: 1 + 0.5 * 8}


def test_importance_sampling_weighs_the_surprise(train):
    target = [[1, 0], [0.25, 0.75], [0, 0]]  # worth 5 in state 1, with ratios 0.5 and 1.5
    learner = rl.Sarsa(gamma=0.5, alpha=1, epsilon=1, n=2, q0=FORK_Q0, target=target)
    assert fork_outcomes(train, learner) == {
        11: 1 + 0.5 * (5 + 0.5 * (10 - 8)),
        21: 1 + 0.5 * (5 + 1.5 * (20 - 4)),
    }


@pytest.mark.parametrize("trace", ["accumulating", "replacing", "true_online"])
def test_traces_give_the_lambda_return_and_end_with_the_episode(train, trace):
    learner = rl.Sarsa(gamma=1, alpha=1, lam=0.5, trace=trace)
    assert chain_values(train, learner) == [1 + 0.5 * 2 + 0.25 * 4, 2 + 0.5 * 4, 4]
    assert chain_values(train, learner, episodes=2) == [1 + 0.5 * 4 + 0.5 * 6, 6, 4]


@pytest.mark.parametrize(("trace", "weight"), [("accumulating", 1.25), ("replacing", 1)])
def test_a_revisit_adds_to_a_trace_or_replaces_it(train, trace, weight):
    run = train(LOOP, rl.Sarsa(gamma=0.5, alpha=0.5, lam=0.5, trace=trace), steps=2)
    assert run.v[0] == 0.5 + 0.5 * weight * (1 + 0.5 * 0.5 - 0.5)


def test_true_online_traces_equal_the_online_lambda_return(train):
    gamma, alpha, lam, steps = 0.9, 0.4, 0.7, 9
    states, rewards = np.arange(steps + 1) % 3, np.array([1.0, -2, 5])
    tables = [np.array([0.5, -1, 2])]
    for horizon in range(1, steps + 1):
        v = tables[0].copy()
        for t in range(horizon):
            target = tables[horizon - 1][states[horizon]]
            for k in range(horizon - 1, t - 1, -1):
                estimate = tables[k][states[k + 1]]
                target = rewards[states[k]] + gamma * ((1 - lam) * estimate + lam * target)
            v[states[t]] += alpha * (target - v[states[t]])
        tables.append(v)
    ring = rl.MDP.from_outcomes([0, 1, 2], [0] * 3, [1, 2, 0], 1, rewards, start=0)
    learner = rl.TD(policy="uniform", gamma=gamma, alpha=alpha, lam=lam, q0=tables[0])
    assert_allclose(train(ring, learner, steps=steps).v, tables[-1])


@pytest.mark.parametrize("trace", ["accumulating", "replacing", "true_online"])
def test_watkins_cuts_the_traces_at_an_exploring_action(train, trace):
    learner = rl.QLearning(gamma=0.5, alpha=1, epsilon=1, lam=0.5, trace=trace, q0=FORK_Q0)
    assert fork_outcomes(train, learner) == {11: 5 + 0.25 * (10 - 8), 21: 5}


@pytest.mark.parametrize(("first_visit", "expected"), [(True, 3), (False, (3 + 2 + 1) / 3)])
def test_monte_carlo_averages_returns(train, first_visit, expected):
    learner = rl.MonteCarlo(gamma=1, policy="uniform", first_visit=first_visit)
    assert train(LOOP.with_time_limit(3), learner, episodes=1).v[0] == expected
    assert chain_values(train, rl.MonteCarlo(gamma=0.5, alpha=0.5)) == [1.5, 2, 2]


def test_dyna_replays_what_it_has_seen(train):
    assert chain_values(train, rl.DynaQ(gamma=0.5, planning_steps=0)) == [1, 2, 4]
    assert chain_values(train, rl.DynaQ(gamma=0.5, planning_steps=100)) == [3, 4, 4]


@pytest.mark.parametrize(("steps", "expected"), [(1, [1, 2, 4]), (2, [2, 4, 4]), (3, [3, 4, 4])])
def test_prioritized_sweeping_works_backwards(train, steps, expected):
    assert (
        chain_values(train, rl.DynaQ(gamma=0.5, planning_steps=steps, prioritized=True)) == expected
    )


EVERY_KIND = [
    (rl.QLearning, {}),
    (rl.QLearning, {"n": 3}),
    (rl.QLearning, {"lam": 0.5}),
    (rl.Sarsa, {}),
    (rl.Sarsa, {"n": 8}),
    (rl.Sarsa, {"n": 2, "target": "greedy"}),
    (rl.Sarsa, {"lam": 0.5, "trace": "replacing"}),
    (rl.ExpectedSarsa, {}),
    (rl.DoubleQLearning, {}),
    (rl.MonteCarlo, {}),
    (rl.DynaQ, {"planning_steps": 1}),
    (rl.DynaQ, {"planning_steps": 1, "prioritized": True}),
    (rl.TD, {"policy": "uniform"}),
]


@pytest.mark.parametrize(("kind", "options"), EVERY_KIND)
def test_a_truncated_episode_bootstraps(train, kind, options):
    run = train(LOOP.with_time_limit(5), kind(gamma=0.9, alpha=1, **options), episodes=100, seed=0)
    assert run.v[0] == pytest.approx(10, abs=1e-3)
    assert_array_equal([run.returns, run.lengths], np.full((2, 100), 5))


@pytest.mark.parametrize(("kind", "options"), EVERY_KIND)
def test_no_value_leaks_across_a_termination(train, kind, options):
    mdp = rl.MDP.from_outcomes([0], [0], [0], 1, 1, terminated=True, time_limit=1)
    run = train(mdp, kind(gamma=0.9, alpha=1, q0=100, **options), episodes=20, seed=0)
    assert run.v[0] == pytest.approx(1)


@pytest.mark.parametrize(
    ("alpha", "expected"),
    [
        (rl.Linear(0.5, 0.1, steps=2), [0.5, 0.3, 0.1, 0.1]),
        (rl.Linear(0.1, 0.5, episodes=4), [0.1, 0.1, 0.2, 0.2]),
        (rl.Exponential(0.8, 0.2, steps=2), [0.8, 0.4, 0.2, 0.2]),
        (rl.PerVisit(1, 0.6), [0.6, 0.3, 0.2, 0.15]),
        (rl.PerVisit(0.5, 0.6), 0.6 / np.sqrt([1, 2, 3, 4])),
    ],
)
def test_schedules_follow_their_clocks(train, alpha, expected):
    learner = rl.QLearning(gamma=0, alpha=alpha)
    gaps = [1 - train(LOOP.with_time_limit(2), learner, steps=steps).v[0] for steps in range(5)]
    assert_allclose(1 - np.divide(gaps[1:], gaps[:-1]), expected)
