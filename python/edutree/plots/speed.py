"""The picture of `edutree bench`."""

import pandas as pd
from matplotlib.figure import Figure

from edutree.plots.style import MUTED, drawing


def ratio_bars(ratios: pd.Series) -> Figure:
    """A bar for each primitive's speed as a multiple of its twin's, and a line at the median."""
    ratios, median = ratios.sort_values(), ratios.median()
    with drawing(7, 1.2 + 0.32 * len(ratios)) as (figure, axes):
        bars = axes.barh(ratios.index, ratios, 0.68)
        axes.bar_label(bars, fmt="{:,.0f}×", padding=-38, color="white")
        axes.axvline(median, color=MUTED, linestyle="--", zorder=0, label=f"median {median:,.0f}×")
        axes.set(xscale="log", xlim=(min(1, ratios.min() / 2), None))
        axes.set_xlabel("The pure-Python twin's time over the Rust primitive's")
        axes.xaxis.set_major_formatter("{x:,.0f}×")
        axes.legend(loc="lower right")
    return figure
