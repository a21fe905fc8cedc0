"""Learning curves, convergence traces, parameter studies and bars."""

import numbers
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from rlfast import _checks
from rlfast._statistics import mean_of_present, mean_with_band
from rlfast._types import Floats
from rlfast.plotting.axes import add_legend, axes_or_new, name_axes, plain

_MOST_POINTS = 250
_MOST_POINTS_OF_ONE_RUN = 100


def learning_curves(
    curves: Any,
    *,
    labels: Sequence[Any] | None = None,
    x: ArrayLike | None = None,
    xlabel: str = "episode",
    ylabel: str = "return",
    ax: Axes | None = None,
) -> Axes:
    """Mean curves, each in its 95% confidence band.

    Long curves are averaged over windows. The band is over the runs; for a lone run it is over the
    points of each window. NaN stands for a missing point.

    Args:
        curves: For each learner, an array of (points) or (runs, points). One flat array is taken
            as a single run.
        labels: A name for each learner.
        x: The place of each point; by default 1, 2, 3 and so on.
        xlabel: What ``x`` counts.
        ylabel: What the curves measure.
        ax: Where to draw.
    """
    if not len(curves) or not np.ndim(curves[0]):
        curves = [curves]
    ax = axes_or_new(ax)
    lines = []
    for curve in curves:
        runs = np.atleast_2d(_checks.floats("curves", curve))
        if runs.ndim != 2 or not runs.size:
            raise ValueError(f"a curve needs at least one point, but has shape {np.shape(curve)}")
        places = _places(x, runs.shape[1])[None]
        most = _MOST_POINTS if len(runs) > 1 else _MOST_POINTS_OF_ONE_RUN
        width = -(-runs.shape[1] // most)
        windows = _windows(runs, width)
        samples = mean_of_present(windows, axis=2) if len(runs) > 1 else windows[0].T
        lines.append(_band(ax, mean_of_present(_windows(places, width)[0], axis=1), samples))
    name_axes(ax, xlabel, ylabel)
    if labels is not None:
        add_legend(ax, lines, labels)
    return ax


def convergence(
    traces: Mapping[str, ArrayLike],
    *,
    x: ArrayLike | None = None,
    xlabel: str = "step",
    ylabel: str = "maximum norm",
    ax: Axes | None = None,
) -> Axes:
    """Named errors or changes over time, on a logarithmic scale whose foot is an exact zero."""
    ax = axes_or_new(ax)
    columns = [_checks.floats(name, trace) for name, trace in traces.items()]
    lines = [ax.plot(_places(x, len(y)), y, marker="." if len(y) < 30 else "")[0] for y in columns]
    every = np.concatenate(columns)
    positive = every[np.isfinite(every) & (every > 0)]
    if len(positive) and (every == 0).any():
        foot = 10 ** np.floor(np.log10(max(positive.min(), positive.max() * 1e-16)))
        ax.set_yscale("symlog", linthresh=foot)
        ax.set_ylim(-foot / 4, positive.max() * 3)
    elif len(positive):
        ax.set_yscale("log")
    name_axes(ax, xlabel, ylabel)
    add_legend(ax, lines, list(traces))
    return ax


def parameter_study(
    settings: Sequence[Mapping[str, Any]],
    scores: ArrayLike,
    *,
    over: str | None = None,
    ylabel: str = "mean return",
    ax: Axes | None = None,
) -> Axes:
    """A score against one parameter, with a line for each setting of the others that vary.

    Args:
        settings: The parameters of each learner.
        scores: An array of (learners), or of (learners, runs) for 95% confidence bands.
        over: The parameter on the x axis; by default the one that takes the most values.
        ylabel: What the scores measure.
        ax: Where to draw.
    """
    table = _checks.floats("scores", scores)
    if table.ndim not in (1, 2) or len(table) != len(settings) or not any(settings):
        raise ValueError(f"scores has shape {table.shape}, for {len(settings)} settings")
    names = dict.fromkeys(name for setting in settings for name in setting)
    variety = {name: len({repr(setting.get(name)) for setting in settings}) for name in names}
    over = _checks.one_of("over", over or max(variety, key=variety.__getitem__), variety)
    others = [name for name in names if variety[name] > 1 and name != over]
    groups: dict[str, list[int]] = {}
    for row, setting in enumerate(settings):
        key = ", ".join(f"{name}={setting[name]}" for name in others if name in setting)
        groups.setdefault(key, []).append(row)

    ax = axes_or_new(ax)
    places = _parameter_axis(ax, [setting.get(over) for setting in settings])
    lines = []
    for rows in groups.values():
        rows.sort(key=places.__getitem__)
        lines.append(_band(ax, places[rows], table.reshape(len(table), -1)[rows].T, marker="o"))
    name_axes(ax, over, ylabel)
    if others:
        add_legend(ax, lines, list(groups))
    return ax


def bars(
    labels: Sequence[Any],
    heights: ArrayLike,
    *,
    xlabel: str = "",
    ylabel: str = "",
    ax: Axes | None = None,
) -> Axes:
    """A bar for each label."""
    ax = axes_or_new(ax)
    ax.bar(np.arange(len(labels)), _checks.floats("heights", heights))
    _name_ticks(ax, labels)
    name_axes(ax, xlabel, ylabel)
    return ax


def _name_ticks(ax: Axes, labels: Sequence[Any]) -> None:
    places = range(0, len(labels), 1 + len(labels) // 40)
    texts = [plain(labels[place]) for place in places]
    ax.set_xticks(places, texts, rotation=90 if sum(map(len, texts)) > 50 else 0)


def _parameter_axis(ax: Axes, values: list[Any]) -> Floats:
    """Where each value goes: on a linear scale, a logarithmic one, or in a row of names."""
    if not all(isinstance(v, numbers.Real) and not isinstance(v, bool) for v in values):
        names = list(dict.fromkeys(map(str, values)))
        _name_ticks(ax, names)
        return np.array([names.index(str(value)) for value in values], float)
    distinct = np.unique(np.array(values, float))
    if len(distinct) > 2 and distinct[0] > 0 and np.median(distinct) < 0.3 * distinct[-1]:
        ax.set_xscale("log")
        if len(distinct) <= 12:
            ax.set_xticks(distinct, [f"{value:.3g}" for value in distinct])
            ax.set_xticks([], minor=True)
    return np.array(values, float)


def _places(x: ArrayLike | None, count: int) -> Floats:
    places = np.arange(1.0, count + 1) if x is None else _checks.floats("x", x)
    if places.shape != (count,):
        raise ValueError(f"x has shape {places.shape}, but a curve has {count:,} points")
    return places


def _windows(runs: Floats, width: int) -> Floats:
    """(runs, points) as (runs, windows, width); the first window is padded with NaN."""
    padded = np.pad(runs, [(0, 0), (-runs.shape[1] % width, 0)], constant_values=np.nan)
    return padded.reshape(len(runs), -1, width)


def _band(ax: Axes, x: Floats, samples: Floats, marker: str = "") -> Line2D:
    """Draw the mean of (samples, points) and its confidence interval."""
    mean = mean_of_present(samples, axis=0)
    (line,) = ax.plot(x, mean, marker=marker or ("o" if len(x) == 1 else ""), markersize=4)
    if len(samples) > 1:
        _, low, high = mean_with_band(samples, axis=0)
        ax.fill_between(x, low, high, color=line.get_color(), alpha=0.2, linewidth=0)
    return line
