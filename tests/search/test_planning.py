"""The search in MDPs and compiled environments."""

import numpy as np
import pytest
from search_games import random_model

import rlfast as rl
from rlfast.simulators import OK, TERMINATED


def lottery(sure, prize, chance, offset=0):
    return rl.MDP.from_outcomes(
        ["start"] * 3,
        ["sure", "bet", "bet"],
        ["end"] * 3,
        [1, chance, 1 - chance],
        np.array([sure, prize, 0]) + offset,
    )


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1000, 0), (1e-200, 0), (1, -1e9)])
def test_a_sure_thing_beats_a_fair_lottery_at_any_scale(scale, offset):
    mdp = lottery(0.6 * scale, scale, 0.5, offset)
    for seed in range(20):
        found = rl.mcts(mdp, gamma=1, simulations=3000, seed=seed)
        assert (found.action, found.value) == ("sure", 0.6 * scale + offset)
        assert (found.q[mdp.actions.index("bet")] - offset) / scale == pytest.approx(0.5, abs=0.1)


def test_a_rare_prize_is_found():
    mdp = lottery(0.6, 10, 0.1)
    assert {rl.mcts(mdp, gamma=1, simulations=10**5, seed=s).action for s in range(10)} == {"bet"}


@pytest.mark.parametrize(("gamma", "horizon"), [(1, 1), (1, 6), (0.9, 12), (0, 5)])
def test_root_values_approach_finite_horizon_planning(gamma, horizon):
    errors = np.zeros((4, 2))
    for seed, row in enumerate(errors):
        mdp = random_model(seed)
        exact = rl.solve(mdp, gamma=gamma, horizon=horizon).q[0, 0]
        search = rl.TreeSearch(mdp, state=0, gamma=gamma, horizon=horizon, seed=seed)
        for column, simulations in enumerate([200, 100_000]):
            found = search.run(simulations=simulations)
            row[column] = abs(found.value - exact.max())
        assert found.q == pytest.approx(exact, abs=0.15)
    assert errors[:, 1].max() < 0.025
    assert errors[:, 1].mean() < errors[:, 0].mean() / 3


def test_without_a_horizon_values_approach_the_discounted_optimum():
    # Puterman's two-state example, whose best value from state 0 is 9 at γ = 0.5.
    mdp = rl.MDP.from_outcomes(
        [0, 0, 0, 1], [0, 0, 1, 0], [0, 1, 1, 1], [0.5, 0.5, 1, 1], [5, 5, 10, -1]
    )
    q = [rl.mcts(mdp, state=0, gamma=0.5, simulations=20_000, seed=seed).q for seed in range(16)]
    assert list(np.mean(q, axis=0)) == [pytest.approx(6.75, abs=0.1), pytest.approx(9, abs=1e-3)]


@pytest.mark.parametrize("reward", [0, 7, -1e30])
def test_constant_rewards_are_explored_evenly(reward):
    mdp = rl.MDP.from_outcomes([0] * 100, range(100), [1] * 100, 1, reward)
    found = rl.mcts(mdp, gamma=1, simulations=500)
    assert (set(found.visits), set(found.q)) == ({5}, {reward})


def test_overflow_is_reported():
    mdp = rl.MDP.from_outcomes([0, 0], [0, 1], [0, 0], 1, [1e308, 1e307])
    with pytest.raises(ValueError, match="overflowed"):
        rl.mcts(mdp, gamma=1, horizon=9, simulations=500)


def test_memory_is_limited_under_chance():
    mdp = random_model(0, n_states=500)
    found = rl.mcts(mdp, state=0, gamma=0.9, simulations=20_000, memory=50_000, seed=0)
    assert 30_000 < found.memory <= 50_000


def test_an_evaluator_values_states_by_their_labels():
    mdp = rl.MDP.from_outcomes([*"aabc"], [*"lrll"], [*"bcbc"], 1, [1, 0, 0, 0], start="a")
    worth = {"a": 0, "b": 2, "c": 10}
    found = rl.mcts(
        mdp,
        gamma=0.5,
        simulations=2,
        selection="uct",
        evaluator=lambda states: (None, [worth[state] for state in states]),
    )
    assert (found.action, found.q.tolist()) == ("r", [2, 5])


def test_noise_in_a_continuous_state_does_not_hide_what_lies_deeper():
    pytest.importorskip("numba")

    def reset(state, random, out, parameters):
        return OK

    def step(state, action, random, out, parameters):
        # Three times action 1 pays 1. Action 0 gives up, and pays 0.3 if it is the first.
        state.x += 1 + 1e-12 * (random >> np.uint64(32))
        out.features[0] = state.x
        out.reward = 1.0 * (state.x > 3) if action else 0.3 * (state.x < 2)
        return OK if action and state.x < 3 else TERMINATED

    env = rl.CompiledEnv.from_numba(reset, step, state={"x": float}, n_actions=2, n_features=1)
    options = {"state": env.reset()[0], "gamma": 1, "simulations": 1500, "seed": 0}
    found = rl.mcts(env, **options)
    assert found.q.tolist() == [0.3, pytest.approx(1, abs=0.01)]
    assert np.array_equal(found.q, rl.reference.mcts(env, **options).q)


def test_planning_balances_the_pole():
    env = rl.envs.cart_pole()
    state, _ = env.reset(seed=0)
    for step in range(200):
        before = state.copy()
        action = rl.mcts(env, state=state, gamma=0.99, simulations=300, seed=step).action
        assert np.array_equal(state, before)
        state, _, _, terminated, _ = env.step(state, action)
        assert not terminated


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"gamma": None}, TypeError, "needs gamma"),
        ({"gamma": 1.1}, ValueError, "gamma must"),
        ({"horizon": 0}, ValueError, "horizon must"),
        ({"state": "end"}, ValueError, "terminal"),
        ({"state": "middle"}, ValueError, "no state 'middle'"),
        ({"problem": random_model(0)}, TypeError, "8 starts"),
        ({"problem": rl.envs.cart_pole()}, TypeError, "needs state"),
        ({"problem": rl.envs.cart_pole(), "state": [0.0]}, ValueError, "8 bytes"),
    ],
)
def test_bad_arguments_are_named(options, error, words):
    with pytest.raises(error, match=words):
        rl.mcts(**{"problem": lottery(1, 1, 0.5), "gamma": 1, "simulations": 9} | options)


def test_a_tree_is_not_kept_across_chance():
    with pytest.raises(ValueError, match="chance"):
        rl.TreeSearch(lottery(1, 1, 0.5), gamma=1).play(0)
