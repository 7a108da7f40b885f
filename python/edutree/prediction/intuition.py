"""Reasons that a tutor would not expect, such as no absences as a reason to fail."""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from edutree.checks.names import words_of
from edutree.prediction.histograms import UNKNOWN, Counts
from edutree.prediction.outcomes import Outcome
from edutree.prediction.past import PastStudents
from edutree.prediction.summaries import Floats

# The beginnings of words for things of which more is worse, and of which more is better.
_HARMFUL = (
    *("absen", "miss", "late", "tard", "fail", "suspen", "exclu", "detention", "debt", "overdue"),
    *("since", "without", "unsubmitted", "缺", "旷课", "迟到", "挂科", "不及格"),
)
_HELPFUL = (
    *("attend", "mark", "score", "grade", "gpa", "quiz", "exam", "submi", "pass", "approved"),
    *("complet", "click", "active", "study", "成绩", "分数", "出勤", "绩点"),
)
# A rank of 1 is the best, whatever it is a rank in.
_UNCLEAR = ("rank", "position", "排名", "名次")
# The far side of a column is this share of the past students.
_FAR_SIDE = 0.2
# Rates that differ by less are the same to a reader.
_CLEAR = 0.03


class _Rates(NamedTuple):
    """Of the outcome: at a value and beyond it, among all, and at the column's other end."""

    here: float
    overall: float
    far_side: float


@dataclass(frozen=True)
class Patterns:
    """How often past students with a value had the `outcome`, which staff hope to `prevent`."""

    past: PastStudents
    outcome: Outcome
    prevent: bool
    _known: dict[tuple[str, int, int], _Rates | None] = field(default_factory=dict)

    def remark(self, name: str, value: float, quoted: str, side: int, label: str) -> str:
        """Words to put after a reason that goes against intuition, or else none.

        The predictor `name` has the `value`. The reason quotes the column `quoted` as `label`; in
        it the student lies above the peers (`side` is 1), below them (-1), or neither.
        """
        harm = _harm_of_more(label) or _harm_of_more(quoted)
        expected = harm * side * (1 if self.prevent else -1)
        if expected > 0:
            return ""
        rates = self._rates(name, value, side if quoted == name else 0)
        if rates is None:
            return " (a pattern in past data, not a cause)" if expected < 0 else ""
        here, overall, far_side = rates
        figures = f"{here:.0%} of such students had this outcome, against {overall:.0%} of all"
        if here > overall and (expected or far_side > overall + _CLEAR):
            return f" (a pattern in past data: {figures})"
        if expected or here < overall - _CLEAR:
            return f" (a pattern in past data that shows only beside other columns: {figures})"
        return ""

    def rate(self, name: str, value: float) -> float:
        """How often past students with about this value had the outcome; 0 if none had it."""
        rates = self._rates(name, value, 0)
        return 0 if rates is None else rates.here

    def is_safer(self, name: str, value: float) -> bool:
        """Whether past students with about this value had the outcome less often than all."""
        rates = self._rates(name, value, 0)
        return rates is not None and rates.here < rates.overall

    @cached_property
    def _happened(self) -> Floats:
        """For each level of the target, the share of it that is the outcome."""
        lowest, highest = self.past.levels.T
        across = np.linspace(lowest, highest, 20)
        return np.asarray(self.outcome.happened(across).mean(axis=0))

    def _rates(self, name: str, value: float, side: int) -> _Rates | None:
        histogram = self.past.histograms.get(name)
        if histogram is None or histogram.by_outcome is None:
            return None
        place = int(histogram.places(np.array([value]))[0])
        key = name, place, side if histogram.ordered and not np.isnan(value) else 0
        if key not in self._known:
            sizes, cases = histogram.by_outcome.sum(axis=1), histogram.by_outcome @ self._happened
            self._known[key] = _rates_in_bins(sizes, cases, *key[1:])
        return self._known[key]


def _rates_in_bins(sizes: Counts, cases: Floats, place: int, side: int) -> _Rates | None:
    if place == UNKNOWN or not sizes[place]:
        return None
    here, far = np.array([place]), np.empty(0, dtype=np.intp)
    if side:
        towards = np.arange(len(sizes) - 1)[::side]  # The last bin holds the missing values.
        here = towards[towards * side >= place * side]
        far = towards[: 1 + sizes[towards].cumsum().searchsorted(_FAR_SIDE * sizes.sum())]
        far = np.setdiff1d(far, here)
    return _Rates(*(cases[bins].sum() / max(sizes[bins].sum(), 1) for bins in (here, ..., far)))


@lru_cache
def _harm_of_more(name: str) -> int:
    """1 if the name says that more is worse, -1 if better, and 0 if it does not say."""
    words = words_of(name)

    def has(stems: tuple[str, ...]) -> bool:
        # Chinese sets no spaces between words.
        return any(w.startswith(s) if s.isascii() else s in w for w in words for s in stems)

    if has(_UNCLEAR):
        return 0
    words = [word for word in words if word != "latest"]
    return 1 if has(_HARMFUL) else -has(_HELPFUL)
