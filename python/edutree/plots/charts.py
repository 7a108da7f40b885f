"""General charts. Each returns a matplotlib figure, and takes users' names as plain text."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import ArrayLike

from edutree.plots.style import COLOURS, FULL, HALF, INK, MUTED, drawing, label


def bars(
    names: Sequence[Any],
    values: ArrayLike,
    axis_label: str,
    *,
    percent: bool = False,
    width: float = FULL,
) -> Figure:
    """One horizontal bar for each name, the first at the top."""
    with drawing(width, 0.7 + 0.25 * len(names)) as (figure, axes):
        drawn = axes.barh(range(len(names)), values, height=0.68)
        axes.bar_label(drawn, fmt="{:.0%}" if percent else "{:.3g}", padding=3, color=MUTED)
        axes.set_yticks(range(len(names)), [label(name, int(width * 6)) for name in names])
        axes.set(xlabel=axis_label, ylim=(len(names) - 0.4, -0.6), xmargin=0.1)
        axes.tick_params(axis="y", length=0)
        if percent:
            axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
            axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return figure


def curves(
    lines: Mapping[Any, tuple[ArrayLike, ArrayLike]],
    x_label: str,
    y_label: str,
    *,
    diagonal: str | None = None,
    markers: bool = False,
    width: float = HALF,
) -> Figure:
    """Named (x, y) lines. With `diagonal`, both axes are shares and y = x is drawn by that name."""
    with drawing(width) as (figure, axes):
        drawn = [
            axes.plot(x, y, marker="o" if markers else "", markersize=4, clip_on=False)[0]
            for x, y in lines.values()
        ]
        names = [label(name) for name in lines]
        if diagonal is not None:
            drawn += axes.plot([0, 1], [0, 1], color=MUTED, linestyle=":", linewidth=1.2)
            names.append(diagonal)
            _share_axes(axes)
        elif all(np.asarray(x).dtype.kind in "iu" for x, _ in lines.values()):
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.set(xlabel=x_label, ylabel=y_label)
        axes.grid()
        if len(drawn) > 1:
            axes.legend(drawn, names, loc="best" if diagonal is None else "lower right")
    return figure


def trends(
    steps: Sequence[Any], lines: Mapping[str, ArrayLike], y_label: str, *, percent: bool = False
) -> Figure:
    """Named lines with a value at each of the named steps, such as weeks."""
    with drawing(FULL) as (figure, axes):
        for name, values in lines.items():
            axes.plot(np.asarray(values), marker="o", markersize=4, clip_on=False, label=name)
        # Up to eight names fit side by side.
        named = range(0, len(steps), -(-len(steps) // 8))
        axes.set_xticks(named, [label(steps[step], 14) for step in named])
        axes.set(ylabel=y_label)
        axes.grid()
        if percent:
            axes.set(ylim=(0, 1))
            axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        if len(lines) > 1:
            axes.legend()
    return figure


def confusion(
    counts: ArrayLike, classes: Sequence[Any], rows: Sequence[Any], least: int = 0
) -> Figure:
    """Students by real class (rows) and predicted class (columns), shaded by share of the row.

    `rows` names the real classes, which may be only some. A count under `least` is not given.
    """
    table = np.asarray(counts)
    few = (table > 0) & (table < least)
    # The shade must not give a hidden count away either.
    shares = np.where(few, least / 2, table) / np.maximum(table.sum(axis=1, keepdims=True), 1)
    size = len(classes)
    names = [label(name, 14) for name in classes]
    with drawing(*((HALF, 3.3) if size <= 8 else (FULL, 7))) as (figure, axes):
        shades = LinearSegmentedColormap.from_list("share", ["#f6f9fb", COLOURS[0]])
        axes.pcolormesh(shares, cmap=shades, vmin=0, vmax=1, edgecolors="white", linewidth=1)
        for row, column in np.argwhere(table):
            colour = "white" if shares[row, column] > 0.6 else INK
            text = f"<{least}" if few[row, column] else f"{table[row, column]:,}"
            axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", color=colour)
        crowded = size * max(map(len, names)) > 36
        slant: dict[str, Any] = {"rotation": 40, "ha": "right"} if crowded else {}
        axes.set_xticks(np.arange(size) + 0.5, names, **slant)
        axes.set_yticks(np.arange(len(table)) + 0.5, [label(name, 14) for name in rows])
        axes.set(xlabel="Predicted", ylabel="Real", ylim=(len(table), 0))
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
    return figure


def predicted_against_real(predicted: ArrayLike, real: ArrayLike, spread: ArrayLike) -> Figure:
    """Mean real scores, with a bar of `spread` each way, against mean predicted ones."""
    with drawing() as (figure, axes):
        axes.errorbar(predicted, real, spread, fmt="o", markersize=4, elinewidth=1)
        ends = (
            min(axes.get_xlim()[0], axes.get_ylim()[0]),
            max(axes.get_xlim()[1], axes.get_ylim()[1]),
        )
        axes.plot(ends, ends, color=MUTED, linestyle=":", linewidth=1.2)
        axes.set(xlabel="Predicted", ylabel="Real", xlim=ends, ylim=ends)
        axes.grid()
    return figure


def _share_axes(axes: Axes) -> None:
    axes.set(xlim=(0, 1), ylim=(0, 1))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1, decimals=0))
