"""Reinforce and imitate on odd problems and arrays, diverging, and from damaged files."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from strategies import models, seeds

import rlfast as rl

CART = rl.envs.cart_pole()
LEARNERS = st.builds(
    rl.Reinforce,
    gamma=st.sampled_from([0.0, 0.9, 1.0]),
    alpha=st.sampled_from([1e-300, 0.3, 1e4]),
    hidden=st.sampled_from([None, 1, 9]),
    baseline=st.booleans(),
    standardise=st.booleans(),
)


def bandit(rewards):
    """One state, whose every action ends the episode."""
    count = len(rewards)
    zeros, ends = np.zeros(count, int), np.ones(count, bool)
    return rl.MDP.from_outcomes(zeros, range(count), zeros, ends * 1.0, rewards, terminated=ends)


@settings(max_examples=60)
@given(models, LEARNERS, st.sampled_from([0, 1, 8, 9]), st.integers(0, 200), seeds)
def test_any_run_is_a_policy_over_the_legal_actions(mdp, learner, n_features, steps, seed):
    if n_features:
        mdp = mdp.with_features(np.random.default_rng(seed).normal(size=(mdp.n_states, n_features)))
    whole = rl.train(mdp, learner, steps=200, seed=seed)
    parts = rl.train(mdp, learner, steps=steps, seed=seed).resume(steps=200 - steps)
    assert np.array_equal(parts.stochastic_policy, whole.stochastic_policy)
    assert np.array_equal(whole.stochastic_policy > 0, mdp.legal)
    assert whole.stochastic_policy.sum(axis=1) == pytest.approx(1.0 * ~mdp.terminal)
    for index, state in enumerate(mdp.states):
        assert np.array_equal(whole.probabilities(state), whole.stochastic_policy[index])
        assert whole.value(state) == whole.v[index]


@pytest.mark.parametrize("hidden", [None, 4])
def test_one_action_and_five_thousand(hidden):
    learner = rl.Reinforce(gamma=1, hidden=hidden)
    assert rl.train(bandit([3.0]), learner, episodes=5, seed=0).probabilities(0) == [1]
    many = bandit(np.zeros(5000))
    assert rl.train(many, learner, episodes=5, seed=0).probabilities(0) == pytest.approx(1 / 5000)
    assert rl.imitate(many, learner, [0], [4321], epochs=5, seed=0).action(0) == 4321


@pytest.mark.parametrize("hidden", [None, 4])
@pytest.mark.parametrize("power", [-330, 330])
def test_the_scale_of_rewards_changes_no_bit(power, hidden):
    plain, scaled = (
        rl.train(
            bandit(np.ldexp([1, 3, -2], k)), rl.Reinforce(gamma=1, hidden=hidden), steps=99, seed=0
        )
        for k in (0, power)
    )
    assert plain.action(0) == 1
    assert np.array_equal(scaled.stochastic_policy, plain.stochastic_policy)


def test_rewards_whose_squares_vanish_are_refused():
    with pytest.raises(ValueError, match="largest reward is 3e-200"):
        rl.train(bandit([1e-200, -3e-200]), rl.Reinforce(gamma=1), steps=1)


ROWS = np.random.default_rng(0).integers(-9, 9, (12, 4)) * 1.0
TAKEN = (ROWS[:, 2] > 0).astype(int)


@pytest.mark.parametrize(
    "observations",
    [
        ROWS.astype(np.float32),
        ROWS.astype(np.int8),
        ROWS.astype(">f8"),
        ROWS.astype(object),
        np.asfortranarray(ROWS),
        ROWS[::-1].copy()[::-1],
        np.frombuffer(ROWS.tobytes()).reshape(12, 2, 2),
        ROWS.tolist(),
    ],
)
def test_every_form_of_an_array_is_imitated_alike(observations):
    plain, other = (
        rl.imitate(CART, rl.Reinforce(gamma=1), *pairs, epochs=3, batch=5, seed=0)
        for pairs in [(ROWS, TAKEN), (observations, np.repeat(TAKEN, 2).astype(np.uint8)[::2])]
    )
    assert np.array_equal(other.weights["weights"], plain.weights["weights"])


def test_a_data_frame_is_imitated_by_its_rows():
    frame = pytest.importorskip("pandas").DataFrame(ROWS, index=range(12, 0, -1))
    run = rl.imitate(CART, rl.Reinforce(gamma=1), frame, frame[2].gt(0) * 1, seed=0)
    assert [run.action(row) for row in ROWS] == TAKEN.tolist()


@pytest.mark.parametrize("adaptive", [False, True])
@pytest.mark.parametrize("hidden", [None, 4])
@pytest.mark.parametrize("n_features", [0, 2])
def test_every_policy_that_diverges_says_so(n_features, hidden, adaptive):
    mdp = bandit([1.0, 2.0])
    mdp = mdp.with_features(np.ones((1, n_features))) if n_features else mdp
    learner = rl.Reinforce(gamma=1, alpha=1e200, hidden=hidden, adaptive=adaptive)
    with pytest.raises(FloatingPointError, match="diverged"):
        rl.train(mdp, learner, episodes=9, seed=0)
    with pytest.raises(FloatingPointError, match="diverged"):
        rl.imitate(mdp, learner, [0, 0], [0, 1], epochs=9, batch=1, seed=0)


@pytest.mark.parametrize("standardise", [False, True])
def test_features_that_overflow_are_not_learnt_from_in_silence(standardise):
    learner = rl.Reinforce(gamma=1, standardise=standardise)
    with pytest.raises(FloatingPointError, match="diverged"):
        rl.imitate(CART, learner, 1e200 * ROWS, TAKEN, epochs=1, seed=0)


@pytest.mark.parametrize("hidden", [None, 3])
@pytest.mark.parametrize(
    "problem",
    [rl.envs.causeway(), CART, rl.discretise(CART, 4, low=[-1] * 4, high=[1] * 4)],
    ids=["model", "features", "bins"],
)
def test_load_refuses_each_damaged_array(problem, hidden, tmp_path, monkeypatch):
    run = rl.train(problem, rl.Reinforce(gamma=0.9, hidden=hidden), episodes=3, seed=0)
    record, path = run._to_record(), tmp_path / "run"
    run.save(path)
    assert rl.load(path).steps == run.steps
    for name, array in record["snapshot"].items():
        others = {key: value for key, value in record["snapshot"].items() if key != name}
        damages = [{name: "text"}, {name: np.append(array, array[:1] if len(array) else [0.0])}]
        if len(array):
            damages.append({})
        if len(array) and array.dtype == float:
            damages.append({name: array * np.nan})
        for damage in damages:
            damaged = record | {"snapshot": others | damage}
            monkeypatch.setattr(rl.Run, "_to_record", lambda _, damaged=damaged: damaged)
            run.save(path)
            with pytest.raises(ValueError, match="is damaged"):
                rl.load(path)


@pytest.mark.threaded
@pytest.mark.parametrize("problem", [rl.envs.short_corridor(), CART], ids=["model", "simulator"])
def test_threads_share_a_problem(problem):
    learners = rl.grid(rl.Reinforce, gamma=0.9, hidden=[None, 4])
    one, four = (
        rl.sweep(problem, learners, runs=4, episodes=40, seed=0, threads=n) for n in (1, 4)
    )
    assert np.array_equal(one.returns, four.returns)


def test_any_nonzero_byte_of_a_flag_is_true():
    odd = np.array([255, 0, 2], np.uint8).view(bool)
    mdp = rl.MDP.from_outcomes([0, 0, 0], [0, 1, 2], [0, 0, 0], 1, 1, terminated=odd)
    assert mdp.dynamics.terminated.tobytes() == b"\1\0\1"
    env = rl.MDP.from_outcomes([0, 0, 0], [0, 1, 2], [1, 1, 1], 1, 0).with_features(np.ones((2, 1)))
    run = rl.train(env, rl.Reinforce(gamma=1), episodes=1, seed=0)
    assert run.probabilities(0, legal=odd).tolist() == [0.5, 0, 0.5]
