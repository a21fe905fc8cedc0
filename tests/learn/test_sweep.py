"""Sweeps: their records, and the ways of dividing them."""

import _thread
import os
import pickle
import signal
import threading
import time
from pathlib import Path

import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rlfast as rl
from rlfast.learning import workers

GRID = rl.envs.gridworld("S...\n.X.G", slip=0.2)
LEARNERS = [*rl.grid(rl.Sarsa, gamma=0.9, alpha=[0.001, 0.3], n=[1, 3]), rl.QLearning(gamma=0.9)]


def small_sweep(**options):
    defaults = {"runs": 14, "episodes": 30, "seed": 5, "bins": 4, "keep_q": True}
    return rl.sweep(GRID, LEARNERS, **defaults | options)


def assert_same_sweep(one, other):
    for name in "q", "returns", "lengths", "steps":
        assert_array_equal(getattr(one, name), getattr(other, name))


def test_grid_varies_the_last_option_fastest():
    assert [(one.alpha, one.n) for one in LEARNERS[:4]] == [
        (0.001, 1),
        (0.001, 3),
        (0.3, 1),
        (0.3, 3),
    ]
    assert len(rl.grid(rl.TD, gamma=np.array([0.5, 1]), policy=np.zeros(8))) == 2
    with pytest.raises(ValueError, match="values of alpha"):
        rl.grid(rl.Sarsa, gamma=1, alpha=[])


@pytest.mark.parametrize("unit", ["episodes", "steps"])
def test_bins_hold_the_means_of_the_episodes_that_end_in_them(unit):
    study = rl.sweep(GRID, LEARNERS, runs=14, **{unit: 30}, bins=4, seed=0)
    assert study.edges.tolist() == [7, 15, 22, 30]
    for place in np.ndindex(5, 14):
        run = study.rerun(*place)
        ends = np.cumsum(run.lengths if unit == "steps" else np.ones(run.episodes))
        for index in range(4):
            is_in = np.searchsorted(study.edges, ends) == index
            means = [x[is_in].mean() if is_in.any() else np.nan for x in (run.returns, run.lengths)]
            assert_allclose([study.returns[place][index], study.lengths[place][index]], means)


def test_errors_and_greedy_values_are_those_of_the_run_at_each_edge():
    truth = rl.solve(GRID, gamma=0.9).q
    study = small_sweep(truth=truth, greedy_value=True)
    for learner, index in np.ndindex(5, 4):
        run = rl.train(GRID, LEARNERS[learner], episodes=study.edges[index], seed=study.seeds[13])
        assert study.errors[learner, 13, index] == abs(run.q - truth).max()
        assert (
            study.values[learner, 13, index] == rl.evaluate(GRID, run.policy, gamma=0.9).start_value
        )


def test_a_greedy_policy_that_never_ends_is_worth_minus_infinity():
    cliff, learner = rl.envs.cliff_walking(), rl.QLearning(gamma=1)
    values = rl.sweep(cliff, learner, runs=2, episodes=200, greedy_value=True, seed=0).values
    assert_allclose(values[0][:, [0, -1]], [[-np.inf, -13]] * 2)


def test_threads_and_the_number_of_runs_change_no_run():
    assert_same_sweep(small_sweep(threads=1), small_sweep(threads=5))
    assert_array_equal(small_sweep(runs=3).q, small_sweep(runs=70).q[:, :3])
    assert len({table.tobytes() for table in small_sweep().q[4]}) == 14


def test_tables_beyond_the_cache(level):
    study = rl.sweep(
        rl.envs.garnet(9000, 6, 3), LEARNERS[4], runs=9, steps=5000, threads=1, keep_q=True
    )
    assert_array_equal(study.q[0, 8], study.rerun(0, 8).q)


def test_summaries():
    study = small_sweep(episodes=400, runs=10)
    mean, low, high = study.mean()
    assert_allclose(mean, study.returns.mean(axis=1))
    assert_allclose(
        (high - low) / 2, 2.262157 * study.returns.std(axis=1, ddof=1) / np.sqrt(10), 1e-6
    )
    assert study.best() is LEARNERS[mean.mean(axis=1).argmax()]
    assert (
        study.best("lengths", last=0.25) is LEARNERS[study.lengths[..., -1].mean(axis=1).argmin()]
    )
    frame = study.to_frame()
    assert list(frame) == [
        "learner",
        "method",
        "alpha",
        "n",
        "run",
        "episodes",
        "returns",
        "lengths",
    ]
    assert (
        frame.query("alpha == 0.3 and n == 3 and run == 2").returns.tolist()
        == study.returns[3, 2].tolist()
    )
    with pytest.raises(AttributeError, match="pass truth="):
        study.mean("errors")


