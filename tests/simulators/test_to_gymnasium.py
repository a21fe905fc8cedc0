import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import rlfast as rl

# In "a", "bet" wins 1 or loses; "wait" is legal only in "b", and pays noise.
BET = rl.MDP.from_outcomes(
    ["a", "a", "b"],
    ["bet", "bet", "wait"],
    ["b", "end", "b"],
    [0.25, 0.75, 1],
    [1, 0, 5],
    reward_std=[0, 0, 2],
    start={"a": 0.9, "b": 0.1},
    time_limit=3,
)


def test_gymnasiums_checker_accepts_them(gambler, field):
    compiled = rl.envs.cart_pole(), gambler, field(3, 2, is_hashed=True)
    for problem in BET, rl.envs.cliff_walking(), *compiled:
        check_env(rl.to_gymnasium(problem))


def test_samples_follow_the_model():
    env = rl.to_gymnasium(BET)
    env.reset(seed=0)
    steps = [(state := env.reset()[0], *env.step(state)[:3]) for _ in range(4000)]
    start, successor, reward, terminated = np.array(steps, float).T
    in_a = start == 0
    assert in_a.mean() == pytest.approx(0.9, abs=0.02)
    assert reward[in_a].mean() == pytest.approx(0.25, abs=0.025)
    assert (reward[~in_a].mean(), reward[~in_a].std()) == pytest.approx((5, 2), abs=0.3)
    np.testing.assert_array_equal(terminated, successor == 2)


def test_masks_illegal_actions_and_the_time_limit():
    env = rl.to_gymnasium(BET.with_start("b"))
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(1)
    assert env.reset(seed=0)[1]["action_mask"].tolist() == [0, 1]
    steps = [env.step(action) for action in (1, 0, np.int64(1))]
    assert [step[4]["illegal_action"] for step in steps] == [False, True, False]
    assert [step[2:4] for step in steps] == [(False, False), (False, False), (False, True)]
    with pytest.raises(ValueError, match="at most 1"):
        env.step(2)
