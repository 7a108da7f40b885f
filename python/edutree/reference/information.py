"""Entropy and information gain, in bits."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from math import log2


def entropy(y: Sequence[Hashable]) -> float:
    """The entropy of the labels `y`."""
    return sum(count / len(y) * log2(len(y) / count) for count in Counter(y).values())


def information_gain(X: Sequence[Sequence[Hashable]], y: Sequence[Hashable]) -> list[float]:
    """For each column of `X`, how far one branch for each of its values lowers `entropy(y)`."""
    before = entropy(y)
    gains = []
    for column in range(len(X[0])):
        branches = defaultdict(list)
        for row, label in zip(X, y, strict=True):
            branches[row[column]].append(label)
        after = sum(len(labels) / len(y) * entropy(labels) for labels in branches.values())
        gains.append(before - after)
    return gains
