"""How a list of students improves as a course goes on."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from edutree.plots.style import COLOURS, FULL, MUTED, styled

_MOST_TICKS = 10


def by_day(lists: pd.DataFrame) -> Figure:
    """The share of each `day`'s list who had the outcome, beside the ranking's AUC.

    `lists` also has `precision` and `auc` with their `_low` and `_high`, `stated` and `real`.
    """
    with styled():
        figure = Figure(figsize=(FULL, 3.1), layout="constrained")
        shares, ranking = figure.subplots(1, 2, width_ratios=[3, 2])
        _with_interval(shares, lists, "precision", "on the list", "{:.0%}")
        days, marks = lists["day"], {"marker": "o", "markersize": 3, "linewidth": 1.2}
        shares.plot(days, lists["stated"], "--", color=COLOURS[1], label="stated for it", **marks)
        shares.plot(days, lists["real"], ":", color=MUTED, label="all students", **marks)
        shares.set(ylabel="Share who had the outcome", ylim=(0, 1.1), yticks=np.linspace(0, 1, 6))
        shares.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        figure.legend(loc="outside upper left", ncols=3)
        _with_interval(ranking, lists, "auc", "", "{:.2f}")
        ranking.axhline(0.5, color=MUTED, linestyle=":", linewidth=1.2)
        ranking.set(ylabel="AUC (guessing gives 0.5)", ylim=(min(0.45, lists["auc"].min()), 1))
        for axes in (shares, ranking):
            axes.set(xlabel="Day of the course", xmargin=0.1)
            axes.grid()
            if len(days) <= _MOST_TICKS:
                axes.set_xticks(days)
            else:
                axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return figure


def _with_interval(axes: Axes, lists: pd.DataFrame, name: str, label: str, pattern: str) -> None:
    days, values, low, high = (lists[c] for c in ("day", name, f"{name}_low", f"{name}_high"))
    axes.plot(days, values, marker="o", markersize=5, color=COLOURS[0], label=label, zorder=3)
    axes.vlines(days, low, high, color=COLOURS[0], linewidth=5, alpha=0.25)
    for day, value, top in zip(days, values, high, strict=True) if len(days) <= _MOST_TICKS else []:
        place: dict[str, Any] = {"xytext": (0, 4), "textcoords": "offset points", "ha": "center"}
        axes.annotate(pattern.format(value), (day, top), color=COLOURS[0], **place)
