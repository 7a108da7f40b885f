"""Columns with too many values for a feature each: schools, teachers and free text."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.encoding.columns import Column, factorize
from edutree.encoding.encoder import MAX_ONE_HOT, Encoder
from edutree.encoding.frames import Table, as_frame, as_table
from edutree.encoding.schema import Categorical, categorical_mask

NO_TERM = -1
# Words are hashed to this many numbers, so each stands for many words of a dictionary.
HASHES = 2**15
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
WORD = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+")
"""A word or, in Chinese and Japanese, a character."""

# One-hot features serve a category well until they leave out this share of the rows.
_SHARE_LEFT_OUT = 0.05
_FEWEST_WORDS = 4
_MOST_TERMS = 256
_SAMPLE_TEXTS = 500


@dataclass(frozen=True)
class TermColumn:
    """The column at `place` gives each row `width` terms: its category, or its hashed words."""

    place: int
    width: int
    is_text: bool


@dataclass(frozen=True)
class TermEncoder(Encoder):
    """The features of `Encoder`, and then a number for each of a row's terms, negative for none.

    Those numbers are no amounts, so a model must turn them into features itself.
    """

    term_columns: tuple[TermColumn, ...] = ()

    @classmethod
    def learn(cls, X: Any, categorical: Categorical = None) -> tuple[Self, NDArray[np.float32]]:
        table = as_table(X)
        schema = Encoder.of(table, categorical).schema
        columns, declared = list(schema.columns), categorical_mask(categorical, schema.names)
        tried = (_term_column(n, column, table, declared[n]) for n, column in enumerate(columns))
        found = tuple(filter(None, tried))
        for place in (column.place for column in found if column.is_text):
            columns[place] = replace(columns[place], categories=(), counts=())
        plain, matrix = Encoder(replace(schema, columns=tuple(columns))).with_shifts(table)
        encoder = cls(plain.schema, plain.shifts, term_columns=found)
        return encoder, encoder._with_terms(matrix, table)

    @cached_property
    def without_terms(self) -> Encoder:
        return Encoder(self.schema, self.shifts)

    @cached_property
    def sources(self) -> NDArray[np.intp]:
        terms = [column.place for column in self.term_columns for _ in range(column.width)]
        return np.array([*self.without_terms.sources, *terms], dtype=np.intp)

    @property
    def feature_names(self) -> list[str]:
        names, term_names = self.schema.names, []
        for column in self.term_columns:
            term_names += [f"{names[column.place]} (term {n})" for n in range(column.width)]
        return self.without_terms.feature_names + term_names

    def without_words(self, matrix: NDArray[np.float32]) -> NDArray[np.float32]:
        """The rows with their texts emptied, since a dictionary could turn hashes back."""
        is_word = np.isin(self.sources, [c.place for c in self.term_columns if c.is_text])
        is_word[: len(self.without_terms.sources)] = False
        return np.where(is_word, np.float32(NO_TERM), matrix)

    def _encode(self, table: Table) -> NDArray[np.float32]:
        return self._with_terms(self.without_terms._encode(table), table)

    def _with_terms(self, matrix: NDArray[np.float32], table: Table) -> NDArray[np.float32]:
        if not self.term_columns:
            return matrix
        frame = as_frame(table)
        terms = [
            _hashed_words(frame.iloc[:, column.place], column.width)
            if column.is_text
            else self.schema.columns[column.place].read(frame.iloc[:, column.place])[:, None]
            for column in self.term_columns
        ]
        return np.concatenate([matrix, *terms], axis=1, dtype=np.float32)


def _term_column(place: int, column: Column, table: Table, is_declared: bool) -> TermColumn | None:
    if column.kind != "category" or column.ordered:
        return None
    if sum(column.counts[:MAX_ONE_HOT]) >= (1 - _SHARE_LEFT_OUT) * (len(table) - column.n_missing):
        return None
    cells = as_frame(table).iloc[:, place]
    if not is_declared and is_free_text(cells):
        return TermColumn(place, _usual_most_terms(cells), is_text=True)
    return TermColumn(place, 1, is_text=False) if len(column.categories) > MAX_ONE_HOT else None


def is_free_text(cells: pd.Series) -> bool:
    """Whether a column holds sentences that seldom repeat, such as remarks."""
    texts = _distinct_texts(cells)
    if len(texts) <= max(MAX_ONE_HOT, cells.count() / 5):
        return False
    # A Chinese word has about two characters.
    words = [
        len(WORD.findall(text)) - len(re.findall(f"[{_UNSPACED}]", text)) / 2
        for text in _sample(texts)
    ]
    return bool(np.mean(words) >= _FEWEST_WORDS)


def _hashed_words(cells: pd.Series, width: int) -> NDArray[np.int32]:
    """The lowest `width` hashes of each cell, which are a fair sample of a longer text's."""
    codes, distinct = factorize(cells)
    counts = _count_hashes(list(map(str, distinct)))
    rows = np.repeat(np.arange(len(distinct)), np.diff(counts.indptr))
    places = np.arange(counts.nnz) - counts.indptr[rows]
    # The last row is that of a missing cell.
    hashes = np.full((len(distinct) + 1, width), NO_TERM, dtype=np.int32)
    hashes[rows[places < width], places[places < width]] = counts.indices[places < width]
    return hashes[codes]


def _count_hashes(texts: list[str]) -> Any:
    """A sparse row for each text, of its words and pairs of words. Pairs tell "not good" apart."""
    from sklearn.feature_extraction.text import HashingVectorizer

    hashing = HashingVectorizer(
        token_pattern=WORD.pattern, ngram_range=(1, 2), n_features=HASHES, norm=None
    )
    return hashing.transform(texts or [""])[: len(texts)].sorted_indices()


def _usual_most_terms(cells: pd.Series) -> int:
    lengths = np.diff(_count_hashes(_sample(_distinct_texts(cells))).indptr)
    return min(_MOST_TERMS, int(np.quantile(lengths, 0.99, method="higher")))


def _distinct_texts(cells: pd.Series) -> list[str]:
    return list(map(str, factorize(cells)[1]))


def _sample(texts: list[str]) -> list[str]:
    """Sorted first, so that the order of the rows changes nothing."""
    return sorted(texts)[:: len(texts) // _SAMPLE_TEXTS + 1]
