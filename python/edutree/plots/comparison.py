"""Models side by side."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from edutree.plots.style import COLOURS, HALF, MUTED, drawing, label


def intervals(table: pd.DataFrame, splits: pd.DataFrame, axis_label: str) -> Figure:
    """A line for each row of `table` (value, low, high), and a tick for each of its splits."""
    with drawing(HALF, 0.9 + 0.28 * len(table)) as (figure, axes):
        places = np.arange(len(table))
        for place, name in enumerate(table.index):
            axes.plot(splits[name], np.full(len(splits), place), "|", color=MUTED, alpha=0.5)
        axes.hlines(places, table["low"], table["high"], color=COLOURS[0])
        axes.plot(table["value"], places, "o", color=COLOURS[0], markersize=5)
        axes.set_yticks(places, [label(name, 26) for name in table.index])
        axes.set(xlabel=axis_label, ylim=(len(table) - 0.4, -0.6))
        axes.tick_params(axis="y", length=0)
        axes.grid(axis="x")
    return figure
