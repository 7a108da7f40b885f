"""Finding isolated rows before they can capture a centre."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from edutree.mining.lloyd import Floats, Lloyd, Points, nearest

# The rough groups need only be near the real ones, so a few quick runs will do.
_ROUNDS, _STARTS = 4, 2
# A small group this many times as wide as the tightest is scattered outliers, not a group.
_LOOSE = 3


@dataclass(frozen=True)
class Fences:
    """Rough groups, each with the distance from its centre beyond which a row is isolated."""

    centres: Floats
    radii: Floats

    @classmethod
    def around(cls, points: Points, k: int, lloyd: Lloyd) -> Self:
        """Fence about `k` groups. A handful of rows on their own is not a group."""
        core, centres = points, points.rows.mean(axis=0, keepdims=True)
        for _ in range(_ROUNDS):
            solution = lloyd.best_of(core, k, _STARTS)
            sizes = np.bincount(solution.labels, minlength=len(solution.centres))
            is_group = sizes >= smallest_group(len(points))
            if not is_group.any():
                break
            centres, core = solution.centres[is_group], core.where(is_group[solution.labels])
            # If a tenth of the rows has gone, they are small groups and not a few outliers.
            if is_group.all() or len(core) < 0.9 * len(points):
                break
        labels, distances = nearest(points.rows, centres, lloyd.threads)
        # Where most rows sit on their centres, the rest are measured against the table's spread.
        overall = _far_out(distances)
        spread = float(np.linalg.norm(points.rows.std(axis=0)))
        overall = overall if overall > 1e-9 * spread else spread / 10 or 1.0
        own = [_far_out(distances[labels == group]) for group in range(len(centres))]
        return cls(centres, np.maximum(own, overall))

    def without_strays(self, rows: Floats, most_share: float, threads: int) -> Self:
        """Without the groups that are both small and far looser than the tightest."""
        sizes = np.bincount(nearest(rows, self.centres, threads)[0], minlength=len(self.radii))
        stays = (sizes > most_share * len(rows)) | (self.radii <= _LOOSE * self.radii.min())
        return type(self)(self.centres[stays], self.radii[stays])

    def scores(self, rows: Floats, threads: int) -> Floats:
        """Each row's distance from the nearest group, as a multiple of that group's radius."""
        labels, distances = nearest(rows, self.centres, threads)
        return distances / self.radii[labels]


def smallest_group(n_rows: int) -> float:
    """The fewest rows that count as a group: 2% of a table, but from 2 to 10."""
    return min(10, max(2, n_rows / 50))


def _far_out(distances: Floats) -> float:
    """Tukey's upper fence, with the factor that Hoaglin and Iglewicz advise."""
    lower, upper = np.quantile(distances, [0.25, 0.75]) if len(distances) else (0, 0)
    return float(upper + 2.2 * (upper - lower))
