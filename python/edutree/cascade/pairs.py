"""Differences, ratios, sums and products of two features, as further features for a booster.

Trees split on one feature at a time, so they can only approach a change between two exams.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edutree import _core
from edutree.cascade.features import Features
from edutree.primitives.bins import Bins
from edutree.primitives.trees import Trees


@dataclass(frozen=True, eq=False)
class Pairs:
    """A row of `definitions` holds two features and the number of an operation: -, /, + or *."""

    definitions: NDArray[np.uint32]
    bins: Bins

    def __len__(self) -> int:
        return len(self.definitions)

    def appended_to(self, features: Features, threads: int) -> NDArray[np.uint8]:
        """The bins of `features`, and then those of the pairs."""
        added = self.bins.apply(_core.combine_pairs(features.values, self.definitions), threads)
        return np.concatenate([features.bins, added], axis=1)

    def credited(self, importances: NDArray[np.float64]) -> NDArray[np.float64]:
        """The features' importances, with half of each pair's added to either of its two."""
        own, added = np.split(importances, [-len(self)])
        halves = np.bincount(self.definitions[:, :2].ravel(), added.repeat(2) / 2, len(own))
        return np.asarray(own + halves)


def on_shared_pairs(
    parts: Sequence[tuple[Trees, Pairs | None]],
) -> tuple[list[Trees], Pairs | None]:
    """Trees that each read pairs of their own, changed to read the distinct pairs of them all."""
    if not (chosen := [pairs for _, pairs in parts if pairs is not None]):
        return [trees for trees, _ in parts], None
    definitions = np.concatenate([pairs.definitions for pairs in chosen])
    edges = np.concatenate([pairs.bins.edges for pairs in chosen])
    keys = np.hstack([definitions, edges])
    _, first, places = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    counts = [len(pairs or ()) for _, pairs in parts]
    width = parts[0][0].n_features - counts[0]
    moved = [
        trees.moved(np.append(np.arange(width), width + own), width + len(first))
        for (trees, _), own in zip(parts, np.split(places, np.cumsum(counts)[:-1]), strict=True)
    ]
    return moved, Pairs(definitions[first], Bins(edges[first]))
