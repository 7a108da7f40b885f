"""Finding the same students in two tables, however each was saved."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.encoding import category_text
from edutree.wording import folded

NO_KEY = -1


def shared_keys(
    first: pd.DataFrame, second: pd.DataFrame, columns: Sequence[str]
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """A number for each row of each table, equal where the rows agree in `columns`.

    The first column is the ID, and a row without one gets `NO_KEY`.
    """
    codes = [_shared_codes(first[name], second[name]) for name in columns]
    keys = codes[0]
    for more in codes[1:]:
        keys = pd.factorize(keys * (more.max(initial=0) + 2) + more)[0]
    keys = np.where(codes[0] < 0, NO_KEY, keys)
    return keys[: len(first)], keys[len(first) :]


def telling_apart(
    tables: Sequence[pd.DataFrame], keys: Sequence[str], candidates: Iterable[str]
) -> list[str]:
    """`keys`, and each of the `candidates` that tells apart rows which those before it do not."""
    chosen = list(dict.fromkeys(keys))
    repeats = count_repeats(tables, chosen)
    for name in candidates:
        if (
            repeats
            and name not in chosen
            and (fewer := count_repeats(tables, [*chosen, name])) < repeats
        ):
            chosen, repeats = [*chosen, name], fewer
    return chosen


def count_repeats(tables: Sequence[pd.DataFrame], keys: list[str]) -> int:
    """The rows with an ID whose `keys` an earlier row of their table has too."""
    return sum(int(table[keys].dropna(subset=keys[0]).duplicated().sum()) for table in tables)


def _shared_codes(*sides: pd.Series) -> NDArray[np.intp]:
    """Capitals and the zeros that a spreadsheet drops count only where they tell two apart."""
    factors = [pd.factorize(cells) for cells in sides]
    texts = [[category_text(value).strip() for value in distinct] for _, distinct in factors]
    for loosen in (folded, _without_zeros):
        texts = _loosened(texts, loosen)
    cells = [
        np.array([*(text or None for text in side), None], dtype=object)[codes]
        for side, (codes, _) in zip(texts, factors, strict=True)
    ]
    return np.asarray(pd.factorize(np.concatenate(cells))[0])


def _loosened(sides: list[list[str]], loosen: Callable[[str], str]) -> list[list[str]]:
    """Each text as `loosen` gives it, unless that would make two texts of one table equal."""
    loose = [list(map(loosen, side)) for side in sides]
    ambiguous = set()
    for side, keys in zip(sides, loose, strict=True):
        first: dict[str, str] = {}
        ambiguous |= {k for k, t in zip(keys, side, strict=True) if first.setdefault(k, t) != t}
    return [
        [text if key in ambiguous else key for text, key in zip(side, keys, strict=True)]
        for side, keys in zip(sides, loose, strict=True)
    ]


def _without_zeros(text: str) -> str:
    return (text.lstrip("0") or "0") if text.isdecimal() else text
