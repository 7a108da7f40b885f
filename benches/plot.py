"""Draws the manual's picture of speed ratios from the tables that the last benchmarks wrote."""

import re
from pathlib import Path
from statistics import geometric_mean

import pandas as pd

from edutree.plots.style import COLOURS, FULL, MUTED, drawing

ROOT = Path(__file__).parent.parent
RESULTS = ROOT / ".benchmarks"
PEERS = {
    "forest fit": "oneDAL",
    "forest predict": "oneDAL",
    "cascade fit": "CatBoost",
    "cascade predict": "CatBoost",
    "one row": "scikit-learn forest",
    "scanning": "NumPy, scikit-learn",
    "apriori from lists": "pyfim",
    "apriori from a sparse matrix": "rusket",
    "read CSV": "pandas, polars, pyarrow",
}


def file_name(family):
    return re.sub(r"\W+", "-", family.lower())


def main():
    with drawing(FULL, 4.2) as (figure, axes):
        for place, family in enumerate(PEERS):
            ratios = pd.read_csv(RESULTS / f"{file_name(family)}.csv")["ratio"].dropna()
            axes.plot(ratios, [place] * len(ratios), "o", color=COLOURS[0], alpha=0.4)
            axes.plot(geometric_mean(ratios), place, "|", color=COLOURS[1], markersize=18, mew=3)
        axes.set_yticks(range(len(PEERS)), [f"{job} ({peer})" for job, peer in PEERS.items()])
        axes.invert_yaxis()
        axes.axvline(1, color=MUTED)
        axes.set_xscale("log", base=2)
        axes.xaxis.set_major_formatter("{x:g}×")
        axes.set_xlabel("The peer's time over edutree's: a dot for each case, a bar for the mean")
        figure.savefig(ROOT / "docs/images/speed.png", dpi=100)


if __name__ == "__main__":
    main()
