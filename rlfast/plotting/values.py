"""The value and the best action of each state."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator
from numpy.typing import ArrayLike

from rlfast import _checks
from rlfast._types import Floats, Integers
from rlfast.envs.grids import MOVES
from rlfast.plotting.axes import add_legend, axes_or_new, name_axes, plain

_MOST_WRITTEN_CELLS = 500
_MOST_ARROWS_A_SIDE = 48
_MOST_COLOURS = 10
_WALL, _PIT, _GOAL = (0.25, 0.25, 0.25, 1), (0.7, 0.15, 0.15, 1), (1, 1, 1, 1)


def value_map(
    v: ArrayLike,
    policy: ArrayLike | None,
    states: Sequence[Any],
    actions: Sequence[Any] = (),
    *,
    grid: Sequence[str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Values and best actions: a map if the states are pairs of integers, else a dot per state.

    Args:
        v: The value of each state.
        policy: The index of each state's action, or -1 for none; None draws values alone.
        states: The state labels.
        actions: The action labels. On a map, "up", "right", "down" and "left" become arrows.
        grid: The rows of a grid world's map, to show its walls, pits and goals.
        ax: Where to draw.
    """
    values = _checks.floats("v", v)
    choice = np.full(values.shape, -1) if policy is None else np.asarray(policy, np.int64)
    if not len(states) or not values.shape == choice.shape == (len(states),):
        raise ValueError(f"v and policy must each have an entry for all {len(states):,} states")
    cells = _cells(states, is_grid=grid is not None)
    if cells is None:
        return _dots(axes_or_new(ax), values, choice, states, actions)
    return _map(ax, values, choice, cells, actions, grid)


def _cells(states: Sequence[Any], is_grid: bool) -> Integers | None:
    """The labels as (2, states), if they are pairs of integers that fill much of a rectangle."""
    if not all(
        type(s) is tuple and len(s) == 2 and type(s[0]) is type(s[1]) is int for s in states
    ):
        return None
    cells = np.array(list(states), float).T
    is_compact = np.prod(np.ptp(cells, axis=1) + 1) <= 10 * len(states)
    return cells.astype(np.int64) if is_grid or is_compact else None


def _map(
    ax: Axes | None,
    values: Floats,
    choice: Integers,
    cells: Integers,
    actions: Sequence[Any],
    grid: Sequence[str] | None,
) -> Axes:
    row, column = cells
    top, left = cells.min(axis=1) if grid is None else (0, 0)
    height, width = np.ptp(cells, axis=1) + 1 if grid is None else (len(grid), len(grid[0]))
    inches = min(0.6, 9 / width, 7 / height)
    ax = axes_or_new(ax, (max(width * inches, 2) + 1.6, max(height * inches, 1.5) + 0.8))
    extent = left - 0.5, left + width - 0.5, top + height - 0.5, top - 0.5
    shown = np.full((height, width), np.nan)
    shown[row - top, column - left] = values
    if grid is not None:
        kind = np.array(grid).view("U1").reshape(height, width)
        shown[np.isin(kind, ["X", "G"])] = np.nan  # their zeros would flatten the colour scale
        scenery = np.array([_WALL, _PIT, _GOAL], np.float32)[(kind == "X") + 2 * (kind == "G")]
        ax.imshow(scenery, extent=extent, interpolation="nearest")
        ax.set(xlabel="column", ylabel="row")
    image = ax.imshow(shown, colormaps["viridis"], extent=extent, interpolation="nearest")
    ax.figure.colorbar(image, ax=ax, label="value", fraction=0.05, pad=0.03)
    for axis in ax.xaxis, ax.yaxis:
        axis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))

    has_value = np.isfinite(shown[row - top, column - left])
    ink = np.where(np.ma.filled(image.norm(values), 0) > 0.55, "black", "white")
    has_arrows = len(actions) <= len(MOVES) and set(actions) <= set(MOVES)
    is_written = height * width <= _MOST_WRITTEN_CELLS and max(height, width) <= 25
    if has_arrows:
        stride = -(-max(height, width) // _MOST_ARROWS_A_SIDE)
        on = np.flatnonzero((choice >= 0) & (row % stride == 0) & (column % stride == 0))
        moves = np.reshape([MOVES[action] for action in actions], (-1, 2))[choice[on]]
        place = column[on], row[on] - 0.15 * is_written
        _arrows(ax, place, moves, ink[on], 0.4 if is_written else 0.7 * stride)
    if is_written:
        style: dict[str, Any] = {"ha": "center", "va": "center", "fontsize": 14 * inches}
        for s in np.flatnonzero(has_value):
            ax.text(column[s], row[s] + 0.27, f"{values[s]:.3g}", color=ink[s], **style)
            if choice[s] >= 0 and not has_arrows:
                name = plain(str(actions[choice[s]])[:7])
                ax.text(column[s], row[s] - 0.15, name, color=ink[s], weight="bold", **style)
        for r, c in () if grid is None else np.argwhere(np.isin(kind, ["X", "G"])):
            ax.text(c, r, kind[r, c], color="black", weight="bold", **style)
    return ax


def _arrows(ax: Axes, place: tuple[Any, Any], moves: Any, ink: Any, length: float) -> None:
    if len(moves):
        down, across = moves.T * length
        in_cells: dict[str, Any] = {"angles": "xy", "scale_units": "xy", "units": "xy", "scale": 1}
        shape: dict[str, Any] = {"width": length / 9, "headlength": 4, "headaxislength": 3.5}
        ax.quiver(*place, across, down, color=ink, pivot="middle", headwidth=4, **in_cells, **shape)


def _dots(
    ax: Axes, values: Floats, choice: Integers, states: Sequence[Any], actions: Sequence[Any]
) -> Axes:
    is_numbered = all(type(state) is int for state in states)
    x = np.array(list(states), float) if is_numbered else np.arange(len(states))
    size = float(np.clip(60 / np.sqrt(len(states)), 1.5, 7))
    used = np.unique(choice[choice >= 0]).tolist()

    def draw(which: Any, **style: Any) -> Any:
        is_many = len(states) > 5000
        return ax.plot(x[which], values[which], "o", ms=size, mew=0, rasterized=is_many, **style)[0]

    if len(used) > _MOST_COLOURS:
        dots = ax.scatter(x, values, size**2, np.where(choice < 0, np.nan, choice), linewidths=0)
        scale = ax.figure.colorbar(dots, ax=ax, label="best action")
        _label_ticks(scale.ax.yaxis, actions, 10)
    elif used:
        handles = [draw(choice == action) for action in used]
        names = [actions[action] for action in used]
        add_legend(ax, handles, names, title="best action", markerscale=7 / size)
    draw(choice < 0, color="0.6" if used else "C0")
    if is_numbered:
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    else:
        _label_ticks(ax.xaxis, states, 30)
        ax.tick_params("x", labelrotation=90, labelsize="small")
    name_axes(ax, "state", "value")
    return ax


def _label_ticks(axis: Any, labels: Sequence[Any], most: int) -> None:
    """Show the label at each index, however the axis is zoomed."""
    axis.set_major_locator(MaxNLocator(most, integer=True, min_n_ticks=1))
    axis.set_major_formatter(
        FuncFormatter(lambda x, _: plain(labels[round(x)]) if 0 <= x < len(labels) else "")
    )
