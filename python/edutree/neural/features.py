"""From a school's wide table to the network's inputs."""

from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.encoding import MISSING, UNSEEN, Categorical, Column, Encoder, Scaler, Schema, as_frame
from edutree.encoding.encoder import MAX_ONE_HOT
from edutree.encoding.scaler import extremes
from edutree.encoding.schema import categorical_mask
from edutree.errors import InputError
from edutree.neural.history import exam_columns, read_scores, require_column
from edutree.neural.network import Floats, Inputs
from edutree.wording import as_list

# Shared out among the categorical columns; rarer values count as unseen ones.
_MOST_CATEGORIES = 1024
# A paper with fewer scores than this is put on the scale of its subject as a whole.
_FEW_SCORES = 10


@dataclass(frozen=True)
class Features:
    """The columns that MFNN reads, and their scales at fitting.

    Only the missing values of a kind that training saw are marked for the network, as the others
    have no trained weights.
    """

    table: Schema
    """Every column of the fitted table, for input that is matched by position."""
    exams: list[list[str]]
    score_scaler: Scaler
    scores_ever_missing: NDArray[np.bool_]
    background: Schema
    number_scaler: Scaler
    numbers_ever_missing: NDArray[np.bool_]
    number_range: Floats

    @classmethod
    def of(cls, frame: pd.DataFrame, history: Any, static: Any, categorical: Categorical) -> Self:
        exams = exam_columns(history)
        scores = read_scores(frame, exams)
        held = np.asarray(~np.isnan(scores).all(axis=(0, 2)))
        if not held.any():
            raise InputError(f"The score columns {exams} are all empty; name ones with scores.")
        score_names = [name for exam in exams for name in exam]
        names = _background_names(frame, score_names, static)
        mask = categorical_mask(categorical, list(map(str, frame.columns)))
        coded = list(compress(frame.columns, mask))
        if both := [name for name in coded if name in score_names]:
            raise InputError(
                f"The column {both[0]!r} is in both `history=` and `categorical=`, but scores "
                "are amounts; keep it in one."
            )
        background = _background_schema(frame[names], [name in coded for name in names])
        values = _read_background(frame.rename(columns=str), background)
        numbers = _split_background(values, background)[1]
        return cls(
            Schema(
                tuple(Column(str(name)) for name in frame.columns),
                named=any(isinstance(name, str) for name in frame.columns),
            ),
            # An exam that nobody sat is padding, and must change nothing.
            [list(map(str, exam)) for exam, sat in zip(exams, held, strict=True) if sat],
            _score_scaler(scores[:, held]),
            np.asarray(np.isnan(scores[:, held]).any(axis=0)),
            background,
            Scaler.standard(numbers),
            np.asarray(np.isnan(numbers).any(axis=0)),
            np.array(extremes(numbers)),
        )

    @property
    def code_ranges(self) -> list[range]:
        """Each categorical column's codes: unseen values, missing ones, then its categories."""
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

    @property
    def sources(self) -> NDArray[np.intp]:
        """For each column of `read`, its position in the fitted table."""
        names = [*(name for exam in self.exams for name in exam), *self.background.names]
        return np.array([self.table.names.index(name) for name in names])

    def read(self, frame: pd.DataFrame) -> Floats:
        """A result of `select` as a matrix: the scores, exam by exam, and then the background."""
        scores = read_scores(frame, self.exams).reshape(len(frame), -1)
        return np.hstack([scores, _read_background(frame, self.background)])

    def inputs(self, matrix: Floats) -> Inputs:
        """The network's inputs for a result of `read`."""
        n_exams, n_subjects = self.scores_ever_missing.shape
        scores = matrix[:, : n_exams * n_subjects].reshape(-1, n_exams, n_subjects)
        missed = np.isnan(scores)
        filled = _fill_missed_papers(self.score_scaler.transform(scores))
        # The network skips a missed exam, so it is told how late in the history each one is.
        when = np.broadcast_to(np.linspace(-1, 0, n_exams)[:, None], (len(matrix), n_exams, 1))
        codes, numbers = _split_background(matrix[:, n_exams * n_subjects :], self.background)
        # Next year's dates, say, lie far outside what was learnt.
        standard = np.nan_to_num(self.number_scaler.transform(numbers.clip(*self.number_range)))
        starts = np.array([own.start for own in self.code_ranges], dtype=np.int32)
        return Inputs(
            exams=np.concatenate([filled, missed & self.scores_ever_missing, when], axis=2),
            sat=~missed.all(axis=2),
            codes=codes - min(MISSING, UNSEEN) + starts,
            numbers=np.hstack([standard, np.isnan(numbers) & self.numbers_ever_missing]),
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


def _background_schema(frame: pd.DataFrame, coded: list[bool]) -> Schema:
    columns = Encoder.of(frame.rename(columns=str), coded).schema.columns if coded else ()
    n_categorical = sum(column.kind == "category" for column in columns)
    most = max(MAX_ONE_HOT, _MOST_CATEGORIES // max(n_categorical, 1))
    commonest = (
        replace(column, categories=column.categories[:most], counts=column.counts[:most])
        for column in columns
    )
    return Schema(tuple(commonest), named=True)


def _read_background(frame: pd.DataFrame, schema: Schema) -> Floats:
    return schema.read(frame).T if schema.columns else np.empty((len(frame), 0))


def _split_background(values: Floats, schema: Schema) -> tuple[NDArray[np.int32], Floats]:
    """The categories' codes, and the numbers."""
    coded = np.array([column.kind == "category" for column in schema.columns], dtype=bool)
    return np.nan_to_num(values[:, coded], nan=MISSING).astype(np.int32), values[:, ~coded]


def _score_scaler(scores: Floats) -> Scaler:
    """Each paper has its own scale, since a mock may be marked out of 100 and the next of 150."""
    paper, subject = Scaler.standard(scores), Scaler.standard(scores.reshape(-1, scores.shape[2]))
    enough = (~np.isnan(scores)).sum(axis=0) >= min(_FEW_SCORES, len(scores))
    return Scaler(
        np.where(enough, paper.centre, subject.centre),
        np.where(enough, paper.factor, subject.factor),
    )


def _fill_missed_papers(standard: Floats) -> Floats:
    """A missed paper takes the student's own level in that subject, or failing that overall."""
    known, values = ~np.isnan(standard), np.nan_to_num(standard)
    totals, counts = values.sum(axis=1, keepdims=True), known.sum(axis=1, keepdims=True)
    overall = totals.sum(axis=2, keepdims=True) / counts.sum(axis=2, keepdims=True).clip(1)
    return np.where(known, values, np.where(counts, totals / counts.clip(1), overall))
