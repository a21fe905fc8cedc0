"""The call and its result."""

import _thread
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from strategies import ragged_model

import rlfast as rl

GRID = rl.envs.causeway(slip=0.1)
LEARNER = rl.QLearning(gamma=0.9)
ENDLESS = rl.MDP.from_outcomes(
    ["a", "a", "b"], ["go", "go", "go"], ["b", "end", "b"], [0.5, 0.5, 1], 0
)
SAVED = Path(__file__).parents[1] / "saved"


def test_the_result_answers_in_labels():
    mdp = rl.MDP.from_outcomes(
        ["a", "a", "b"], ["x", "y", "y"], ["b", "z", "z"], 1, [-1, -5, -2], start="a"
    )
    run = rl.train(mdp, rl.QLearning(gamma=1), episodes=50, seed=0)
    assert run.q.tolist() == [[-3, -5], [-np.inf, -2], [0, 0]]
    assert run.q.flags.c_contiguous
    assert np.shares_memory(run.q, run.q)
    assert run.policy.tolist() == [0, 1, -1]
    assert (run.value("a"), run.action("b"), run.action("z")) == (-3, "y", None)
    assert run.to_frame().to_numpy().tolist() == [["a", -3, "x"], ["b", -2, "y"], ["z", 0, None]]
    assert run.steps == run.lengths.sum()
    assert "QLearning(gamma=1.0), seed 0" in repr(run)


def test_a_prediction_has_values_but_no_policy():
    run = rl.train(rl.envs.random_walk(1), rl.TD(gamma=1, policy={1: "right"}), episodes=3)
    assert list(run.to_frame()) == ["state", "value"]
    assert run.value(1) == 1
    with pytest.raises(AttributeError, match="learns only v"):
        run.action(1)


def test_a_drawn_seed_is_recorded():
    run = rl.train(GRID, LEARNER, steps=1000)
    assert_array_equal(run.q, rl.train(GRID, LEARNER, steps=1000, seed=run.seed).q)
    assert run.seed != rl.train(GRID, LEARNER, steps=0).seed


def test_a_random_start_follows_the_seed_and_spares_terminal_states():
    learner = rl.Sarsa(gamma=1, q0=rl.Uniform(2, 3))
    one, other = (rl.train(GRID, learner, steps=0, seed=seed).q for seed in (0, 1))
    assert not one[GRID.terminal].any()
    assert 2 <= one[~GRID.terminal].min() < 2.1 < 2.9 < one.max() < 3
    assert (one != other)[~GRID.terminal].all()


def test_history_measures_change_and_error():
    mdp = ragged_model(1, 5, 4, 2, 10)
    truth = rl.solve(mdp, gamma=0.9)
    run = rl.train(mdp, LEARNER, episodes=13, seed=0, track=10, truth=truth).resume(episodes=22)
    stops = [rl.reference.train(mdp, LEARNER, episodes=e, seed=0) for e in (0, 10, 20, 30)]
    tables = np.array([stop.q[mdp.legal] for stop in stops])
    assert run.history.episodes.tolist() == [10, 20, 30]
    assert run.history.steps.tolist() == [stop.steps for stop in stops[1:]]
    assert_array_equal(run.history.change, abs(np.diff(tables, axis=0)).max(axis=1))
    assert_array_equal(run.history.error, abs(tables[1:] - truth.q[mdp.legal]).max(axis=1))


@pytest.mark.parametrize("kind", ["values", "returns", "lengths", "history"])
def test_plots(kind):
    from matplotlib.figure import Figure

    ax = Figure().subplots()
    assert rl.train(GRID, LEARNER, episodes=200, track=10).plot(kind, ax=ax) is ax
    assert ax.has_data()


def test_ctrl_c_leaves_a_run_that_resumes():
    threading.Timer(0.1, _thread.interrupt_main).start()
    with pytest.raises(rl.Interrupted) as stop:  # noqa: PT012
        rl.train(rl.envs.river_swim(), LEARNER, steps=10**15, seed=0)
        pytest.fail("the run ended")
    resumed = stop.value.partial.resume(steps=10)
    assert_array_equal(resumed.q, rl.train(resumed.problem, LEARNER, steps=resumed.steps, seed=0).q)


def test_a_bar_shows_on_request_only(capsys):
    rl.train(GRID, LEARNER, steps=20_000_000)
    assert not capsys.readouterr().err
    rl.train(GRID, LEARNER, steps=20_000_000, progress=True)
    assert "steps" in capsys.readouterr().err


def test_threads_share_a_model():
    mdp = rl.envs.garnet(50, 3, 3)
    with ThreadPoolExecutor(4) as pool:
        tables = list(pool.map(lambda _: rl.train(mdp, LEARNER, steps=10**5, seed=0).q, range(8)))
    assert all((table == tables[0]).all() for table in tables)


