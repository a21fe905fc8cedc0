import sys

import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.quiver import Quiver

import rlfast as rl
from rlfast import plotting
from rlfast._extras import import_extra


@pytest.fixture
def ax():
    return Figure().subplots()


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def band(ax):
    heights = ax.collections[0].get_paths()[0].vertices[:, 1]
    return heights.min(), heights.max()


def test_a_grid_shows_values_and_arrows(ax):
    mdp = rl.envs.gridworld("..\n#G", step=-1)
    best = rl.solve(mdp, gamma=1)
    assert (
        plotting.value_map(best.v, best.policy, mdp.states, mdp.actions, grid=mdp.grid, ax=ax) is ax
    )
    assert ax.images[-1].get_array().tolist() == [[9, 10], [None, None]]
    (arrows,) = (drawn for drawn in ax.collections if isinstance(drawn, Quiver))
    assert np.sign([arrows.U, arrows.V]).T.tolist() == [[1, 0], [0, 1]]
    assert ax.yaxis_inverted()


def test_other_models_get_dots_whose_labels_stay_text(ax):
    states, actions = [r"$\nope{$", "b", "end"], ["_hidden", r"$\nope$"]
    plotting.value_map(
        [1, 2, 0], [1, 0, -1], states, actions, ax=ax
    ).figure.draw_without_rendering()
    assert [line.get_ydata().tolist() for line in ax.lines] == [[2], [1], [0]]
    assert legend(ax) == [" _hidden", r"\$\nope\$"]


def test_far_apart_pairs_are_not_made_into_an_image(ax):
    assert not plotting.value_map([1, 2], None, [(0, 0), (10**12, 5)], ax=ax).images


def test_the_band_is_a_confidence_interval_over_runs(ax):
    plotting.learning_curves([[[0, 0], [2, 2], [np.nan, np.nan]]], labels=["one"], ax=ax)
    assert ax.lines[0].get_xydata().tolist() == [[1, 1], [2, 1]]
    assert band(ax) == pytest.approx((1 - 12.706, 1 + 12.706), abs=1e-3)  # t, one degree of freedom
    assert legend(plotting.learning_curves([[1, 2]], labels=["two"], ax=ax)) == ["one", "two"]


def test_a_long_curve_is_averaged_in_place(ax):
    x, y = plotting.learning_curves(np.arange(1, 100_004) * 2.0, ax=ax).lines[0].get_data()
    assert len(x) <= 100
    assert y == pytest.approx(2 * x)


@pytest.mark.parametrize(
    ("trace", "scale"), [([1, 0.1], "log"), ([1, 0], "symlog"), ([0], "linear")]
)
def test_an_exact_zero_stays_on_a_convergence_plot(ax, trace, scale):
    assert plotting.convergence({"error": trace}, ax=ax).get_yscale() == scale
    assert ax.get_ylim()[0] < min(trace)


def test_a_study_has_a_line_for_each_other_setting(ax):
    settings = [{"gamma": 1, "n": n, "alpha": a} for n in (1, 4) for a in (1, 0.01, 0.1)]
    plotting.parameter_study(settings, np.arange(6), ax=ax)
    assert (ax.get_xlabel(), ax.get_xscale(), legend(ax)) == ("alpha", "log", ["n=1", "n=4"])
    assert ax.lines[1].get_xydata().tolist() == [[0.01, 4], [0.1, 5], [1, 3]]


def test_bars(ax):
    assert [bar.get_height() for bar in plotting.bars("ab", [3, 4], ax=ax).patches] == [3, 4]


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(ModuleNotFoundError, match=r"matplotlib.*pip install.*\[plot\]"):
        import_extra("matplotlib", "plot")
