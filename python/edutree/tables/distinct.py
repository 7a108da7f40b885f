"""A column's distinct texts, so that each is interpreted once however long the table is."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pyarrow.compute as pc
from numpy.typing import DTypeLike, NDArray

from edutree.errors import InputError
from edutree.tables.grid import Grid
from edutree.tables.remarks import Remarks
from edutree.tables.text import Texts, shorten


class Distinct:
    def __init__(self, name: str, texts: Texts, grid: Grid, remarks: Remarks) -> None:
        coded = pc.dictionary_encode(texts)
        values = coded.dictionary.to_pylist()
        self.name, self.grid, self.remarks = name, grid, remarks
        self._codes = coded.indices.fill_null(len(values)).to_numpy()
        self.counts: dict[str, int] = dict(
            zip(values, np.bincount(self._codes).tolist(), strict=False)
        )

    def cells(self, texts: Iterable[str]) -> int:
        """How many cells hold one of `texts`."""
        return sum(self.counts[text] for text in texts)

    def spread(self, values: Mapping[str, Any], dtype: DTypeLike) -> NDArray[Any]:
        """Each row's value, or NaN (NaT for dates) where `values` has none."""
        by_code = np.array([*map(values.get, self.counts), None], dtype)
        by_row: NDArray[Any] = by_code[self._codes]
        return by_row

    def refusal(self, text: str, problem: str) -> InputError:
        row = int(np.argmax(self._codes == list(self.counts).index(text)))
        return InputError(
            f"{self.grid.place(row)} has {shorten(text)} in column {self.name!r}, {problem}."
        )

    def note_gaps(self, texts: Iterable[str]) -> None:
        self.remarks.gaps.update({text: self.counts[text] for text in texts})
