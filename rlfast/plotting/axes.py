"""What all plots share."""

from collections.abc import Sequence
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes

_LONGEST_LABEL = 48
_LONGEST_LEGEND = 20


def axes_or_new(ax: Axes | None, size: tuple[float, float] | None = None) -> Axes:
    """``ax``, or the Axes of a new figure of ``size`` inches."""
    if ax is None:
        from matplotlib import pyplot

        return pyplot.subplots(figsize=size, layout="compressed")[1]
    if not isinstance(ax, Axes):
        raise TypeError(f"ax must be a matplotlib Axes, not {type(ax).__name__}")
    return ax


def plain(label: object) -> str:
    """A label as one short line that matplotlib will not read as mathematics."""
    text = " ".join(str(label).split())
    if len(text) > _LONGEST_LABEL:
        text = text[: _LONGEST_LABEL - 1] + "…"
    return text.replace("$", r"\$")


def name_axes(ax: Axes, xlabel: str, ylabel: str) -> None:
    """Label both axes, above a faint grid."""
    ax.set(xlabel=plain(xlabel), ylabel=plain(ylabel), axisbelow=True)
    ax.grid(alpha=0.3)


def add_legend(ax: Axes, handles: Sequence[Artist], labels: Sequence[Any], **options: Any) -> None:
    """Add to the legend, keeping the entries of earlier calls. One too long to read is left out."""
    for handle, label in zip(handles, labels, strict=True):
        text = plain(label)
        handle.set_label(f" {text}" if text.startswith("_") else text)  # "_" would hide the entry
    entries = len(ax.get_legend_handles_labels()[0])
    if entries > 5:
        options |= {"loc": "upper left", "bbox_to_anchor": (1, 1)}
    if 0 < entries <= _LONGEST_LEGEND:
        ax.legend(fontsize="small", **options)
