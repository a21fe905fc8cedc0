"""Tree search on odd problems and options, and on several threads."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from search_games import Nim, Reroll, Spending, random_model
from strategies import models, seeds

import rlfast as rl
from rlfast import games

POLE = rl.envs.cart_pole()
PROBLEMS = {
    "connect four": (games.ConnectFour([3] * 6), {}),
    "last move": (games.TicTacToe([0, 1, 2, 4, 3, 5, 7, 6]), {}),
    "go": (rl.go.Board(3), {}),
    "large go": (rl.go.Board(10), {}),
    "model": (random_model(1), {"state": 1, "gamma": 0.9}),
    "cart-pole": (POLE, {"state": np.zeros(4), "gamma": 0.9}),
    "nim": (Nim(5), {}),
    "dice": (Reroll(2), {}),
    "huge scores": (Spending([0, 1, 1], 1e300), {}),
    "tiny scores": (Spending([0, 1, 1], 5e-324), {}),
}


def flat(batch):
    return None, None


options = st.fixed_dictionaries(
    {"simulations": st.sampled_from([1, 2, 150]), "seed": seeds},
    optional={
        "c": st.sampled_from([0, 1e-300, 1e300, np.float32(2)]),
        "selection": st.sampled_from(["uct", "puct"]),
        "prove": st.booleans(),
        "expand_after": st.sampled_from([2, 2**30]),
        "batch": st.sampled_from([1, np.int16(4096)]),
        "virtual_loss": st.sampled_from([1, 1000]),
        "memory": st.sampled_from([40_000, 2**62]),
        "threads": st.sampled_from([2, 5]),
        "evaluator": st.just(flat),
        "mix": st.just(1),
    },
)


def assert_sound(found, legal, budget):
    assert found.action in legal
    assert {found.actions[index] for index in np.flatnonzero(found.visits)} <= set(legal)
    assert found.visits.sum() == found.simulations
    assert found.simulations == budget or found.is_proven
    assert np.array_equal(np.isfinite(found.q), found.visits > 0)
    assert np.isfinite(found.value)


@settings(max_examples=200)
@given(st.sampled_from(list(PROBLEMS)), options)
def test_any_options_give_a_sound_and_repeatable_result(name, options):
    problem, arguments = PROBLEMS[name]
    found = rl.mcts(problem, **arguments, **options)
    legal = found.actions if arguments else problem.legal_moves()
    assert_sound(found, legal, options["simulations"])
    assert found.memory <= options.get("memory", 2**30)
    assert np.array_equal(rl.mcts(problem, **arguments, **options).q, found.q)


@settings(max_examples=40)
@given(models, st.sampled_from([0, 1e-300, 0.5, 1]), st.sampled_from([1, 2, 30]), options)
def test_planning_in_ragged_models_stays_within_the_rewards(mdp, gamma, horizon, options):
    found = rl.mcts(mdp, state=0, gamma=gamma, horizon=horizon, **options)
    assert_sound(found, mdp.actions, options["simulations"])
    assert abs(found.value) <= 2 * sum(gamma**step for step in range(horizon)) + 1e-9


@pytest.mark.parametrize(
    ("n_actions", "unit"),
    [
        *itertools.product([1, 17, 65], [1e-300, 1, 1e300]),
        (5000, 1),
        *(pytest.param(5000, unit, marks=pytest.mark.unsanitized) for unit in (1e-300, 1e300)),
    ],
)
def test_one_state_with_any_number_of_actions(n_actions, unit, level):
    rewards = unit * np.random.default_rng(0).permutation(n_actions)
    zeros = np.zeros(n_actions, int)
    mdp = rl.MDP.from_outcomes(zeros, np.arange(n_actions), zeros, zeros + 1.0, rewards)
    found = rl.mcts(mdp, gamma=0, c=0, simulations=n_actions + 5, seed=0)
    assert found.action == rewards.argmax()
    assert np.array_equal(found.q, rewards)


def read_only(array):
    array.setflags(write=False)
    return array


@pytest.mark.parametrize(
    "form",
    [
        np.float32,
        np.uint8,
        read_only,
        np.asfortranarray,
        np.ndarray.tolist,
        lambda array: array.astype(">f8"),
        lambda array: np.repeat(array, 2, axis=-1)[..., ::2],
    ],
)
def test_an_evaluator_may_answer_in_any_form(form):
    def search(form):
        def evaluator(batch):
            priors = np.array([game.board[-1] + 2.0 for game in batch])
            return form(priors), form(priors[:, 0] % 2)

        return rl.mcts(games.ConnectFour(), simulations=60, evaluator=evaluator, seed=0)

    assert np.array_equal(search(form).q, search(np.asarray).q)


@pytest.mark.parametrize("unit", [2.0**-1070, 2.0**1020])
def test_priors_may_have_any_scale(unit):
    def evaluator(batch):
        return unit * np.array([[8, 4, 2, 1, 1, 0, 0]] * len(batch)), None

    found = rl.mcts(games.ConnectFour(), simulations=16, evaluator=evaluator, batch=1)
    assert found.visits.tolist() == [8, 4, 2, 1, 1, 0, 0]


@settings(max_examples=30)
@given(st.sampled_from(["connect four", "go", "nim"]), options)
def test_a_kept_tree_follows_any_game(name, options):
    game, budget = PROBLEMS[name][0].copy(), options.pop("simulations")
    search, random = rl.TreeSearch(game, **options), np.random.default_rng(0)
    while not game.is_over:
        for _ in range(random.integers(3)):
            found = search.run(simulations=budget)
            assert found.action in game.legal_moves()
            assert set(np.flatnonzero(found.visits)) <= set(game.legal_moves())
        game.play(move := random.choice(game.legal_moves()))
        search.play(move)


@pytest.mark.threaded
@pytest.mark.parametrize("name", ["connect four", "go", "large go", "model", "cart-pole"])
def test_threads_share_a_search(name):
    problem, arguments = PROBLEMS[name]
    arguments = arguments | {"simulations": 200, "prove": False, "seed": 0}
    pooled = [rl.mcts(problem, threads=4, **arguments).q for _ in range(2)]
    assert np.array_equal(*pooled)
    mixed = [rl.mcts(problem, evaluator=flat, mix=0.5, threads=n, **arguments).q for n in (1, 4)]
    assert np.array_equal(*mixed)


@pytest.mark.parametrize(
    ("problem", "arguments", "error", "words"),
    [
        (None, {}, TypeError, "NoneType is not"),
        (Nim(), {"threads": 10**6}, ValueError, "threads must be at most"),
        (Nim(), {"batch": 10**6}, ValueError, "batch must be at most"),
        (Nim(), {"memory": 0}, ValueError, "memory must be at least"),
        (Nim(), {"prove": "no"}, TypeError, "True or False"),
        (Nim(), {"seed": -1}, ValueError, "seed"),
        (Nim(), {"thread": 2}, TypeError, "thread"),
        (type("Wide", (Nim,), {"n_moves": 10**12})(), {}, ValueError, "n_moves must be at most"),
        (type("Odd", (Nim,), {"winner": [0]})(), {}, ValueError, "winner must be"),
        (POLE, {"state": np.zeros(4), "gamma": 1, "horizon": 10**9}, ValueError, "at most"),
    ],
)
def test_bad_input_is_named(problem, arguments, error, words):
    with pytest.raises(error, match=words):
        rl.mcts(problem, simulations=5, **arguments)
