import itertools

import gymnasium
import pytest
from gymnasium.wrappers import TransformObservation, TransformReward

import rlfast as rl


def test_the_report_counts_what_was_met(faulty):
    assert rl.check_env(faulty(), steps=23) == (23, 0, 4, 2, 0, 0)
    assert rl.check_env(rl.envs.cart_pole(time_limit=5), steps=20)[:3] == (20, 0, 4)


def test_sound_environments_pass(gambler, field):
    boxes = rl.discretise("MountainCar-v0", 4)
    for env in gambler, field(4, 3, 0.2), "Taxi-v4", gymnasium.make("Blackjack-v1"), boxes:
        assert rl.check_env(env, steps=300).observations > 1


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("fails", "step failed"),
        ("bad_status", "invalid status 7"),
        ("bad_key", "state -1, which is not from 0 to 1"),
        ("bad_reward", "reward nan"),
        ("no_action", "allowed no action"),
        ("bad_feature", "inf as feature 0"),
        ("hidden", "two answers"),
        ("spill", "past the end"),
        ("mask", "follow from the observation"),
    ],
)
def test_each_compiled_fault_is_named(faulty, fault, message):
    with pytest.raises(rl.SimulatorError, match=message):
        rl.check_env(faulty(fault, "featured" if fault == "bad_feature" else "keyed"), steps=20)


def test_live_faults_are_named():
    lake, count = gymnasium.make("FrozenLake-v1"), itertools.count()
    for env, message in [
        (TransformReward(lake, lambda _: next(count)), "different episodes"),
        (TransformReward(lake, str), "gave the reward '0"),
        (TransformObservation(lake, lambda state: state - 1, None), "-1 is outside"),
        (TransformObservation(lake, lambda state: (state, 0), None), "does not hold 1 number"),
        (TransformObservation(lake, str, None), "not made of numbers"),
    ]:
        with pytest.raises(rl.SimulatorError, match=message):
            rl.check_env(env, steps=20)
