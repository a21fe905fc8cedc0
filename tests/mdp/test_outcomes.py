import dataclasses
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rlfast as rl

COLUMNS = {
    "state": ["b", "a", "a", "a"],
    "action": ["go", "stay", "go", "go"],
    "next_state": ["end", "a", "b", "b"],
    "probability": [1, 1, 0.25, 0.75],
    "reward": [5, 0, -1, 2],
}


def model(**changes):
    return rl.MDP.from_outcomes(**COLUMNS | changes)


def test_a_small_model_by_hand():
    mdp = model()
    assert (mdp.states, mdp.actions) == (["a", "b", "end"], ["go", "stay"])
    assert mdp.outcomes("a", "go") == [(0.25, "b", -1, False), (0.75, "b", 2, False)]
    assert mdp.outcomes("b", "go") == [(1, "end", 5, True)]
    assert mdp.legal.tolist() == [[True, True], [True, False], [False, False]]
    assert mdp.terminal.tolist() == [False, False, True]
    assert mdp.start.tolist() == [0.5, 0.5, 0]
    assert repr(mdp) == "<MDP: 3 states, 2 actions, 4 outcomes>"
    with pytest.raises(ValueError, match="state 'b', action 'stay' is not legal"):
        mdp.outcomes("b", "stay")
    with pytest.raises(ValueError, match="no state 'c'"):
        mdp.outcomes("c", "go")


def test_termination_belongs_to_the_transition():
    mdp = model(terminated=[False, False, True, False])
    assert [outcome.terminated for outcome in mdp.outcomes("a", "go")] == [True, False]
    assert not mdp.terminal[1]


def test_determinism_covers_successor_reward_end_and_noise():
    assert model(reward=1).is_deterministic
    assert not model().is_deterministic
    assert not model(reward=1, next_state=["end", "a", "a", "b"]).is_deterministic
    assert not model(reward=1, terminated=[0, 0, 0, 1]).is_deterministic
    assert not model(reward=1, reward_std=0.1).is_deterministic


def test_impossible_outcomes_are_left_out():
    assert model(probability=[1, 1, 0, 1]).outcomes("a", "go") == [(1, "b", 2, False)]


@pytest.mark.parametrize("pair", [[0.3, 0.7 + 5e-15], np.float32([0.1, 0.9]), [0.333333, 0.666666]])
def test_rounding_is_accepted_and_scaled_away(pair):
    outcomes = model(probability=[1, 1, *pair]).outcomes("a", "go")
    assert sum(outcome.probability for outcome in outcomes) == pytest.approx(1, abs=1e-15)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"probability": [1, 1, 0.9, 0.9]}, "state 'a', action 'go' sum to 1.8"),
        ({"probability": [1, 0, 0.5, 0.5]}, "state 'a', action 'stay' sum to 0"),
        ({"probability": [1, 1, -0.5, 1.5]}, "probability of state 'a', action 'go' is -0.5"),
        ({"probability": [np.nan, 1, 0.5, 0.5]}, "probability of state 'b', action 'go' is nan"),
        ({"probability": [1, 1, 1e308, 1e308]}, "state 'a', action 'go' sum to inf"),
        ({"reward": [0, np.inf, 0, 0]}, "reward of state 'a', action 'stay' is inf"),
        ({"reward": [0, None, 0, 0]}, "reward of state 'a', action 'stay' is nan"),
        ({"reward": [0, 10**400, 0, 0]}, "reward must be"),
        ({"reward_std": -1}, "reward_std of state 'a', action 'go' is -1"),
        ({"reward": [1, 2]}, "reward has shape"),
        ({"reward": list("abcd")}, "reward must hold real numbers"),
        ({"action": ["go"]}, "action has shape"),
        ({"next_state": []}, "next_state has shape"),
        ({"terminated": [0, 2, 0, 0]}, "terminated must hold only"),
        ({"state": []}, "at least one outcome"),
        ({"state": "baaa"}, "state must be a sequence"),
        ({"action": [[1], [2], [3], [3]]}, "action labels must be hashable"),
        ({"next_state": [1, 2, np.nan, 3]}, "label is NaN"),
        ({"next_state": pd.Series(["end", "a", None, "b"])}, "label is NaN"),
        ({"next_state": pd.Series([1, 2, None, 3], dtype="Int64")}, "label is NaN"),
        ({"start": "end"}, "'end', which is terminal"),
        ({"start": {"a": 0.5}}, "sum to 0.5"),
        ({"start": {"a": 2, "b": -1}}, "state 'b' the probability -1"),
        ({"start": {"z": 1}}, "no state 'z'"),
        ({"start": {"a", "b"}}, "start must be"),
        ({"start": [1, 0]}, "2 probabilities for 3 states"),
        ({"time_limit": 0}, "time_limit must be at least 1"),
        ({"time_limit": 2.5}, "time_limit must be an integer"),
    ],
)
def test_bad_input_is_named(changes, message):
    with pytest.raises((ValueError, TypeError), match=message):
        model(**changes)


