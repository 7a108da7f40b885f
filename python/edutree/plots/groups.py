"""Pictures of groups of students."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from numpy.typing import NDArray

from edutree.plots.style import COLOURS, FULL, INK, drawing, label


def group_map(
    places: NDArray[np.float64],
    groups: NDArray[Any],
    is_outlier: NDArray[np.bool_],
    axis_names: Sequence[Sequence[str]],
) -> Figure:
    """A dot for each student, coloured by group, and a cross for each outlier."""
    with drawing(FULL, 4.8) as (figure, axes):
        size = float(np.clip(9_000 / len(places), 9, 30))
        for group in np.unique(groups[~is_outlier]).tolist():
            members = places[(groups == group) & ~is_outlier]
            colour = COLOURS[(group - 1) % len(COLOURS)]
            axes.scatter(
                members[:, 0], members[:, 1], s=size, color=colour, alpha=0.6, linewidths=0
            )
            badge = {"boxstyle": "circle,pad=0.35", "facecolor": colour, "edgecolor": "white"}
            style: dict[str, Any] = {"color": "white", "weight": "bold", "size": 11, "bbox": badge}
            x, y = members.mean(axis=0)
            axes.text(x, y, str(group), ha="center", va="center", **style)
        # One distant outlier would otherwise squeeze everybody else into a corner.
        low, high = places[~is_outlier].min(axis=0), places[~is_outlier].max(axis=0)
        crosses = places[is_outlier].clip(low - 0.1 * (high - low), high + 0.1 * (high - low))
        if len(crosses):
            x, y = crosses.T
            axes.scatter(x, y, s=26, color=INK, marker="x", linewidths=1, label="outlier")
            figure.legend(loc="outside upper right")
        x_label, y_label = (_axis_label(names) for names in axis_names)
        axes.set(xticks=[], yticks=[], xlabel=x_label, ylabel=y_label)
    return figure


def contrast_grid(
    traits: Sequence[str], headings: Sequence[str], effects: NDArray[Any], texts: NDArray[Any]
) -> Figure:
    """Traits down and groups across, each cell shaded by its effect in standard deviations."""
    with drawing(FULL, 0.7 + 0.29 * len(traits)) as (figure, axes):
        shades = LinearSegmentedColormap.from_list("effect", [COLOURS[1], "#f7f8f9", COLOURS[0]])
        axes.pcolormesh(effects, cmap=shades, vmin=-1.5, vmax=1.5, edgecolors="white", linewidth=2)
        for (row, column), text in np.ndenumerate(texts):
            colour = "white" if effects[row, column] > 0.95 else INK
            axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", color=colour, size=8)
        axes.set_xticks(np.arange(len(headings)) + 0.5, headings)
        axes.set_yticks(np.arange(len(traits)) + 0.5, [label(trait, 46) for trait in traits])
        axes.set(ylim=(len(traits), 0))
        axes.xaxis.tick_top()
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
    return figure


def _axis_label(names: Sequence[str]) -> str:
    return "mostly " + "\nand ".join(label(name, 48) for name in names) if names else ""
