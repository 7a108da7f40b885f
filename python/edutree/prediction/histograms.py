"""One column's past values in bins, by group and by outcome. No bin is a few students."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from edutree.prediction.summaries import QUANTILES, ColumnSummary, Floats

Counts = NDArray[np.integer]

# Twentieths, and finer at the ends, where those at risk are.
_TAILS = np.array([0.0025, 0.005, 0.01, 0.02])
_CUTS = np.concatenate([_TAILS, QUANTILES[1:-1], 1 - _TAILS[::-1]])
# The number of students that a summary's shares are taken to stand for.
_NOMINAL_SIZE = 1000
UNKNOWN = -1


@dataclass(frozen=True, eq=False)
class Histogram:
    """Bins of a number, or a bin for each category. One more at the end holds missing values.

    `edges` has the lowest value of each bin but the first, and is empty for categories. `middles`
    has each bin's median. `by_group` has a matrix of groups by bins for each group column, and
    `by_outcome` is bins by levels of the target.
    """

    ordered: bool
    edges: Floats
    middles: Floats
    counts: Counts
    by_group: dict[str, Counts]
    by_outcome: Counts | None

    @classmethod
    def of_summary(cls, summary: ColumnSummary) -> Self:
        """A coarse one, for a column of which no more is kept."""
        if summary.quantiles:
            middles, places = np.unique(summary.quantiles, return_inverse=True)
            weights = np.bincount(places, np.gradient(QUANTILES) * np.where(QUANTILES % 1, 1, 0.5))
            edges = (middles[1:] + middles[:-1]) / 2
        else:
            weights = np.array(summary.column.counts, dtype=float)
            middles, edges = np.arange(len(weights), dtype=float), np.empty(0)
        shares = np.append(weights / (weights.sum() or 1) * (1 - summary.missing), summary.missing)
        counts = np.ceil(shares * _NOMINAL_SIZE).astype(np.int64)
        return cls(bool(summary.quantiles), edges, middles, counts, {}, None)

    def places(self, values: Floats) -> NDArray[np.intp]:
        """Each value's bin; `UNKNOWN` for a new category."""
        known = self.edges.searchsorted(values, "right") if self.ordered else values.clip(UNKNOWN)
        return np.where(np.isnan(values), len(self.middles), known).astype(np.intp)

    def tally(self, places: NDArray[np.intp]) -> NDArray[np.intp]:
        """The rows in each bin."""
        return np.bincount(places[places != UNKNOWN], minlength=len(self.counts))

    def values_at(self, shares: Floats, counts: Counts | Floats) -> Floats:
        """The values that these shares of the students in `counts` lie below."""
        reached = np.cumsum(counts, dtype=float)
        places = reached.searchsorted(shares * reached[-1], "right").clip(max=len(counts) - 1)
        return np.asarray(np.append(self.middles, np.nan)[places])


def number_bins(values: Floats, least: int) -> tuple[Floats, Floats]:
    """The `edges` and `middles` of bins with `least` rows or more. A common value gets its own."""
    known = np.sort(values[~np.isnan(values)])
    if not len(known):
        return np.empty(0), np.array([np.nan])
    marks = known[(_CUTS * len(known)).astype(np.intp)]
    starts, ends = known.searchsorted(marks, "left"), known.searchsorted(marks, "right")
    cuts = [0]
    for cut in np.union1d(starts, ends[ends - starts >= least]).tolist():
        if cuts[-1] + least <= cut <= len(known) - least:
            cuts.append(cut)
    bounds = np.array([*cuts, len(known)])
    return known[bounds[1:-1]], known[(bounds[:-1] + bounds[1:] - 1) // 2]