def test_plots():
    from matplotlib.figure import Figure

    curves, parameters = Figure().subplots(2)
    study = rl.sweep(GRID, LEARNERS[:4], runs=3, episodes=10)
    assert study.plot(ax=curves).get_legend().get_texts()[1].get_text() == "alpha=0.001, n=3"
    assert len(study.plot_parameters(ax=parameters).lines) == 2


def test_a_sweep_is_kept(tmp_path):
    small_sweep(runs=2).save(tmp_path / "sweep")
    earlier = rl.load(Path(__file__).parents[1] / "saved/sweep-v1.rlfast")
    for kept in rl.load(tmp_path / "sweep"), earlier, pickle.loads(pickle.dumps(earlier)):
        assert_same_sweep(kept, small_sweep(runs=2))
        assert_array_equal(kept.rerun(1, 1).q, kept.q[1, 1])


@pytest.mark.parametrize("learner", LEARNERS[:2], ids=["lanes", "alone"])
def test_ctrl_c_keeps_the_bins_so_far(learner):
    for delay in 0.3, 2, 10:  # a busy machine may not have filled a bin yet
        threading.Timer(delay, _thread.interrupt_main).start()
        with pytest.raises(rl.Interrupted) as stop:
            rl.sweep(GRID, learner, runs=20, steps=10**9, bins=10**5)
        returns = stop.value.partial.returns
        if np.isfinite(returns[0, 0, 0]):
            break
    assert np.isfinite(returns[0, 0, 0])
    assert np.isnan(returns[..., -1]).all()


def test_a_checkpoint_carries_on_from_its_finished_parts(tmp_path, monkeypatch):
    done, run_part = [], workers.run_part

    def die_on_the_third(plan, jobs, *rest):
        done.append(jobs)
        if len(done) == 3:
            raise SystemExit
        return run_part(plan, jobs, *rest)

    monkeypatch.setattr(workers, "run_part", die_on_the_third)
    with pytest.raises(SystemExit):
        small_sweep(checkpoint=tmp_path, seed=None, threads=1)
    resumed = small_sweep(checkpoint=tmp_path, seed=None, threads=2)
    assert np.concatenate(done[:2] + done[3:]).tolist() == list(range(70))
    assert_same_sweep(resumed, small_sweep(seed=resumed.seed))
    with pytest.raises(ValueError, match="belongs to a sweep with another"):
        small_sweep(checkpoint=tmp_path, seed=None, episodes=31)


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_joblib_changes_no_bit(backend):
    with joblib.parallel_config(backend, n_jobs=2):
        assert workers.count_remote_workers() == 2
        study = small_sweep()
    assert_same_sweep(study, small_sweep())


@pytest.mark.unsanitized
def test_a_dask_cluster_that_loses_a_worker_changes_no_bit(tmp_path):
    from distributed import Client, LocalCluster

    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    options = {"runs": 32, "episodes": 40_000}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster,
        Client(cluster) as client,
    ):
        victim = min(client.run(os.getpid).values())
        parts_at_the_kill = []

        def kill_midway():
            while not (parts := list(tmp_path.glob("part-*"))):
                time.sleep(0.002)
            os.kill(victim, signal.SIGKILL)
            parts_at_the_kill.extend(parts)

        threading.Thread(target=kill_midway, daemon=True).start()
        with joblib.parallel_config("dask"):
            study = small_sweep(checkpoint=tmp_path, **options)
    assert 0 < len(parts_at_the_kill) < len(list(tmp_path.glob("part-*")))
    assert_same_sweep(study, small_sweep(**options))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"runs": 0}, "runs must be at least 1"),
        ({"runs": 10**9}, "past the limit"),
        ({"episodes": 0}, "episodes must be at least 1"),
        ({"threads": 0}, "threads"),
        ({"bins": 0}, "bins"),
    ],
)
def test_bad_sweeps_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        small_sweep(**options)
