"""A decision tree drawn as an outline, which stays legible with long names."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from numpy.typing import NDArray

from edutree.plots.style import COLOURS, FULL, INK, MUTED, drawing, label

# Places across the figure, in inches.
_BARS, _BAR_WIDTH, _COUNTS, _OUTCOMES = 5.85, 1.45, 5.75, 7.45
_CHARACTERS_AN_INCH = 14.5
_OTHER_CLASSES = "#c5ccd4"


@dataclass(frozen=True)
class Branch:
    """A node. A leaf has an `outcome`; a `folded` node has splits below it that are not shown."""

    depth: int
    text: str
    count: int
    shares: NDArray[np.float64]
    outcome: int | None
    folded: bool


def tree_picture(branches: Sequence[Branch], classes: Sequence[Any]) -> Figure:
    """A line for each node, each given before its children, with a bar of its classes."""
    indent = min(0.3, 2.2 / max(1, *(branch.depth for branch in branches)))
    coloured = sorted(np.argsort(-branches[0].shares, kind="stable")[: len(COLOURS)].tolist())
    colours = dict(zip(coloured, COLOURS, strict=False))
    with drawing(FULL, 0.85 + 0.25 * len(branches)) as (figure, axes):
        ancestors: list[int] = []
        for row, branch in enumerate(branches):
            x = 0.05 + indent * branch.depth
            if branch.depth:
                corner = [x - indent, x - indent, x], [ancestors[branch.depth - 1], row, row]
                axes.plot(*corner, color=MUTED, linewidth=0.9, zorder=1)
            ancestors[branch.depth :] = [row]
            dot = INK if branch.outcome is None else colours.get(branch.outcome, _OTHER_CLASSES)
            axes.plot(x, row, "o", color=dot, markersize=4 if branch.outcome is None else 7)
            _draw_texts(axes, branch, x + 0.1, row, classes)
        _draw_bars(axes, np.array([branch.shares for branch in branches]), colours)
        axes.text(_COUNTS, -1, "rows", ha="right", va="center", color=MUTED)
        axes.text(_OUTCOMES, -1, "outcome", va="center", color=MUTED)
        axes.set(xlim=(-0.05, FULL), ylim=(len(branches) - 0.4, -1.5))
        axes.set_axis_off()
        figure.legend(
            [Patch(color=colour) for colour in colours.values()],
            [label(classes[number], 24) for number in colours],
            loc="outside lower right",
            ncols=min(len(colours), 5),
        )
    return figure


def _draw_texts(axes: Axes, branch: Branch, x: float, row: int, classes: Sequence[Any]) -> None:
    room = int((_COUNTS - 0.5 - x) * _CHARACTERS_AN_INCH)
    axes.text(x, row, label(branch.text, room), va="center")
    axes.text(_COUNTS, row, f"{branch.count:,}", ha="right", va="center", color=MUTED)
    if branch.outcome is not None:
        text = f"{branch.shares[branch.outcome]:.0%} {label(classes[branch.outcome], 16)}"
        axes.text(_OUTCOMES, row, text, va="center")
    elif branch.folded:
        axes.text(_OUTCOMES, row, "splits further", va="center", color=MUTED, style="italic")


def _draw_bars(axes: Axes, shares: NDArray[np.float64], colours: dict[int, str]) -> None:
    rows, left = np.arange(len(shares)), np.full(len(shares), _BARS)
    for number, colour in colours.items():
        axes.barh(rows, _BAR_WIDTH * shares[:, number], 0.62, left, color=colour)
        left = left + _BAR_WIDTH * shares[:, number]
    if len(colours) < shares.shape[1]:
        axes.barh(rows, _BARS + _BAR_WIDTH - left, 0.62, left, color=_OTHER_CLASSES)
