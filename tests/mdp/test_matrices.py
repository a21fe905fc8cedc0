import tracemalloc

import numpy as np
import pytest
import scipy.sparse as sp

import rlfast as rl

# Three ages of a forest; the actions are wait and cut.
P = np.array(
    [[[0.1, 0.9, 0], [1, 0, 0]], [[0.1, 0, 0.9], [1, 0, 0]], [[0.1, 0, 0.9], [1, 0, 0]]], float
)
R = np.array([[0, 0], [0, 1], [4, 2]], float)
R3 = np.repeat(R[:, :, None], 3, axis=2)
BY_ACTION = P.transpose(1, 0, 2)


@pytest.mark.parametrize(
    ("transitions", "rewards", "layout"),
    [
        (P, R, "sas"),
        (P.tolist(), R.tolist(), "sas"),
        (P.astype(np.float32), R3, "sas"),
        (P.reshape(6, 3), R.ravel(), "sas"),
        (np.asfortranarray(P), R3.reshape(6, 3), "sas"),
        (sp.csr_matrix(P.reshape(6, 3)), sp.csr_matrix(R3.reshape(6, 3)), "sas"),
        (sp.csc_array(P.reshape(6, 3)), sp.csr_array(R), "sas"),
        (sp.lil_array(P.reshape(6, 3)), R, "sas"),
        (sp.coo_array(P), sp.coo_array(R3), "sas"),
        (BY_ACTION, R, "ass"),
        (list(BY_ACTION), R3.transpose(1, 0, 2), "ass"),
        ([sp.csr_matrix(m) for m in BY_ACTION], R, "ass"),
        ([sp.dia_array(m) for m in BY_ACTION], [sp.csr_array(R3[:, a]) for a in (0, 1)], "ass"),
    ],
)
def test_every_storage_form_gives_the_published_values(transitions, rewards, layout):
    mdp = rl.MDP.from_arrays(transitions, rewards, layout=layout)
    assert rl.solve(mdp, gamma=0.9).v == pytest.approx([26.244, 29.484, 33.484], abs=1e-5)


def test_rewards_for_acting_in_and_arriving_in_a_state():
    acting, arriving = (rl.MDP.from_arrays(P, rewards) for rewards in ([1, 2, 3], [[1, 2, 3]]))
    assert [outcome.reward for outcome in acting.outcomes(1, 0)] == [2, 2]
    assert [outcome.reward for outcome in arriving.outcomes(1, 0)] == [1, 3]


@pytest.mark.parametrize("terminal", [2, [2], {2}, [False, False, True]])
def test_terminal_and_illegal_rows_are_ignored(terminal):
    broken, rewards = P.copy(), R.copy()
    broken[2], broken[0, 1], rewards[0, 1] = np.nan, 0, -np.inf
    mdp = rl.MDP.from_arrays(broken, rewards, terminal=terminal, legal=[[1, 0], [1, 1], [1, 1]])
    assert mdp.legal.tolist() == [[True, False], [True, True], [False, False]]
    assert mdp.outcomes(1, 0)[1] == (0.9, 2, 0, True)


def test_the_callers_matrix_is_left_alone():
    unsorted = sp.csr_array(([0.25, 0.5, 0.25, 1.0], [1, 0, 1, 1], [0, 3, 4]), (2, 2))
    mdp = rl.MDP.from_arrays(unsorted, np.zeros(2))
    assert (unsorted.indices.tolist(), unsorted.data[0]) == ([1, 0, 1, 1], 0.25)
    assert not any(np.shares_memory(unsorted.indices, own) for own in mdp.dynamics)
    assert sum(o.probability for o in mdp.outcomes(0, 0) if o.next_state == 1) == 0.5


def test_a_sparse_model_is_never_made_dense():
    identity = sp.eye_array(20_000, format="csr")
    tracemalloc.start()
    mdp = rl.MDP.from_arrays([identity] * 2, [identity] * 2, layout="ass")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert mdp.outcomes(777, 1) == [(1, 777, 1, False)]
    assert peak < 500 * mdp.n_outcomes


def changed(index, value):
    copy = P.copy()
    copy[index] = value
    return copy


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"P": changed((1, 0, 0), 0.9)}, "state 1, action 0 sum to 1.8"),
        ({"P": changed((2, 1), 0)}, "state 2, action 1 sum to 0.*legal="),
        ({"P": changed((2, 1, 1), np.nan)}, "state 2, action 1 is nan"),
        ({"P": BY_ACTION}, "layout='sas', P must have shape"),
        ({"P": np.ones((0, 0))}, "P must have shape"),
        ({"P": 1.0}, "P must have shape"),
        ({"P": [[1, 0], [1]]}, "rectangular"),
        ({"P": P + 0j}, "real numbers"),
        ({"P": sp.coo_array(([1.0], ([0], [0])), (10**12, 10**12))}, "past the limit"),
        ({"P": [sp.eye(3), sp.eye(2)], "layout": "ass"}, "differ in shape"),
        ({"P": [sp.eye(3)] * 2}, 'layout="ass"'),
        ({"R": np.ones(5)}, "R has shape"),
        ({"R": sp.coo_array((10**12, 2))}, "R has shape"),
        ({"layout": "ssa"}, "layout must be one of"),
        ({"terminal": [3]}, "terminal names state 3"),
        ({"terminal": [0, 0, 1]}, "looks like a mask"),
        ({"terminal": [0, 1, 2]}, "at least one outcome"),
        ({"legal": np.ones((2, 3))}, "legal must be a mask"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        rl.MDP.from_arrays(**{"P": P, "R": R} | arguments)


def test_other_conventions_are_pointed_to_their_options():
    with pytest.raises(ValueError, match="fits layout='ass'"):
        rl.MDP.from_arrays(BY_ACTION, R)
    with pytest.raises(ValueError, match="fits layout='sas'"):
        rl.MDP.from_arrays(P, R, layout="ass")
    with pytest.raises(ValueError, match="legal="):
        rl.MDP.from_arrays(P, np.where(R == 1, -np.inf, R))
