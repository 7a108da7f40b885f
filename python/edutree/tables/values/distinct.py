"""A column's distinct texts, so that each is interpreted once however long the table is."""

from collections.abc import Container, Iterable, Mapping
from typing import Any

import numpy as np
import pyarrow.compute as pc
from numpy.typing import DTypeLike, NDArray

from edutree.errors import InputError
from edutree.tables.grid import Grid
from edutree.tables.notes import shorten
from edutree.tables.text import Texts, has_digit
from edutree.tables.values.markers import is_marker
from edutree.tables.values.remarks import Remarks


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
        """Each row's value, or NaN (NaT for dates and durations) where `values` has none."""
        by_code = np.array([*map(values.get, self.counts), None], dtype)
        by_row: NDArray[Any] = by_code[self._codes]
        return by_row

    def unparsed(self, parsed: Container[str]) -> list[str]:
        """The texts that are neither `parsed` nor markers of a missing value."""
        return [text for text in self.counts if text not in parsed and not is_marker(text)]

    def leave_missing(self, parsed: Container[str], problem: str, *, any_parsed: bool) -> None:
        """Note the texts that are not `parsed` as missing values, if they are only words.

        One with digits may be a value with a slip in it, so it is refused.
        """
        for text in self.unparsed(parsed):
            if has_digit(text) or not any_parsed:
                raise self.refusal(text, problem)
        self.note_missing(text for text in self.counts if text not in parsed)

    def refusal(self, text: str, problem: str) -> InputError:
        row = int(np.argmax(self._codes == list(self.counts).index(text)))
        cells = next(column for column in self.grid.columns if column.name == self.name)
        return InputError(
            f"{self.grid.place(row)} has {shorten(cells.text_at(row))} in column {self.name!r}, "
            f"{problem}."
        )

    def note(self, text: str) -> None:
        self.remarks.notes.append(text)

    def note_missing(self, texts: Iterable[str]) -> None:
        self.remarks.missing.update({text: self.counts[text] for text in texts})