SAVED_LEARNERS = {
    "q": rl.QLearning(gamma=0.9, q0="random", epsilon=rl.Linear(1, 0.1, episodes=20)),
    "n-step": rl.Sarsa(gamma=0.9, n=4, exploration=rl.Softmax(rl.PerVisit(0.5))),
    "traces": rl.TD(gamma=0.9, lam=0.8, policy="uniform", alpha=rl.Exponential(1, 0.1, steps=99)),
    "double": rl.DoubleQLearning(gamma=0.9, exploration=rl.CountBonus()),
    "monte-carlo": rl.MonteCarlo(gamma=0.9, exploration=rl.EpsilonGreedy(0.5)),
    "sweeping": rl.DynaQ(gamma=0.9, prioritized=True, planning_steps=1),
}


def saved_run(name, steps=43):
    mdp = rl.envs.gridworld("S...\n.X.G", slip=0.2)
    return rl.train(mdp, SAVED_LEARNERS[name], steps=steps, seed=7, track=10)


@pytest.mark.parametrize("name", SAVED_LEARNERS)
def test_a_kept_run_resumes_to_the_same_bits(name, tmp_path):
    saved_run(name).save(tmp_path / "run")
    pickled = pickle.loads(pickle.dumps(saved_run(name)))
    whole = saved_run(name, 143)
    for run in rl.load(tmp_path / "run"), rl.load(SAVED / f"run-{name}-v1.rlfast"), pickled:
        assert run.learner == SAVED_LEARNERS[name]
        assert_array_equal(run.resume(steps=100).q, whole.q)
        assert_array_equal(run.resume(steps=100).history, whole.history)


def test_a_new_default_does_not_change_what_was_saved(tmp_path, monkeypatch):
    call = rl.envs.causeway(slip=0.1), rl.QLearning(gamma=0.9)
    whole, study = (
        rl.train(*call, steps=200, seed=0),
        rl.sweep(*call, runs=1, steps=99, keep_q=True),
    )
    rl.train(*call, steps=100, seed=0).save(tmp_path / "run")
    study.save(tmp_path / "sweep")
    rl.Agent(2, call[1]).save(tmp_path / "agent")
    monkeypatch.setattr(rl.QLearning, "_default_alpha", lambda *_: 0.5)
    monkeypatch.setattr(rl.QLearning, "_default_epsilon", lambda *_: 0.5)
    assert_array_equal(rl.load(tmp_path / "run").resume(steps=100).q, whole.q)
    assert_array_equal(rl.load(tmp_path / "sweep").rerun(0, 0).q, study.q[0, 0])
    assert "alpha=PerVisit(omega=0.55" in repr(rl.load(tmp_path / "agent"))


@pytest.mark.parametrize("learner", [LEARNER, rl.Reinforce(gamma=0.9)], ids=["Q", "Reinforce"])
@pytest.mark.parametrize(
    "damage",
    [{"problem": None}, {"learner": "Sarsa"}, {"seed": None}, {"interval": ("days", 1)}]
    + [{"snapshot": snapshot} for snapshot in ({}, {"q": 1.5}, {"q": np.zeros(3)}, [])],
    ids=repr,
)
def test_a_damaged_run_is_refused_by_load(learner, damage, tmp_path, monkeypatch):
    run = rl.train(rl.envs.causeway(), learner, steps=9, seed=0)
    record = run._to_record() | damage
    monkeypatch.setattr(rl.Run, "_to_record", lambda _: record)
    run.save(tmp_path / "run")
    with pytest.raises(ValueError, match="is damaged"):
        rl.load(tmp_path / "run")


def test_an_unpickled_run_is_read_only():
    run = saved_run("q")
    assert not run.v.flags.writeable
    copy = pickle.loads(pickle.dumps(run))
    assert not any(array.flags.writeable for array in (copy.q, copy.v, copy.returns))


def test_the_truth_must_be_for_the_learners_gamma():
    mdp = rl.envs.causeway()
    truth, learners = rl.solve(mdp, gamma=0.5), rl.grid(rl.QLearning, gamma=[0.5, 0.9])
    with pytest.raises(ValueError, match=r"truth is for gamma=0\.5"):
        rl.train(mdp, learners[1], steps=1, truth=truth)
    with pytest.raises(ValueError, match=r"truth is for gamma=0\.5"):
        rl.sweep(mdp, learners, runs=1, steps=1, truth=truth)
    assert rl.sweep(mdp, learners, runs=1, steps=1, truth=truth.q).errors.shape == (2, 1, 1)


