"""Marks cut into named bands."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from edutree.checks.roles import Bands
from edutree.errors import InputError
from edutree.wording import number


def lowest_marks(bands: Bands) -> dict[str, float]:
    """Each band's lowest mark by its name, from the lowest band up."""
    try:
        if isinstance(bands, Mapping):
            pairs = [(str(name), float(mark)) for name, mark in bands.items()]
        else:
            parts = _split_bands(bands) if isinstance(bands, str) else [("", c) for c in bands]
            pairs = [(name, float(mark)) for name, mark in parts]
    except (TypeError, ValueError):
        pairs = []
    pairs.sort(key=lambda pair: pair[1])
    if pairs and not any(name for name, _ in pairs):
        cuts = [number(mark, 8) for _, mark in pairs]
        between = [f"{low} to under {high}" for low, high in pairwise(cuts)]
        names = [f"under {cuts[0]}", *between, f"{cuts[-1]} or more"]
        pairs = list(zip(names, [-np.inf, *(mark for _, mark in pairs)], strict=True))
    marks = dict(pairs)
    rising = all(low < high for low, high in pairwise(marks.values()))
    if len(marks) < max(2, len(pairs)) or "" in marks or not rising:
        raise InputError(
            f"`bands={bands!r}` is not understood. Give two or more bands, each with its own name "
            "and lowest mark, as in fail:0,pass:60,merit:85; or only the cut-offs, as in 60,85."
        )
    return marks


def _split_bands(text: str) -> list[tuple[str, Any]]:
    parts = [
        part.rpartition(":") for part in text.translate(str.maketrans("，：", ",:")).split(",")
    ]
    return [(name.strip(), mark) for name, _, mark in parts]


def cut(marks: pd.Series, bands: dict[str, float]) -> pd.Series:
    """Each mark's band, as an ordered categorical."""
    edges = list(bands.values())
    if marks.min() < edges[0]:
        raise InputError(
            f"{marks.name!r} goes down to {number(marks.min())}, below the lowest band, which "
            f"starts at {number(edges[0])}. Give each band's lowest mark, as in fail:0,pass:60."
        )
    return pd.cut(marks, [*edges, np.inf], right=False, labels=list(bands))
