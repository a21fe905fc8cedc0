import numpy as np
import pandas as pd
import pytest

import rlfast as rl
from rlfast.mdp.policies import chain_under, pair_probabilities

MDP = rl.MDP.from_outcomes(list("aab"), ["go", "stay", "go"], ["b", "a", "end"], 1, [1, 2, 3])


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        ("uniform", [0.5, 0.5, 1]),
        ([1, 0, -1], [0, 1, 1]),
        ([[0.25, 0.75], [1, 0], [np.nan, 7]], [0.25, 0.75, 1]),
        ({"a": "stay", "b": "go"}, [0, 1, 1]),
        (lambda state: {"go": 0.5, "stay": 0.5} if state == "a" else "go", [0.5, 0.5, 1]),
    ],
)
def test_forms_of_a_policy(policy, expected):
    assert pair_probabilities(MDP, policy).tolist() == expected


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        ([0, 1, 0], "not legal in state 'b'"),
        ([[0.5, 0.5]] * 3, "state 'b', action 'stay', which is not legal"),
        ([[0.5, 0.4], [1, 0], [0, 0]], "state 'a' sum to 0.9"),
        ({"a": "go"}, "no action for state 'b'"),
        ([0, 0], "has shape"),
    ],
)
def test_a_bad_policy_is_named(policy, message):
    with pytest.raises(ValueError, match=message):
        pair_probabilities(MDP, policy)


def test_the_chain_under_a_policy():
    outcomes = chain_under(MDP, "uniform").outcomes("a", "follow")
    assert outcomes == [(0.5, "b", 1, False), (0.5, "a", 2, False)]


def test_a_series_is_read_by_its_labels():
    mdp = rl.MDP.from_outcomes([1, 1, 2, 2], [1, 2, 1, 2], [3] * 4, 1, 0)
    assert pair_probabilities(mdp, pd.Series({2: 1, 1: 2, 3: 1})).tolist() == [0, 1, 1, 0]


def test_what_is_nearly_a_policy_is_told_how_to_become_one():
    with pytest.raises(TypeError, match=r"Solution; pass its \.policy"):
        rl.evaluate(MDP, rl.solve(MDP, gamma=0.5), gamma=0.5)
    with pytest.raises(TypeError, match="labels as a mapping"):
        rl.evaluate(MDP, ["go", "go", "go"], gamma=0.5)


def test_a_list_is_no_state():
    with pytest.raises(ValueError, match=r"no state \[3, 0\]"):
        rl.solve(rl.envs.cliff_walking(), gamma=1).value([3, 0])