@pytest.mark.parametrize("name", SAVED_LEARNERS)
def test_a_damaged_snapshot_is_refused_or_harmless(name):
    run, refused = saved_run(name), set()
    for key, array in dict(run._snapshot).items():
        for damaged in array[:-1], np.full_like(array, 2**60), np.full_like(array, 77):
            run._snapshot[key] = damaged
            try:
                run.resume(steps=50)
            except ValueError, FloatingPointError:
                refused.add(key)
        run._snapshot[key] = array
    assert refused >= {"q", "walk"}


@pytest.mark.parametrize(
    ("problem", "learner", "options", "error", "message"),
    [
        (GRID, LEARNER, {}, ValueError, "exactly one of episodes= and steps="),
        (GRID, LEARNER, {"episodes": 1, "steps": 1}, ValueError, "exactly one"),
        (GRID, LEARNER, {"steps": -1}, ValueError, "steps must be at least 0"),
        (GRID, LEARNER, {"steps": 2.5}, TypeError, "steps must be an integer"),
        (GRID, LEARNER, {"steps": 1, "seed": -1}, ValueError, "seed"),
        (GRID, LEARNER, {"steps": 1, "track": 0}, ValueError, "track"),
        (GRID, LEARNER, {"steps": 1, "truth": [1, 2]}, ValueError, "truth has shape"),
        (GRID, LEARNER, {"steps": 1, "sampling": "rows"}, ValueError, "sampling"),
        (GRID, LEARNER, {"episodes": 1, "sampling": "transitions"}, ValueError, "no episodes"),
        (GRID, rl.Sarsa(gamma=1), {"steps": 1, "sampling": "transitions"}, ValueError, "one-step"),
        (GRID, rl.QLearning, {"steps": 1}, TypeError, "learner must be"),
        (np.eye(2), LEARNER, {"steps": 1}, TypeError, "problem must be"),
        (GRID, rl.Sarsa(gamma=1, q0=[1, 2]), {"steps": 1}, ValueError, "q0 has shape"),
        (ENDLESS, rl.Sarsa(gamma=1, q0=[0, np.nan, 0]), {"steps": 1}, ValueError, "state 'b'"),
        (ENDLESS, LEARNER, {"episodes": 1}, ValueError, "no episode can end .* 'b'"),
        (ENDLESS, rl.MonteCarlo(gamma=1), {"steps": 1}, ValueError, "finished episodes"),
        (GRID, rl.TD(gamma=1, policy=lambda _: "left"), {"episodes": 1}, ValueError, "can end"),
    ],
)
def test_bad_calls_are_refused(problem, learner, options, error, message):
    with pytest.raises(error, match=message):
        rl.train(problem, learner, **options)


def test_a_trap_that_no_episode_reaches_does_no_harm():
    assert rl.train(rl.envs.gridworld("SG#."), LEARNER, episodes=5).episodes == 5


@pytest.mark.parametrize(
    ("kind", "options", "error", "message"),
    [
        (rl.QLearning, {"gamma": 1.1}, ValueError, "gamma must be at least 0 and at most 1"),
        (rl.QLearning, {"gamma": "0.9"}, TypeError, "gamma must be a number"),
        (rl.QLearning, {"alpha": np.nan}, ValueError, "alpha must be finite"),
        (rl.QLearning, {"alpha": rl.Linear(2, 0, steps=1)}, ValueError, "start of alpha"),
        (rl.QLearning, {"alpha": lambda t: 1 / t}, TypeError, "Linear, Exponential or PerVisit"),
        (rl.QLearning, {"epsilon": -0.1}, ValueError, "epsilon"),
        (rl.QLearning, {"epsilon": 0.1, "exploration": rl.Softmax()}, ValueError, "not both"),
        (rl.QLearning, {"exploration": "softmax"}, TypeError, "exploration"),
        (rl.QLearning, {"q0": "zeros"}, ValueError, "q0"),
        (rl.Sarsa, {"n": 0}, ValueError, "n must be at least 1"),
        (rl.Sarsa, {"n": 2, "lam": 0.5}, ValueError, "n or lam"),
        (rl.Sarsa, {"trace": "replacing"}, ValueError, "needs lam"),
        (rl.Sarsa, {"target": "greedy", "lam": 0.5}, ValueError, "not with lam"),
        (rl.Sarsa, {"target": "uniform", "epsilon": 0}, ValueError, "never try"),
        (rl.ExpectedSarsa, {"exploration": rl.CountBonus()}, ValueError, "probabilities"),
        (rl.MonteCarlo, {"policy": "uniform", "epsilon": 0.1}, ValueError, "no exploration"),
        (rl.DynaQ, {"prioritized": True, "planning_steps": 0}, ValueError, "planning_steps"),
        (rl.TD, {"policy": None}, TypeError, "policy must be"),
    ],
)
def test_senseless_learners_are_refused_when_made(kind, options, error, message):
    with pytest.raises(error, match=message):
        kind(**{"gamma": 0.9, **options})
