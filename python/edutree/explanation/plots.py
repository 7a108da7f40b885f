"""Pictures of Shapley values."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from numpy.typing import NDArray
from pandas.api.types import is_float, is_integer

from edutree.explanation.result import as_numbers, is_ordered
from edutree.plots.style import COLOURS, INK, MUTED, drawing, label
from edutree.wording import counted, number

_WIDTH = 7.5
_DOWN, _UP = COLOURS[:2]
# More points only hide each other, and make a large file.
_MOST_POINTS = 2000


def waterfall(
    values: pd.Series, cells: pd.Series, base: float, title: str, max_columns: int
) -> Figure:
    """One row's values as steps from the base value, at the bottom, to its prediction."""
    order = np.argsort(-values.abs().to_numpy(), kind="stable")
    shown, rest = order[:max_columns], order[max_columns:]
    names = [f"{label(values.index[n])} = {label(_cell_text(cells.iloc[n]), 20)}" for n in shown]
    steps = values.iloc[shown].to_numpy()
    if len(rest):
        names.append(counted(len(rest), "other column"))
        steps = np.append(steps, values.iloc[rest].sum())
    ends = base + steps[::-1].cumsum()[::-1]
    with drawing(_WIDTH, _height(names)) as (figure, axes):
        colours = np.where(steps > 0, _UP, _DOWN).tolist()
        drawn = axes.barh(range(len(names)), steps, 0.68, ends - steps, color=colours)
        axes.bar_label(drawn, [f"{step:+.3g}" for step in steps], padding=3, color=INK)
        for value, name, style in ((base, "base value", ":"), (ends[0], "prediction", "--")):
            text = f"{name} {number(value, 3)}"
            axes.axvline(value, color=MUTED, linestyle=style, linewidth=1, label=text, zorder=0)
        axes.use_sticky_edges = False
        axes.margins(x=0.15)
        figure.legend(loc="outside upper right", ncols=2)
        _name_rows(axes, names, _capitalised(title))
    return figure


def beeswarm(values: pd.DataFrame, data: pd.DataFrame, title: str, max_columns: int) -> Figure:
    """A point for each row and column, coloured by the rank of the row's value in the column."""
    order = np.argsort(-values.abs().mean().to_numpy(), kind="stable")[:max_columns]
    rows = np.random.default_rng(0).permutation(len(values))[:_MOST_POINTS]
    low_to_high = LinearSegmentedColormap.from_list("rank", [_DOWN, "#d9d4cc", _UP])
    shades = low_to_high.with_extremes(bad=MUTED)
    with drawing(_WIDTH, _height(order, 0.34)) as (figure, axes):
        for line, column in enumerate(order):
            amounts, cells = values.iloc[rows, column].to_numpy(), data.iloc[rows, column]
            colours = shades(_ranks(cells))
            axes.scatter(amounts, line + _offsets(amounts), 9, colours, linewidths=0)
        axes.axvline(0, color=MUTED, linewidth=0.8, zorder=0)
        _name_rows(axes, [label(name) for name in values.columns[order]], f"Added to the {title}")
        bar = figure.colorbar(ScalarMappable(cmap=shades), ax=axes, aspect=40)
        bar.set_ticks([0, 1], labels=["low", "high"])
        bar.set_label("Column's value\n(grey: text or missing)")
    return figure


def stacked_bars(importances: pd.DataFrame) -> Figure:
    """A bar for each column, with a part for each output."""
    with drawing(_WIDTH, _height(importances)) as (figure, axes):
        lefts = importances.cumsum(axis=1) - importances
        drawn = [
            axes.barh(range(len(importances)), importances[output], 0.68, lefts[output])
            for output in importances
        ]
        axes.legend(drawn, [label(output) for output in importances], loc="lower right")
        _name_rows(axes, list(map(label, importances.index)), "Mean absolute Shapley value")
    return figure


def _height(lines: Any, each: float = 0.28) -> float:
    return max(2.6, 1.1 + each * len(lines))


def _name_rows(axes: Axes, names: list[str], x_label: str) -> None:
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel=label(x_label, 80), ylim=(len(names) - 0.4, -0.6))
    axes.tick_params(axis="y", length=0)


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def _cell_text(cell: Any) -> str:
    if pd.isna(cell):
        return "missing"
    return number(float(cell)) if is_float(cell) or is_integer(cell) else str(cell)


def _ranks(cells: pd.Series) -> NDArray[np.float64]:
    """From 0 for a column's lowest value to 1 for its highest; NaN where there is no order."""
    if not is_ordered(cells):
        return np.full(len(cells), np.nan)
    ranks = pd.Series(as_numbers(cells)).rank()
    return np.asarray((ranks - ranks.min()) / (ranks.max() - ranks.min() or 1.0))


def _offsets(amounts: NDArray[np.float64]) -> NDArray[np.float64]:
    """Heights that pile up points of about the same amount, on both sides of their line."""
    piles = pd.Series(np.digitize(amounts, np.linspace(amounts.min(), amounts.max(), 60)))
    places = piles.groupby(piles).cumcount().to_numpy()
    return np.asarray(0.38 * places * (-1.0) ** places / (places.max() or 1))
