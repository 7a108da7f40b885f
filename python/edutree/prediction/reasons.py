"""Why the model ranks a student high, in the user's own columns and values.

A column's effect is its Shapley value against the student's peers, in log-odds. It is measured on
the model itself, so it holds for every kind of model. Columns that are one fact are one player.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit

from edutree.explanation import shapley_values
from edutree.prediction.new_students import NewStudents
from edutree.prediction.outcomes import Outcome, is_low
from edutree.prediction.peers import Peers, Rows, peers_of
from edutree.prediction.reason_texts import ReasonWriter
from edutree.prediction.summaries import ColumnSummary, Floats

N_REASONS = 3
# Each column that is tried costs about twenty predictions of every listed student.
MOST_COLUMNS = 40
# An effect under this share of the student's largest, or under these log-odds, is within the
# model's own noise.
_LEAST_SHARE, _LEAST_EFFECT = 0.1, 0.05
# Every model also fits some noise. So a column that did not clearly help on held-out students is
# named only for a value that few have, and only if that raises the odds by two thirds.
_RARE, _LEAST_UNPROVEN_EFFECT = 0.1, 0.5
# Two values are one fact if this share of the students with either have both, and enough do.
_TOGETHER, _FEWEST_TOGETHER = 0.9, 5
# Peers stand as this many rows, each of which costs two predictions a student and column. A long
# list gets fewer, so that it takes less time than the fit.
_BACKGROUND, _BACKGROUND_OF_LONG_LIST, _LONG_LIST = 10, 5, 2_000
_CELLS_AT_ONCE = 2**22


@dataclass(frozen=True)
class _Fact:
    """The places of one column or of several twins, the most important first.

    `least` is the effect from which it is named, for each listed student.
    """

    places: list[int]
    least: Floats


def reasons(
    students: NewStudents, outcome: Outcome, rows: Rows, order: Rows, per: str | None
) -> list[list[str]]:
    """`N_REASONS` texts for each of `rows`, the strongest first, and empty where there are fewer.

    `order` has all the students by urgency, and `per` names the column that the list is made by.
    """
    facts = _facts(students, rows, {per, *students.groups})
    if not facts:
        return [[""] * N_REASONS for _ in rows]
    peers = peers_of(students, rows, order, per)
    effects = _effects(students, outcome, rows, peers, facts)
    _merge_missing(students, rows, facts, effects)
    least = np.column_stack([fact.least for fact in facts])
    effects[effects < least] = 0
    effects[effects < _LEAST_SHARE * effects.max(axis=1, keepdims=True)] = 0
    strongest = np.argsort(-effects, axis=1, kind="stable")
    writer, found = ReasonWriter(students, outcome), []
    for row, own, effect, ranked in zip(rows.tolist(), peers, effects, strongest, strict=True):
        worded = (writer.reason(row, facts[n].places, own) for n in ranked[effect[ranked] > 0])
        texts = list(islice(filter(None, worded), N_REASONS))
        found.append(texts + [""] * (N_REASONS - len(texts)))
    return found


def _facts(students: NewStudents, rows: Rows, groups: set[str | None]) -> list[_Fact]:
    """The facts worth trying. A student's group is not one: it says whom to compare with."""
    summaries = students.study.columns
    relied_on, rare = [], []
    for places in _same_facts(students, groups):
        if any(summaries[place].name in students.relied_on for place in places):
            relied_on.append(_Fact(places, np.full(len(rows), _LEAST_EFFECT)))
        elif (has := _is_rare(summaries[places[0]], students.values[places[0], rows])).any():
            rare.append(_Fact(places, np.where(has, _LEAST_UNPROVEN_EFFECT, np.inf)))
    return relied_on[:MOST_COLUMNS] + rare[:MOST_COLUMNS]


