"""Mistakes that users make with the learners, through the kernels and through their twins."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from strategies import models

import rlfast as rl
from rlfast import _core
from rlfast._models import kernel_model
from rlfast.reference._sampling import find_endless_state

CLIFF = rl.envs.cliff_walking()
Q, REINFORCE = rl.QLearning(gamma=0.9), rl.Reinforce(gamma=0.9)
LOOP = rl.MDP.from_outcomes(["here"], ["stay"], ["here"], [1], [1])


@pytest.mark.parametrize("train", [rl.train, rl.reference.train], ids=["kernel", "twin"])
@pytest.mark.parametrize(
    ("problem", "learner", "options", "cause"),
    [
        (CLIFF, rl.QLearning, {"steps": 5}, "learner must be"),
        (LOOP, Q, {"episodes": 1}, "no episode can end once it is in state 'here'"),
        (LOOP, rl.MonteCarlo(gamma=0.9), {"steps": 5}, "only from finished episodes"),
        (CLIFF, rl.Sarsa(gamma=0.9), {"steps": 5, "sampling": "transitions"}, "one-step QLearning"),
        (CLIFF, REINFORCE, {"steps": 5, "sampling": "transitions"}, "one-step QLearning"),
        (CLIFF, Q, {"episodes": 5, "sampling": "transitions"}, "no episodes"),
        (CLIFF, rl.Reinforce(gamma=0.9, policy="linear"), {"steps": 5}, "linear policy"),
        (rl.envs.cart_pole(), rl.Reinforce(gamma=0.9, policy="tabular"), {"steps": 5}, "tab"),
    ],
)
def test_the_twin_refuses_what_the_kernel_refuses(train, problem, learner, options, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        train(problem, learner, **options)


@pytest.mark.parametrize(
    ("problem", "learner", "taken"),
    [
        ("FrozenLake-v1", Q, "an MDP or a log, not str"),
        (rl.envs.cart_pole(), Q, "an MDP or a log, not CompiledEnv"),
        ("CartPole-v1", REINFORCE, "an MDP or a CompiledEnv, not str"),
    ],
)
def test_the_twin_says_which_problems_it_takes(problem, learner, taken):
    with pytest.raises(TypeError, match=taken):
        rl.reference.train(problem, learner, steps=5)


@given(models)
def test_the_twin_finds_endless_episodes_where_the_kernel_does(mdp):
    found = _core.learn.find_endless_state(kernel_model(mdp))
    assert (find_endless_state(mdp) is None) == (found is None)


def test_the_twin_of_a_prediction_has_no_policy():
    run = rl.reference.train(CLIFF, rl.TD(gamma=0.9, policy="uniform"), steps=5)
    assert list(run.to_frame()) == ["state", "value"]


def test_the_twin_imitates_for_as_long_by_default():
    fast, plain = (
        imitate(CLIFF, REINFORCE, [(3, 0)], CLIFF.actions[:1], seed=0).probabilities((3, 0))
        for imitate in (rl.imitate, rl.reference.imitate)
    )
    np.testing.assert_allclose(fast, plain)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: rl.QLearning(gamma=10**400), "gamma is too large"),
        (lambda: rl.QLearning(gamma=0.9, q0={(0, 0): 1}), "q0 must be a number, not dict"),
        (lambda: rl.Uniform(-1e308, 1e308), "high - low must be finite"),
        (lambda: rl.train(CLIFF, Q, steps=1, progress="no"), "progress must be True or False"),
        (lambda: rl.sweep(CLIFF, "Sarsa", runs=1, steps=1), "not 'Sarsa'"),
        (lambda: rl.sweep(CLIFF, {"mine": Q}, runs=1, steps=1), "not {'mine'"),
        (lambda: rl.sweep(CLIFF, Q, runs=1, steps=1, keep_q=np.ones(2)), "keep_q must be"),
        (lambda: rl.reference.solve(CLIFF), "pass gamma="),
        (lambda: rl.reference.evaluate(CLIFF, "uniform"), "pass gamma="),
        (lambda: rl.imitate(CLIFF, REINFORCE, [(3, 0)], None), "sequences of one length"),
    ],
)
def test_the_cause_is_named(call, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        call()


def test_a_log_does_not_hide_a_misspelt_sampling():
    step = {"state": [0], "action": [0], "reward": [1], "next_state": [1], "terminated": [True]}
    with pytest.raises(ValueError, match="sampling must be one of"):
        rl.train(rl.read_log(step), Q, steps=5, sampling="transition")


def test_q0_may_be_an_array_without_axes():
    assert rl.QLearning(gamma=0.9, q0=np.array(2.0)) == rl.QLearning(gamma=0.9, q0=2)


def test_a_result_cannot_be_changed_through_its_arrays():
    runs = [rl.train(CLIFF, learner, steps=50, seed=0) for learner in (Q, REINFORCE)]
    study = rl.sweep(CLIFF, Q, runs=2, steps=50, seed=0)
    arrays = [getattr(run, name) for run in runs for name in ("v", "policy")]
    assert not any(array.flags.writeable for array in [*arrays, study.steps, study.has_diverged])


def test_learners_that_differ_only_in_a_table_are_told_apart():
    up, right = np.zeros(CLIFF.n_states), np.ones(CLIFF.n_states)
    study = rl.sweep(CLIFF, rl.grid(rl.TD, gamma=0.9, policy=[up, right, up]), runs=1, steps=1)
    assert study.to_frame()["policy"].tolist() == ["table 1", "table 2", "table 1"]


def test_least_costs_are_no_truth_for_a_learner():
    with pytest.raises(ValueError, match="learners maximise"):
        rl.train(CLIFF, Q, steps=5, truth=rl.solve(CLIFF, gamma=0.9, minimize=True))


def test_a_series_in_its_own_order_is_not_read_by_position():
    walk, values = rl.envs.random_walk(3), pd.Series([0.0, 1, 2, 3, 4])
    assert rl.TD(gamma=1, policy="uniform", q0=values).q0.tolist() == [0, 1, 2, 3, 4]
    with pytest.raises(TypeError, match="q0 is read by position"):
        rl.TD(gamma=1, policy="uniform", q0=values[::-1])
    with pytest.raises(TypeError, match="truth is read by position"):
        rl.train(walk, rl.TD(gamma=1, policy="uniform"), steps=9, track=3, truth=values[::-1])
