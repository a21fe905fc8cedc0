import gymnasium as gym
import pytest

import rlfast as rl


def test_taxi_ends_where_the_flag_says():
    mdp = rl.MDP.from_gymnasium("Taxi-v4")
    assert (mdp.n_states, mdp.n_actions, mdp.time_limit) == (500, 6, 200)
    assert mdp.is_deterministic
    assert (mdp.start > 0).sum() == 300
    assert rl.solve(mdp, gamma=0.99).start_value == pytest.approx(6.327, abs=1e-3)


def test_frozen_lake_has_its_published_values():
    mdp = rl.MDP.from_gymnasium(gym.make("FrozenLake-v1"))
    within_limit = rl.solve(mdp, gamma=1, horizon=mdp.time_limit)
    assert within_limit.start_value == pytest.approx(0.7441903, abs=1e-6)


def test_options_and_impossible_outcomes():
    mdp = rl.MDP.from_gymnasium("FrozenLake-v1", success_rate=1.0, max_episode_steps=7)
    assert mdp.time_limit == 7
    assert mdp.outcomes(0, 2) == [(1, 1, 0, False)]


def test_a_repeated_successor_keeps_its_different_rewards():
    mdp = rl.MDP.from_gymnasium("CliffWalking-v1", is_slippery=True)
    assert mdp.time_limit is None
    assert sorted(o.reward for o in mdp.outcomes(36, 0) if o.next_state == 36) == [-100, -1]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: gym.make("Taxi-v4", fickle_passenger=True), "fickle_passenger"),
        (lambda: gym.wrappers.ClipReward(gym.make("Taxi-v4"), -1, 1), "wrapper ClipReward"),
        (lambda: gym.wrappers.FlattenObservation(gym.make("Taxi-v4")), "FlattenObservation"),
        (lambda: "Blackjack-v1", "no transition table"),
        (lambda: "Nowhere-v0", "cannot make 'Nowhere-v0'"),
        (lambda: 3, "Env or its id"),
    ],
)
def test_what_the_table_does_not_describe_is_refused(make, message):
    with pytest.raises((ValueError, TypeError), match=message):
        rl.MDP.from_gymnasium(make())
