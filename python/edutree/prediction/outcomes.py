"""The outcome that staff look out for, such as dropping out or a score below 60."""

import math
import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edutree.checks.privacy import SMALLEST_GROUP
from edutree.errors import InputError
from edutree.evaluation.predictions import Predictions
from edutree.evaluation.target import Target, find_class
from edutree.prediction.summaries import Floats
from edutree.prediction.uncertainty import ScoreUncertainty, Uncertainty
from edutree.wording import as_list, closest, column_like, listed, number

# Whether the words mean low scores, and whether the mark itself counts.
_SIDES = {
    **dict.fromkeys(("below", "under", "<"), (True, False)),
    **dict.fromkeys(("at most", "<="), (True, True)),
    **dict.fromkeys(("above", "over", ">"), (False, False)),
    **dict.fromkeys(("at least", ">="), (False, True)),
}
_MOST_USUAL_OUTCOMES = 5


@dataclass(frozen=True)
class ClassOutcome:
    """Being in one of the classes at `positions`."""

    label: str = field(compare=False)
    positions: list[int]

    def happened(self, truth: NDArray[Any]) -> NDArray[np.bool_]:
        return np.isin(truth, self.positions)

    def urgency(self, predictions: Predictions) -> Floats:
        """What students are ranked by."""
        return np.asarray(predictions.probabilities[:, self.positions].sum(axis=1).clip(0, 1))

    def chance(self, predictions: Predictions, uncertainty: Uncertainty) -> Floats:
        return self.urgency(predictions)


@dataclass(frozen=True)
class ScoreOutcome:
    """A score under `cut` if `low`, and otherwise one that is not."""

    label: str = field(compare=False)
    cut: float
    low: bool

    def happened(self, truth: NDArray[Any]) -> NDArray[np.bool_]:
        return np.asarray((truth < self.cut) == self.low)

    def urgency(self, predictions: Predictions) -> Floats:
        below = predictions.standardised(self.cut)
        return below if self.low else -below

    def chance(self, predictions: Predictions, uncertainty: Uncertainty) -> Floats:
        assert isinstance(uncertainty, ScoreUncertainty)
        below = uncertainty.chance_below(predictions, self.cut)
        return below if self.low else 1 - below


Outcome = ClassOutcome | ScoreOutcome


def is_low(outcome: Outcome) -> bool:
    """Whether an outcome of a numeric target is that of a low score."""
    return isinstance(outcome, ScoreOutcome) and outcome.low


def read_outcome(given: Any, target: Target) -> Outcome:
    """The outcome that the user named: one or more classes, or words such as "below 60"."""
    if target.scale:
        return _score_outcome(str(given), target)
    several = isinstance(given, str) and find_class(given, target.classes) is None
    names = re.split("[,，]", given) if several else as_list(given)
    labels = [find_class(name, target.classes) for name in names]
    if None in labels or not labels:
        unknown = str(names[labels.index(None)] if labels else "")
        raise InputError(
            f"`outcome={unknown!r}` is not a value of {target.name!r}."
            f"{closest(unknown, target.classes)} Choose from {listed(target.classes, 30)}."
        )
    labels = list(dict.fromkeys(labels))
    label = f"{target.name} = {' or '.join(map(str, labels))}"
    return ClassOutcome(label, sorted(target.positions(labels).tolist()))


def labelled_outcome(label: str, target: Target) -> Outcome | None:
    """The outcome that has this `label`, or None if it is about another target."""
    if target.scale:
        found = re.fullmatch(rf"(.+) ((?:{'|'.join(_SIDES)}) \S+)", label)
        is_ours = found and column_like(found[1], [target.name])
        return _score_outcome(found[2], target) if found and is_ours else None
    name, _, words = label.partition(" = ")
    names = words.split(" or ") if find_class(words, target.classes) is None else [words]
    known = [each for each in names if find_class(each, target.classes) is not None]
    return read_outcome(known, target) if known and column_like(name, [target.name]) else None


def usual_outcomes(truth: NDArray[Any], target: Target) -> list[Outcome]:
    """What to report on when no outcome is named.

    That is about the lowest fifth of scores, the rarer of two classes, both ends of ordered
    grades, or else each class.
    """
    if target.scale:
        mark = max(np.quantile(truth, 0.2), np.unique(truth)[:2].max())
        shown = str(math.ceil(mark)) if target.whole else number(mark, 3)
        return [_score_outcome(f"below {shown}", target)]
    counts = np.bincount(truth, minlength=len(target.classes))
    large = np.flatnonzero(counts >= SMALLEST_GROUP).tolist()
    if len(counts) == 2:
        chosen = [int(counts[1] <= counts[0])]
    elif target.ordered:
        chosen = sorted({*large[:1], *large[-1:]})
    else:
        chosen = large if len(large) <= _MOST_USUAL_OUTCOMES else []
    return [read_outcome([target.classes[position]], target) for position in chosen]


def _score_outcome(text: str, target: Target) -> ScoreOutcome:
    match = re.fullmatch(r"\s*([a-z <>=]+?)[\s:]*(-?\d*\.?\d+(e[-+]\d+)?)\s*", text.lower())
    if not match or match[1] not in _SIDES:
        raise InputError(
            f"{target.name!r} is a number, so `outcome=` needs a side and a mark, such as "
            f"'below 60' or 'at least 85', where it has {text!r}."
        )
    (low, inclusive), mark = _SIDES[match[1]], float(match[2])
    lowest, highest = target.scale or (-math.inf, math.inf)
    if max(lowest - mark, mark - highest) > (highest - lowest) / 2:
        raise InputError(
            f"`outcome={text!r}` is far off the scale of {target.name!r}, which ran from "
            f"{number(lowest)} to {number(highest)}; give a mark on that scale."
        )
    cut = float(np.nextafter(mark, np.inf)) if low == inclusive else mark
    if target.whole:
        # Predictions are not whole: one of 9.8 stands for a 10, which is not below 10.
        cut = math.ceil(cut) - 0.5
    return ScoreOutcome(f"{target.name} {match[1]} {match[2]}", cut, low)
