"""The stored form of what a `Study` remembers of past students."""

from typing import Any

import numpy as np

from edutree.storage.field_types import Matrix, Vector
from edutree.storage.kinds import Kind


class Histogram(Kind, at="edutree.prediction.histograms:Histogram"):
    ordered: bool
    edges: Vector[np.float64]
    middles: Vector[np.float64]
    counts: Vector[np.integer[Any]]
    by_group: dict[str, Matrix[np.integer[Any]]]
    by_outcome: Matrix[np.integer[Any]] | None


class PastGroups(Kind, at="edutree.prediction.past:PastGroups"):
    names: tuple[str, ...]
    differ: bool


class PastStudents(Kind, at="edutree.prediction.past:PastStudents"):
    histograms: dict[str, Histogram] = {}  # noqa: RUF012
    groups: dict[str, PastGroups] = {}  # noqa: RUF012
    twins: tuple[dict[str, int], ...] = ()
    levels: Matrix[np.float64] = np.empty((0, 2))
    keys: tuple[str, ...] = ()
    target_decimals: int | None = None

    @classmethod
    def verify(cls, instance: Any) -> None:
        for histogram in instance.histograms.values():
            n_bins = len(histogram.middles) + 1
            shapes: list[tuple[Any, tuple[int, ...]]] = [
                (histogram.counts, (n_bins,)),
                (histogram.edges, (n_bins - 2 if histogram.ordered else 0,)),
            ]
            shapes += [
                (counts, (len(instance.groups[name].names), n_bins))
                for name, counts in histogram.by_group.items()
            ]
            if histogram.by_outcome is not None:
                shapes.append((histogram.by_outcome, (n_bins, len(instance.levels))))
            if any(array.shape != shape for array, shape in shapes):
                raise ValueError("a histogram's counts do not fit its bins")
