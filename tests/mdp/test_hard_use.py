"""The constructors and built-in problems on odd but legal input, and on illegal input."""

import inspect

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal

import rlfast as rl

COLUMNS = {"state": [0, 1], "action": [0, 0], "next_state": [1, 0], "probability": 1, "reward": 0}
SIZED = [
    (rl.envs.gambler, {}),
    (rl.envs.car_rental, {"max_cars": 3}),
    (rl.envs.forest, {}),
    (rl.envs.inventory, {"capacity": 4}),
    (rl.envs.random_walk, {}),
    (rl.envs.maximisation_bias, {}),
    (rl.envs.river_swim, {}),
    (rl.envs.garnet, {"n_states": 5, "n_actions": 2, "branching": 2}),
    (rl.envs.gridworld, {"text": "S.G"}),
    (rl.envs.causeway, {}),
]
PARAMETERS = [
    pytest.param(make, given, name, id=f"{make.__name__}-{name}")
    for make, given in SIZED
    for name in inspect.signature(make).parameters
]


def dense_form(mdp):
    """P, and P times R, from the model's own arrays."""
    d, tables = mdp.dynamics, np.zeros((2, mdp.n_states, mdp.n_actions, mdp.n_states))
    pair = d.outcome_pairs()
    cells = d.pair_states()[pair], d.action[pair], d.next_state
    np.add.at(tables[0], cells, d.probability)
    np.add.at(tables[1], cells, d.probability * d.reward)
    return tables