def _same_facts(students: NewStudents, groups: set[str | None]) -> list[list[int]]:
    """The predictors of each topic, in its own order; and of the others, each set of twins.

    All free text is one fact too.
    """
    summaries = students.study.columns
    places = {s.name: place for place, s in enumerate(summaries) if s.name not in groups}
    topics = [[places.pop(n) for n in topic if n in places] for topic in students.classmates.topics]
    first = {name: next(iter(twins)) for twins in students.study.past.twins for name in twins}
    if free_text := students.study.cleaning.free_text:
        first |= dict.fromkeys(free_text, free_text[0])
    facts: dict[str, list[int]] = {}
    for name in sorted(places, key=lambda name: (-summaries[places[name]].importance, name)):
        facts.setdefault(first.get(name, name), []).append(places[name])
    return [*filter(None, topics), *facts.values()]


def _is_rare(summary: ColumnSummary, values: Floats) -> NDArray[np.bool_]:
    """Which values are ones that few had, among categories or where most had the same."""
    if summary.column.kind == "category":
        shares = np.array([*summary.column.counts, 0]) / (sum(summary.column.counts) or 1)
        shares = shares[np.nan_to_num(values, nan=-1).clip(-1).astype(np.intp)]
    else:
        shares = np.where(values == summary.usual, summary.usual_share, 1 - summary.usual_share)
    return np.where(np.isnan(values), summary.missing, shares * (1 - summary.missing)) < _RARE


def _merge_missing(students: NewStudents, rows: Rows, facts: list[_Fact], effects: Floats) -> None:
    """Add a missing value's effect to that of the value that it comes with.

    Whoever submitted nothing has no mean mark and no last day either, and that is one fact.
    """
    values = students.values[[fact.places[0] for fact in facts]]
    missing = np.isnan(values)
    # The least important first, so that an effect which has moved may move on.
    for fact in np.flatnonzero(missing[:, rows].any(axis=1))[::-1]:
        empty = missing[fact]
        for other in sorted(range(len(facts)), key=lambda n: missing[n, empty].mean()):
            both = _comes_with(empty, values[other])
            # Of two missing values, the more important one is named.
            if both.any() and (other < fact or not missing[other, both].any()):
                effects[both[rows], other] += effects[both[rows], fact]
                effects[both[rows], fact] = 0
                break


def _comes_with(empty: NDArray[np.bool_], values: Floats) -> NDArray[np.bool_]:
    """Those of the `empty` rows that share one of `values`, if hardly any other row has it."""
    there = values[empty]
    same = np.isnan(values) if np.isnan(there).mean() > 0.5 else values == np.nanmedian(there)
    both = same & empty
    return both & bool(both.sum() >= max(_TOGETHER * (same | empty).sum(), _FEWEST_TOGETHER))


def _effects(
    students: NewStudents,
    outcome: Outcome,
    rows: Rows,
    peers: Sequence[Peers],
    facts: list[_Fact],
) -> Floats:
    """Listed students by facts. A last column of the matrices says whose free text a row has."""

    def log_odds(matrix: Floats) -> Floats:
        predictions = students.predictions_for(
            np.ascontiguousarray(matrix.T[:-1]), matrix[:, -1].astype(np.intp)
        )
        if students.study.target.scale:
            sign = -1 if is_low(outcome) else 1
            return np.asarray(sign * predictions.predicted / students.log_odds_unit)
        # A forest may say 0 or 1, whose log-odds are infinite.
        return np.asarray(logit(0.005 + 0.99 * outcome.urgency(predictions)))

    size = _BACKGROUND if len(rows) <= _LONG_LIST else _BACKGROUND_OF_LONG_LIST
    no_text = np.full(size, -1)
    backgrounds = {own: np.c_[own.background(size), no_text] for own in dict.fromkeys(peers)}
    matrix, players = np.c_[students.values[:, rows].T, rows], [fact.places for fact in facts]
    columns, free_text = students.study.columns, students.study.cleaning.free_text
    players = [[*p, len(columns)] if columns[p[0]].name in free_text else p for p in players]
    step = max(1, _CELLS_AT_ONCE // backgrounds[peers[0]].size)
    parts = [
        shapley_values(
            log_odds,
            matrix[start : start + step],
            np.stack([backgrounds[own] for own in peers[start : start + step]]),
            players=players,
        ).values
        for start in range(0, len(rows), step)
    ]
    return np.vstack(parts)
