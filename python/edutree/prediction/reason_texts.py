"""A reason in words: the student's value, beside what is usual among the peers."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from edutree.checks.cleaning import days_of
from edutree.encoding import INFREQUENT, category_text
from edutree.encoding.dates import ISO
from edutree.prediction.intuition import Patterns
from edutree.prediction.new_students import NewStudents
from edutree.prediction.outcomes import Outcome, is_low
from edutree.prediction.peers import Peers, Rows, group_codes
from edutree.prediction.summaries import (
    ColumnSummary,
    Floats,
    read_values,
    summarise,
    summarise_values,
)

# The middle of fewer students is just another student's figure.
_FEWEST_FOR_TYPICAL = 3
# A value that this share of a group has says nothing about one of its students.
_NEARLY_ALL = 0.8
# An easier figure is quoted if its past rate is this near to that of the topic's most telling one.
_NEARLY_AS_TELLING = 0.8
# A category that fewer have is the commonest by chance, and nothing to compare with.
_COMMON = 1 / 3


@dataclass(frozen=True)
class ReasonWriter:
    """Words the reasons of one list."""

    students: NewStudents
    outcome: Outcome
    _figures: dict[str, tuple[ColumnSummary, Floats]] = field(default_factory=dict)
    _in_class: dict[tuple[str, int], ColumnSummary | None] = field(default_factory=dict)

    def reason(self, row: int, places: list[int], peers: Peers) -> str:
        """One for the fact in the columns at `places`. It quotes one that has a value.

        It is empty if nearly all of the student's group have the same, as where nothing was due;
        or if most have it, and past students who had it did better than others.
        """
        students = self.students
        if (first := students.study.columns[places[0]].name) in students.study.cleaning.free_text:
            return f"the wording of {students.codebook.name(first)}"  # It may be private.
        known = [place for place in places if not np.isnan(students.values[place, row])]
        if known and first in students.own_figures:
            texts = (self._quote(row, place, peers) for place in self._most_telling(row, known))
            return next(filter(None, texts), "")
        return self._quote(row, (known or places)[0], peers)

    def _most_telling(self, row: int, places: list[int]) -> list[int]:
        """Those of a topic's figures at whose value the outcome was about the commonest."""
        columns, values = self.students.study.columns, self.students.values
        rates = {p: self._patterns.rate(columns[p].name, values[p, row]) for p in places}
        highest = max(rates.values(), default=0)
        quoted = [place for place in places if columns[place].name in self.students.own_figures]
        return [place for place in quoted if rates[place] >= _NEARLY_AS_TELLING * highest]

    def _quote(self, row: int, place: int, peers: Peers) -> str:
        students = self.students
        predictor, value = students.study.columns[place], students.values[place, row]
        among: ColumnSummary | None
        if (name := students.own_figures.get(predictor.name)) is None:
            quoted, figure = predictor, value
            among, in_group = peers.summary(place), peers.are_a_group
        else:
            quoted, figures = self._own_figures(name)
            figure, among, in_group = figures[row], self._among_classmates(name, row), True
        shared = 0 if among is None else _share_with(figure, among)
        is_harmless = shared > 0.5 and self._patterns.is_safer(predictor.name, value)
        if is_harmless or (in_group and shared >= _NEARLY_ALL):
            return ""
        label, shown = students.codebook.name(quoted.name), self._wording(quoted, figure, row)
        text = f"{label} is missing" if np.isnan(figure) else f"{label} = {shown(figure)}"
        side = 0
        if among is not None and (among.quantiles or self._is_named(quoted, among.usual)):
            where = " in their group" if in_group else ""
            text += _comparison(figure, among, shown, where)
            side = (
                int(figure > among.typical) - int(figure < among.typical) if among.quantiles else 0
            )
        return text + self._patterns.remark(predictor.name, value, quoted.name, side, label)

    @cached_property
    def _patterns(self) -> Patterns:
        study = self.students.study
        # Nothing tells whether a class is good or bad, and most lists are made to prevent one.
        prevent = not study.target.scale or is_low(self.outcome)
        return Patterns(study.past, self.outcome, prevent)

    def _wording(self, quoted: ColumnSummary, figure: float, row: int) -> Callable[[float], str]:
        """Puts values as the table has them: a rare category by name, a date in its own year."""
        table, kind, moved = self.students.table, quoted.column.kind, 0.0
        if kind == "date" and not np.isnan(figure):
            date_format = self.students.study.cleaning.date_formats.get(quoted.name, ISO)
            moved = days_of(table[quoted.name].iloc[[row]], date_format)[0] - figure

        def shown(value: float) -> str:
            text = quoted.text(value + moved)
            if kind == "category" and value == figure and not self._is_named(quoted, figure):
                text = category_text(table[quoted.name].iloc[row])
            return self.students.codebook.value(quoted.name, text)

        return shown

    def _is_named(self, quoted: ColumnSummary, code: float) -> bool:
        """Whether the study knows a category by its real name, as it does no rare one."""
        hidden = self.students.study.cleaning.pseudonyms.get(quoted.name, ())
        return code >= 0 and quoted.text(code) not in (INFREQUENT, *hidden)

    def _own_figures(self, name: str) -> tuple[ColumnSummary, Floats]:
        if name not in self._figures:
            cells = self.students.table[[name]]
            (summary,) = summarise(cells)
            self._figures[name] = summary, read_values([summary.column], cells)[0]
        return self._figures[name]

    @cached_property
    def _classes(self) -> Rows:
        table, columns = self.students.table, self.students.class_columns
        return group_codes(table, columns) if columns else np.zeros(len(table), dtype=np.intp)

    def _among_classmates(self, name: str, row: int) -> ColumnSummary | None:
        key = name, int(self._classes[row])
        if key not in self._in_class:
            summary, figures = self._own_figures(name)
            figures = figures[self._classes == key[1]]
            enough = len(figures) >= _FEWEST_FOR_TYPICAL
            self._in_class[key] = summarise_values(summary.column, figures) if enough else None
        return self._in_class[key]


def _share_with(figure: float, among: ColumnSummary) -> float:
    """The share of students who have this value too, if it is the usual one or missing."""
    if np.isnan(figure):
        return among.missing
    return among.usual_share * (1 - among.missing) * (figure == among.usual)


def _comparison(
    figure: float, among: ColumnSummary, shown: Callable[[float], str], where: str
) -> str:
    """The words after the student's value."""
    if np.isnan(figure) and among.missing > 0.5:
        return f", as for most students{where}"
    if np.isnan(among.usual):
        return ""
    is_category = among.column.kind == "category"
    if is_category and among.usual_share < _COMMON:
        return ""
    usual, typical = shown(among.usual), shown(among.typical)
    usual_share = _share_with(among.usual, among)
    if among.missing > 0.5:
        return f", where most have no value{where}"
    if figure == among.usual and (usual_share > 0.5 or is_category):
        return f", as for {usual_share:.0%} of students{where}"
    if usual_share > 0.5:
        return f", where most have {usual}{where}"
    if is_category:
        return f", where the commonest is {usual}{where}"
    if not np.isnan(figure) and shown(figure) == typical:
        return f", which is typical{where}"
    return f", where {typical} is typical{where}"
