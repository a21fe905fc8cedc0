"""Plots of composed programs: decision boundaries, and the front of loss against size."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm, ListedColormap

from rlfast._types import Floats
from rlfast.plotting.axes import add_legend, axes_or_new, name_axes, plain

_GRID = 256
_MOST_POINTS = 3000
_MOST_CLASSES = 10
_MOST_PROBED = 200  # rows, in ranking the columns

Predict = Callable[[Floats], Floats]


def program_map(
    predict: Predict,
    X: Floats,
    y: Any,
    names: Sequence[str],
    *,
    threshold: float,
    title: str,
    ax: Axes | None = None,
) -> Axes:
    """A program's output over two columns, with a line where it crosses ``threshold``."""
    X, y = _shown(X, y)
    ax = axes_or_new(ax)
    ax.set_title(plain(title), fontsize="medium")
    if X.shape[1] == 1:
        line = _axis(X[:, 0])
        if y is not None and y.dtype.kind in "biuf":
            ax.scatter(X[:, 0], y, s=10, color="0.5")
        ax.plot(line, predict(line[:, None]))
        name_axes(ax, names[0], "output")
        return ax
    columns, (across, up), output = _plane(predict, X)
    output = np.ma.masked_invalid(output[:, :, 0])
    distances = np.abs(output.compressed() - threshold)
    reach = float(np.quantile(distances, 0.95)) if distances.size else 1.0
    colours: dict[str, Any] = {"cmap": "coolwarm", "norm": CenteredNorm(threshold, reach or 1.0)}
    mesh = ax.pcolormesh(across, up, output, alpha=0.6, rasterized=True, **colours)
    ax.figure.colorbar(mesh, ax=ax, label="output")
    if distances.size and output.min() < threshold < output.max():
        ax.contour(across, up, output, levels=[threshold], colors="black", linewidths=1.2)
    points = X[:, columns]
    labels = np.unique([] if y is None else y)
    if 0 < len(labels) <= _MOST_CLASSES:
        _scatter_classes(ax, points, y, labels, colormaps["coolwarm"].resampled(len(labels)))
    elif y is not None and y.dtype.kind in "iuf":
        ax.scatter(
            points[:, 0], points[:, 1], c=y, s=14, edgecolors="black", linewidths=0.4, **colours
        )
    else:
        ax.scatter(points[:, 0], points[:, 1], s=6, color="black")
    ax.set(xlabel=plain(names[columns[0]]), ylabel=plain(names[columns[1]]))
    return ax


def class_map(
    scores: Predict,
    X: Floats,
    y: Any,
    names: Sequence[str],
    labels: Any,
    *,
    ax: Axes | None = None,
) -> Axes:
    """The regions in which each class has the highest of ``scores``, over two columns."""
    if X.shape[1] < 2:
        raise ValueError("regions need two columns; with one, plot each program instead")
    X, y = _shown(X, y)
    ax = axes_or_new(ax)
    columns, (across, up), output = _plane(scores, X)
    palette = ListedColormap(colormaps["tab10"](np.arange(len(labels)) % 10))
    limits: dict[str, Any] = {"vmin": -0.5, "vmax": len(labels) - 0.5}
    winners = output.argmax(axis=2)
    ax.pcolormesh(across, up, winners, cmap=palette, alpha=0.25, rasterized=True, **limits)
    if y is None:
        y = labels[scores(X).argmax(axis=1)]
    _scatter_classes(ax, X[:, columns], y, labels, palette)
    ax.set(xlabel=plain(names[columns[0]]), ylabel=plain(names[columns[1]]))
    return ax


def front_plot(
    sizes: Sequence[float], losses: Sequence[Any], best: int, label: str, *, ax: Axes | None = None
) -> Axes:
    """Loss against size, as a staircase, with one member marked."""
    ax = axes_or_new(ax)
    (stairs,) = ax.step(sizes, losses, "o-", where="post", markersize=4)
    marks = ax.plot(sizes[best], losses[best], "*", markersize=14, color=stairs.get_color())
    if min(losses) > 0 and max(losses) > 100 * min(losses):
        ax.set_yscale("log")
    name_axes(ax, "size", "loss")
    add_legend(ax, marks, [label])
    return ax


def _shown(X: Floats, y: Any) -> tuple[Floats, Any]:
    """Evenly spaced rows, few enough to see."""
    if len(X) == 0 or not np.isfinite(X).all():
        raise ValueError("X must have rows to plot, and all of them finite")
    stride = -(-len(X) // _MOST_POINTS)
    if y is None:
        return X[::stride], None
    if np.size(y) != len(X):
        raise ValueError(f"X has {len(X):,} rows, but y has {np.size(y):,} values")
    return X[::stride], np.ravel(y)[::stride]


def _axis(values: Floats) -> Floats:
    margin = 0.05 * np.ptp(values) or 1.0
    return np.linspace(values.min() - margin, values.max() + margin, _GRID)


def _plane(predict: Predict, X: Floats) -> tuple[list[int], list[Floats], Floats]:
    """The two columns that matter most, their axes, and the outputs on that grid."""
    probed = X[:: -(-len(X) // _MOST_PROBED)]
    usual = predict(probed)

    def influence(column: int) -> float:
        shuffled = probed.copy()
        shuffled[:, column] = np.random.default_rng(0).permutation(probed[:, column])
        return float(np.nansum(np.abs(predict(shuffled) - usual)))

    columns = sorted(sorted(range(X.shape[1]), key=influence, reverse=True)[:2])
    across, up = (_axis(X[:, column]) for column in columns)
    line = np.tile(np.median(X, axis=0), (_GRID, 1))
    line[:, columns[0]] = across
    outputs = []
    for height in up:
        line[:, columns[1]] = height
        outputs.append(predict(line).reshape(_GRID, -1))
    return columns, [across, up], np.array(outputs)


def _scatter_classes(ax: Axes, points: Floats, y: Any, labels: Any, palette: Any) -> None:
    style: dict[str, Any] = {"s": 14, "edgecolors": "black", "linewidths": 0.4}
    handles = [
        ax.scatter(points[y == label, 0], points[y == label, 1], color=palette(k), **style)
        for k, label in enumerate(labels)
    ]
    add_legend(ax, handles, labels)
