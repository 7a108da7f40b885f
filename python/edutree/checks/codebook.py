"""Readable names for columns and codes."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, Self

import pandas as pd

from edutree.encoding import as_frame, category_text
from edutree.errors import InputError
from edutree.wording import column_like, listed


@dataclass(frozen=True)
class Codebook:
    """Labels by column, and by column and value. They change wording, never a prediction.

    Whatever has no label stands for itself, so an empty codebook changes nothing.
    """

    names: dict[str, str] = field(default_factory=dict)
    values: dict[str, dict[str, str]] = field(default_factory=dict)

    @classmethod
    def of(cls, data: Any) -> Self:
        """From a frame of `column`, `value` and `label`. A row with no value labels its column."""
        frame = as_frame(data).rename(columns=str)
        found = {key: column_like(key, frame.columns) for key in ("column", "value", "label")}
        if found["column"] is None or found["label"] is None:
            raise InputError(
                "The codebook given for `labels=` needs the columns 'column', 'value' and 'label', "
                f"and has {listed(frame.columns)}."
            )
        book = cls()
        rows = frame.reindex(columns=[name or "" for name in found.values()])
        for row in rows.itertuples(index=False):
            column, value, label = map(_text, row)
            if not column or not label:
                continue
            labels = book.values.setdefault(column, {}) if value else book.names
            if labels.setdefault(value or column, label) != label:
                what = f"{column} = {value}" if value else column
                raise InputError(f"The codebook gives {what!r} two labels; remove one of them.")
        return book

    def for_columns(self, columns: Collection[str]) -> Self:
        """The labels of a table's columns, under the table's spelling of their names."""
        found = {
            name: name if name in columns else column_like(name, columns)
            for name in [*self.names, *self.values]
        }
        if found and not any(found.values()):
            raise InputError(
                f"The codebook given for `labels=` is about {listed(found)}, and the table has "
                "none of these columns."
            )
        return type(self)(
            {own: label for name, label in self.names.items() if (own := found[name])},
            {own: labels for name, labels in self.values.items() if (own := found[name])},
        )

    def __or__(self, other: Self) -> Self:
        """The labels of both, and the other's where they differ."""
        more = {name: self.values.get(name, {}) | labels for name, labels in other.values.items()}
        return type(self)(self.names | other.names, self.values | more)

    def name(self, column: str) -> str:
        """The column's label, or else its name."""
        return self.names.get(column, column)

    def value(self, column: str, value: Any) -> str:
        """The label of a value, given as a number or as text, or else the value as text."""
        text = category_text(value)
        return self.values.get(column, {}).get(text, text)


def _text(cell: Any) -> str:
    return "" if pd.isna(cell) else category_text(cell).strip()
