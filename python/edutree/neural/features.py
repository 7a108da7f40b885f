"""From a school's wide table to the network's inputs."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.encoding import MISSING, UNSEEN, Column, Encoder, Schema, as_frame
from edutree.errors import InputError
from edutree.neural.history import exam_columns, read_scores, require_column
from edutree.neural.network import Floats, Inputs
from edutree.wording import as_list

# Shared out among the categorical columns; rarer values count as unseen ones.
_MOST_CATEGORIES = 1024
# A paper with fewer scores than this is put on the scale of its subject as a whole.
_FEW_SCORES = 10


@dataclass(frozen=True)
class Scale:
    """The mean and standard deviation of each column, and whether it had gaps."""

    mean: Floats
    spread: Floats
    had_gaps: NDArray[np.bool_]

    @classmethod
    def of(cls, values: Floats) -> Self:
        known = np.ma.masked_invalid(values)
        mean, spread = known.mean(axis=0).filled(0), known.std(axis=0).filled(0)
        # A constant column has a spread of rounding error, which must not be magnified.
        spread = np.where(spread > 1e-12 * np.abs(mean), spread, 1.0)
        return cls(mean, spread, np.asarray(np.isnan(values).any(axis=0)))

    def standardise(self, values: Floats) -> Floats:
        return (values - self.mean) / self.spread

    def gaps(self, values: Floats) -> NDArray[np.bool_]:
        """Marks only the kinds of gap that training saw: the others have no trained weights."""
        return np.asarray(np.isnan(values) & self.had_gaps)


@dataclass(frozen=True)
class Features:
    """The columns that MFNN reads, and their scales at fitting."""

    table: Schema
    """Every column of the fitted table, for input that is matched by position."""
    exams: list[list[str]]
    score_scale: Scale
    background: Schema
    number_scale: Scale
    number_range: Floats

    @classmethod
    def of(cls, frame: pd.DataFrame, history: Any, static: Any) -> Self:
        exams = exam_columns(history)
        scores = read_scores(frame, exams)
        held = np.asarray(~np.isnan(scores).all(axis=(0, 2)))
        if not held.any():
            raise InputError(f"The score columns {exams} are all empty; name ones with scores.")
        names = _background_names(frame, [name for exam in exams for name in exam], static)
        columns = Encoder.of(frame[names].rename(columns=str)).schema.columns if names else ()
        background = Schema(_with_commonest_categories(columns), named=True)
        numbers = _read_background(frame.rename(columns=str), background)[1]
        known = np.ma.masked_invalid(numbers)
        return cls(
            Schema(
                tuple(Column(str(name)) for name in frame.columns),
                named=any(isinstance(name, str) for name in frame.columns),
            ),
            # An exam that nobody sat is padding, and must change nothing.
            [list(map(str, exam)) for exam, sat in zip(exams, held, strict=True) if sat],
            _score_scale(scores[:, held]),
            background,
            Scale.of(numbers),
            np.array([known.min(axis=0).filled(0), known.max(axis=0).filled(0)]),
        )

    @property
    def code_ranges(self) -> list[range]:
        """Each categorical column's codes: unseen values, gaps, then its categories."""
        ranges, start = [], 0
        for column in self.background.columns:
            if column.kind == "category":
                ranges.append(range(start, start := start + len(column.categories) + 2))
        return ranges

    @property
    def n_codes(self) -> int:
        return sum(map(len, self.code_ranges))

    def select(self, X: Any) -> pd.DataFrame:
        """`X` under the fitted names."""
        frame = as_frame(X)
        if self.table.named and any(isinstance(name, str) for name in frame.columns):
            return frame.set_axis(list(map(str, frame.columns)), axis=1)
        return as_frame(self.table.select(frame)).set_axis(self.table.names, axis=1)

    def transform(self, frame: pd.DataFrame) -> Inputs:
        """The inputs for a result of `select`."""
        scores = read_scores(frame, self.exams)
        n_rows, n_exams, _ = scores.shape
        filled = _fill_gaps(self.score_scale.standardise(scores))
        # The network skips a missed exam, so it is told how late in the history each one is.
        when = np.broadcast_to(np.linspace(-1, 0, n_exams)[:, None], (n_rows, n_exams, 1))
        codes, numbers = _read_background(frame, self.background)
        # Next year's dates, say, lie far outside what was learnt.
        standard = self.number_scale.standardise(numbers.clip(*self.number_range))
        starts = np.array([own.start for own in self.code_ranges], dtype=np.int32)
        return Inputs(
            exams=np.concatenate([filled, self.score_scale.gaps(scores), when], axis=2),
            sat=~np.isnan(scores).all(axis=2),
            codes=codes - min(MISSING, UNSEEN) + starts,
            numbers=np.hstack([np.nan_to_num(standard), self.number_scale.gaps(numbers)]),
        )


def _background_names(frame: pd.DataFrame, score_names: list[Any], static: Any) -> list[Any]:
    if static is None:
        return [name for name in frame.columns if name not in score_names]
    names = list(dict.fromkeys(as_list(static)))
    for name in names:
        require_column(frame, name, "background")
        if name in score_names:
            raise InputError(f"The column {name!r} is in both history and static; keep it in one.")
    return names


def _with_commonest_categories(columns: tuple[Column, ...]) -> tuple[Column, ...]:
    n_categorical = sum(column.kind == "category" for column in columns)
    most = max(32, _MOST_CATEGORIES // max(n_categorical, 1))
    return tuple(
        replace(column, categories=column.categories[:most], counts=column.counts[:most])
        for column in columns
    )


def _read_background(frame: pd.DataFrame, schema: Schema) -> tuple[NDArray[np.int32], Floats]:
    values = schema.read(frame) if schema.columns else np.empty((0, len(frame)))
    coded = np.array([column.kind == "category" for column in schema.columns], dtype=bool)
    return np.nan_to_num(values[coded], nan=MISSING).astype(np.int32).T, values[~coded].T


def _score_scale(scores: Floats) -> Scale:
    """Each paper has its own scale, since a mock may be marked out of 100 and the next of 150."""
    paper, subject = Scale.of(scores), Scale.of(scores.reshape(-1, scores.shape[2]))
    enough = (~np.isnan(scores)).sum(axis=0) >= min(_FEW_SCORES, len(scores))
    return Scale(
        np.where(enough, paper.mean, subject.mean),
        np.where(enough, paper.spread, subject.spread),
        paper.had_gaps,
    )


def _fill_gaps(standard: Floats) -> Floats:
    """A missed paper takes the student's own level in that subject, or failing that overall."""
    known, values = ~np.isnan(standard), np.nan_to_num(standard)
    totals, counts = values.sum(axis=1, keepdims=True), known.sum(axis=1, keepdims=True)
    overall = totals.sum(axis=2, keepdims=True) / counts.sum(axis=2, keepdims=True).clip(1)
    return np.where(known, values, np.where(counts, totals / counts.clip(1), overall))