@pytest.mark.parametrize("start", ["b", {"b": 1}, [0, 1, 0], np.array([[0, 1, 0]])])
def test_forms_of_start(start):
    assert model(start=start).start.tolist() == [0, 1, 0]


def test_a_series_of_starts_goes_by_its_labels():
    assert model(start=pd.Series({"b": 0.75, "a": 0.25, "end": 0})).start.tolist()[0] == 0.25


def test_the_model_shares_nothing_with_its_caller():
    arrays = [np.array(c) for c in ([0, 0], [0, 0], [0, 0], [0.5, 0.500001], [1.0, 2.0])]
    ends, start = np.array([False, True]), np.ones(1)
    before = [array.copy() for array in arrays]
    mdp = rl.MDP.from_outcomes(*arrays, terminated=ends, start=start)
    assert all(map(np.array_equal, arrays, before, strict=True))
    for own in (*mdp.dynamics, mdp.start):
        assert not any(np.shares_memory(own, given) for given in (*arrays, ends, start))


@pytest.mark.parametrize("copy", [lambda mdp: mdp, lambda mdp: pickle.loads(pickle.dumps(mdp))])
def test_the_model_is_immutable(copy):
    mdp = copy(model())
    with pytest.raises(dataclasses.FrozenInstanceError):
        mdp.time_limit = 3
    for array in (*mdp.dynamics, mdp.start, mdp.legal, mdp.terminal):
        with pytest.raises(ValueError, match="WRITEABLE"):
            array.flags.writeable = True


def test_a_table_that_cannot_fit_is_refused():
    ids = np.arange(40_000)
    with pytest.raises(ValueError, match="past the limit"):
        rl.MDP.from_outcomes(ids, ids, ids, 1, 0).table_shape()


LABELS = st.sampled_from(
    [
        st.integers(0, 5),
        st.integers(-3, 40),
        st.integers(-(2**63), 2**63 - 1),
        st.integers(0, 2**70),
        st.text("aé😀 7", max_size=20),
        st.tuples(st.integers(0, 2), st.integers(-1, 1)),
        st.sampled_from([0.5, 1.5, 2.0]),
    ]
)
CONTAINERS = st.sampled_from(
    [list, tuple, np.array, pd.Series, pd.Categorical, lambda c: np.fromiter(c[::-1], object)[::-1]]
)


@given(st.data())
def test_any_labels_in_any_containers_and_order_give_the_same_outcomes(data):
    states, actions = data.draw(LABELS), data.draw(LABELS)
    rows = data.draw(st.lists(st.tuples(states, actions, states), min_size=1, max_size=12))
    expected = {}
    for reward, (state, action, successor) in enumerate(rows):
        expected.setdefault((state, action), []).append((successor, reward))
    columns = []
    for column in zip(*rows, strict=True):
        is_huge = isinstance(column[0], int) and max(column) >= 2**63  # NumPy would round them
        columns.append((list if is_huge else data.draw(CONTAINERS))(list(column)))
    probability = [1 / len(expected[row[:2]]) for row in rows]

    mdp = rl.MDP.from_outcomes(*columns, probability, np.arange(len(rows)))
    assert mdp.states == sorted({label for row in rows for label in row[::2]})
    assert mdp.legal.sum() == len(expected)
    for pair, results in expected.items():
        assert [outcome[1:3] for outcome in mdp.outcomes(*pair)] == results


def test_thousands_of_text_labels_stay_apart():
    names = [f"{'x' * (i % 40)}{i}" for i in range(5000)]
    mdp = rl.MDP.from_outcomes(names, [0] * 5000, np.roll(names, -1), 1, np.arange(5000))
    assert mdp.states == sorted(names)
    assert all(mdp.outcomes(names[i - 1], 0)[0].next_state == names[i] for i in range(0, 5000, 7))


def test_labels_of_mixed_kinds_keep_their_first_order():
    labels = ["1", 1, None, ("a", 1), "\ud800", frozenset([2])]
    assert rl.MDP.from_outcomes(labels, [0] * 6, labels, 1, 0).states == labels


def test_a_huge_id_is_only_a_label():
    mdp = rl.MDP.from_outcomes([1, 10**12], [1, 1], [10**12, 1], 1, 0)
    assert (mdp.n_states, mdp.states.index(10**12), mdp.actions) == (2, 1, [1])
    assert all(label not in mdp.states for label in (0, 2, 1.5, "1", np.nan, 10**30, [1]))
