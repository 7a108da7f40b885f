"""Entropy and information gain, in bits."""

from collections import Counter, defaultdict
from math import log2
from typing import Any

from edutree.reference.inputs import as_rows, as_values, is_missing


def entropy(y: Any, *, n_jobs: int | None = None) -> float:
    """The entropy of the labels `y`, which may be of any type. Missing ones count as one more."""
    labels = as_values(y)
    counts: Counter[Any] = Counter()
    for label, count in Counter(labels).items():
        counts[None if is_missing(label) else label] += count
    return sum(count / len(labels) * log2(len(labels) / count) for count in counts.values())


def information_gain(X: Any, y: Any, *, n_jobs: int | None = None) -> list[float]:
    """For each column of `X`, how far one branch for each of its values lowers `entropy(y)`."""
    rows, labels = as_rows(X), as_values(y)
    before = entropy(labels)
    gains = []
    for column in range(len(rows[0])):
        branches = defaultdict(list)
        for row, label in zip(rows, labels, strict=True):
            branches[row[column]].append(label)
        for value in [value for value in branches if value is not None and is_missing(value)]:
            branches[None] += branches.pop(value)
        after = sum(len(branch) / len(labels) * entropy(branch) for branch in branches.values())
        gains.append(before - after)
    return gains
