"""Horizons, sweeps, episodes, and what can be done with a result."""

import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from planning_truth import corner_grid, from_rows

import rlfast as rl

SAVED = Path(__file__).parents[1] / "saved"


def test_a_horizon_has_a_policy_per_step():
    mdp = from_rows(
        ("poor", "spend", "poor", 1, 1),
        ("poor", "study", "rich", 1, 0),
        ("rich", "spend", "rich", 1, 3),
    )
    best = rl.solve(mdp, horizon=3)
    assert best.v.tolist() == [[6, 9], [3, 6], [1, 3], [0, 0]]
    assert [best.action("poor", step) for step in range(3)] == ["study", "study", "spend"]
    assert best.q[2].tolist() == [[1, 0], [3, -np.inf]]
    assert best.to_frame(step=2)["value"].tolist() == [1, 3]
    assert_array_equal(rl.evaluate(mdp, best.policy, horizon=3).v, best.v)
    assert_array_equal(rl.evaluate(mdp, np.eye(2)[best.policy], horizon=3).v, best.v)
    assert rl.evaluate(mdp, lambda state: "spend", horizon=3, gamma=0.5).value("poor") == 1.75
    assert rl.solve(mdp, horizon=1, final=[0, 10], minimize=True).v[0].tolist() == [1, 13]
    with pytest.raises(ValueError, match="step must be at most 2"):
        best.value("poor", 3)


def test_sweeps_match_the_books_figure():
    swept = rl.iterate(corner_grid(), 10, gamma=1, policy="uniform")
    assert swept.history[2, :4].tolist() == [0, -1.75, -2, -2]
    assert swept.v[:4].round(1).tolist() == [0, -6.1, -8.4, -9.0]
    assert swept.changes[:2].tolist() == [1, 1]
    assert swept.action((0, 1)) == "left"
    in_place = rl.iterate(corner_grid(), 1, gamma=1, policy="uniform", in_place=True)
    assert in_place.v[:4].tolist() == [0, -1, -1.25, -1.3125]


def test_simulated_returns_average_to_the_value_on_any_threads():
    mdp = rl.envs.causeway(slip=0.2)
    best = rl.solve(mdp, gamma=0.95)
    one, many = (
        rl.simulate(mdp, best.policy, episodes=20_000, gamma=0.95, seed=1, threads=t)
        for t in (1, 3)
    )
    assert_array_equal(one.returns, many.returns)
    assert one.terminated.all()
    assert one.returns.mean() == pytest.approx(
        best.start_value, abs=4 * one.returns.std() / 20_000**0.5
    )


def test_recorded_steps_are_in_the_models_labels():
    grid = rl.envs.gridworld("S.G")
    episodes = rl.simulate(grid, lambda cell: "right", episodes=2, record=True)
    rows = episodes.to_frame().to_numpy().tolist()
    assert rows[2:] == [
        [1, (0, 0), "right", -0.1, (0, 1), False],
        [1, (0, 1), "right", 10, (0, 2), True],
    ]
    with pytest.raises(ValueError, match="record=True"):
        rl.simulate(grid, "uniform", episodes=1).transitions()


def test_episodes_that_cannot_end_need_a_limit():
    with pytest.raises(ValueError, match="time_limit="):
        rl.simulate(rl.envs.forest(), "uniform", episodes=1)
    cut = rl.simulate(rl.envs.forest().with_time_limit(7), "uniform", episodes=1)
    assert (cut.lengths[0], cut.terminated[0]) == (7, False)


@pytest.mark.parametrize("options", [{"gamma": 1}, {"horizon": 4}, {"average": True}])
def test_results_survive_saving_and_pickling(tmp_path, options):
    grid = corner_grid()
    for result in rl.solve(grid, **options), rl.evaluate(grid, "uniform", **options):
        result.save(tmp_path / "result")
        for copy in rl.load(tmp_path / "result"), pickle.loads(pickle.dumps(result)):
            assert repr(copy) == repr(result)
            assert_array_equal(copy.q, result.q)
            assert copy.action((0, 1)) == result.action((0, 1))
        ax = Figure().subplots()
        assert result.plot(ax=ax) is ax
        with pytest.raises(ValueError, match="read-only"):
            result.v[0] = 1


def test_files_of_the_first_version_open():
    best = rl.load(SAVED / "solution-v1.rlfast")
    assert_allclose(best.v, [26.244, 29.484, 33.484])
    assert best.best_actions(2) == ["wait"]
    assert rl.load(SAVED / "evaluation-v1.rlfast").q[2].tolist() == [4, 2]


def test_small_models_do_not_import_scipy():
    code = """if True:
        import sys, rlfast as rl
        mdp = rl.envs.causeway(slip=0.1)
        rl.evaluate(mdp, rl.solve(mdp, gamma=1).policy, gamma=1)
        sys.exit("scipy" in sys.modules)"""
    subprocess.run([sys.executable, "-c", code], check=True)