@pytest.mark.parametrize("seed", range(24))
def test_every_constructor_and_storage_gives_the_same_model(seed):
    rng = np.random.default_rng(seed)
    S, A = [(1, 1), (1, 500), (2, 2), (7, 3), (3, 7), (40, 2)][seed % 6]
    P = rng.multinomial(16, rng.dirichlet(np.ones(S), (S, A))) / 16
    shape = [(S, 1, 1), (S, A, 1), (S, A, S), (1, 1, S)][seed // 6]
    given = rng.integers(-9, 9, shape) * rng.choice([1, 2.0**-100, 2.0**100])
    R = np.broadcast_to(given, P.shape)
    given = given.reshape([(S,), (S, A), (S, A, S), (1, 1, S)][seed // 6])
    legal = rng.random((S, A)) < 0.7
    legal[0, 0] = True

    cells = np.nonzero(np.broadcast_to(legal[..., None], P.shape))
    order = rng.permutation(len(cells[0]))
    columns = [column[order] for column in (*cells, P[cells], R[cells])]
    by_action, flat = P.transpose(1, 0, 2), P.reshape(-1, S)
    models = [
        rl.MDP.from_arrays(P, given, legal=legal),
        rl.MDP.from_arrays(P.astype(np.float32), R, legal=legal),
        rl.MDP.from_arrays(np.repeat(P, 2, axis=2)[..., ::2], R.astype(">f8"), legal=legal),
        rl.MDP.from_arrays(sp.csr_array(flat), given, legal=legal),
        rl.MDP.from_arrays(sp.csc_array(flat), sp.coo_array(R.reshape(-1, S)), legal=legal),
        rl.MDP.from_arrays(by_action, R.transpose(1, 0, 2), layout="ass", legal=legal),
        rl.MDP.from_arrays(
            list(map(sp.csr_array, by_action)), R.transpose(1, 0, 2), layout="ass", legal=legal
        ),
    ]
    if legal.any(axis=0).all():
        models.append(rl.MDP.from_outcomes(*columns))
    for mdp in models:
        assert_array_equal(dense_form(mdp), [P, P * R] * legal[..., None])
        assert_array_equal(mdp.legal, legal)
        assert_array_equal(mdp.dynamics.terminated, mdp.terminal[mdp.dynamics.next_state])
        assert mdp.dynamics.probability.all()


@pytest.mark.parametrize("name", [*COLUMNS, "terminated", "reward_std", "start"])
def test_a_masked_cell_is_never_read(name):
    column = np.ma.masked_array([1, 0] if name != "probability" else [1, 1], [False, True])
    with pytest.raises(ValueError, match=name.removeprefix("next_")):
        rl.MDP.from_outcomes(**COLUMNS | {name: column})


@pytest.mark.parametrize(
    "arguments",
    [
        {"terminal": np.ma.masked_array([0, 2], [True, False])},
        {"legal": np.ma.masked_array(np.ones((3, 1), bool), [True, False, False])},
        {"P": np.ma.masked_equal(np.eye(3), 1)},
        {"R": np.ma.masked_equal([0, 1, 2], 1)},
    ],
)
def test_a_masked_entry_of_an_array_is_never_read(arguments):
    with pytest.raises(ValueError, match=r"masked|legal must be|is nan"):
        rl.MDP.from_arrays(**{"P": np.eye(3), "R": np.zeros(3)} | arguments)


@pytest.mark.parametrize("name", list(COLUMNS))
@pytest.mark.parametrize("column", [[], np.empty(0), np.empty((0, 2), int)])
def test_an_empty_column_is_refused(name, column):
    with pytest.raises(ValueError, match=f"{name} has shape|at least one outcome"):
        rl.MDP.from_outcomes(**COLUMNS | {name: column})


def test_labels_at_the_ends_of_their_range_stay_apart():
    for labels in [-(2**63), 2**63 - 1], [2**63, 2**64 - 1], [2**70, 2**70 + 1]:
        for column in labels, np.array(labels):
            mdp = rl.MDP.from_outcomes(column, column, column[::-1], 1, [1, 2])
            assert mdp.outcomes(labels[1], labels[1]) == [(1, labels[0], 2, False)]


@pytest.mark.parametrize(("make", "given", "name"), PARAMETERS)
def test_a_built_in_problem_is_sound_or_names_the_argument(make, given, name):
    for value in 0, 1, 2, -1, 0.5, 1e-300, 1e308, 10**30, np.nan, "3", True, (0, 1e4):
        try:
            mdp = make(**given | {name: value})
        except (ValueError, TypeError) as error:
            if not any(word in str(error) for word in (name, "map", "reward", "branching")):
                raise
            continue
        d = mdp.dynamics
        assert_allclose(np.add.reduceat(d.probability, d.first_outcome[:-1]), 1, rtol=1e-14)
        assert np.isfinite(d.reward).all()
        assert mdp.start[~mdp.terminal].sum() == pytest.approx(1)


@pytest.mark.parametrize("text", ["\u017f.G", "S.\ufb05", "S\0G", "", "##", "G", "S.\n."])
def test_what_is_no_map_is_refused(text):
    with pytest.raises(ValueError, match="map"):
        rl.envs.gridworld(text)


def test_a_model_from_functions_that_never_closes_is_refused():
    with pytest.raises(ValueError, match="max_states=50"):
        rl.MDP.from_function(0, [0], lambda s, _: [(1, s + 1, 0)], max_states=50)


@pytest.mark.parametrize("reward", [1e308, -1e308])
def test_a_log_of_huge_rewards_needs_no_dead_end_value_unless_it_has_a_dead_end(reward):
    rows = {"state": [0, 1], "action": [0, 0], "reward": [reward, -reward], "terminated": [0, 0]}
    closed, cut_off = (rl.read_log(rows | {"next_state": [1, last]}) for last in (0, 2))
    assert closed.to_mdp(gamma=0.9).outcomes(0, 0) == [(1, 1, reward, False)]
    with pytest.raises(ValueError, match="scale the rewards down"):
        cut_off.to_mdp(gamma=0.9)


@pytest.mark.parametrize("actions", [2, lambda state: 2, lambda state: None])
def test_actions_that_are_no_list_are_named(actions):
    with pytest.raises(TypeError, match=r"actions .* a list"):
        rl.MDP.from_function(0, actions, lambda state, action: [(1, 0, 0)])
