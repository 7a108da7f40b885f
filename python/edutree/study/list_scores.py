"""How good a list of held-out students was: for all of them, and within each course."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.checks.privacy import are_enough
from edutree.encoding import category_text
from edutree.evaluation import metrics
from edutree.evaluation.bootstrap import Floats
from edutree.evaluation.lists import mean_over_ties, share_listed
from edutree.evaluation.step import HeldOut
from edutree.prediction.outcomes import Outcome
from edutree.prediction.ranking import Top, list_length
from edutree.prediction.uncertainty import Uncertainty

_LIST_SHARES = (0.01, 0.02, *(step / 20 for step in range(1, 21)))
_PRECISION = ["precision", "precision_low", "precision_high"]


@dataclass(frozen=True)
class Cases:
    """For each held-out row: whether an outcome `happened`, and what the model said of it."""

    happened: NDArray[np.bool_]
    urgency: Floats
    chance: Floats
    students: NDArray[np.intp]

    @classmethod
    def of(cls, held_out: HeldOut, outcome: Outcome, uncertainty: Uncertainty) -> Self:
        return cls(
            outcome.happened(held_out.truth),
            outcome.urgency(held_out.predictions),
            outcome.chance(held_out.predictions, uncertainty),
            held_out.students,
        )

    def take(self, rows: NDArray[Any]) -> "Cases":
        return Cases(**{name: values[rows] for name, values in vars(self).items()})

    def listed(self, top: Top) -> Floats:
        """Each row's chance of being on the list: 0 or 1, except in a tie at its end."""
        return share_listed(self.urgency, list_length(top, len(self.urgency)))


def reach(cases: Cases) -> pd.DataFrame:
    """For each length of list, how many of those with the outcome it holds.

    `precision` is that number as a share of the list, and `recall` as a share of all who have it.
    """
    order = np.argsort(-cases.urgency)
    happened = mean_over_ties(cases.happened, cases.urgency)[order]
    rows = []
    for share in _LIST_SHARES:
        length = list_length(share, len(order))
        if are_enough(students := cases.students[order[:length]]):
            found = happened[:length].sum()
            precision = metrics.share_of_students(happened[:length], students)
            rows.append((share, length, round(found), found / happened.sum(), *precision))
    return pd.DataFrame(rows, columns=["share", "students", "reached", "recall", *_PRECISION])


def list_scores(cases: Cases, top: Top, groups: pd.Series | None) -> pd.DataFrame:
    """A row for all students, whose `group` is empty, and one for each large enough group.

    `real` and `expected` are the shares with the outcome, in truth and by the model. `precision`
    and `stated` are the same among the `listed`, who are the `top` of that row's students.
    """
    members = (
        {} if groups is None else groups.groupby(groups.array, observed=True, sort=False).indices
    )
    parts = {"": cases} | {category_text(name): cases.take(members[name]) for name in members}
    table = pd.DataFrame(
        {
            "column": groups.name if name and groups is not None else "",
            "group": name,
            **_scores(part, top),
        }
        for name, part in parts.items()
        if are_enough(part.students)
    )
    table = table.sort_values("group", ignore_index=True)
    return table.reindex(columns=list(dict.fromkeys([*table.columns, "stated", *_PRECISION])))


def _scores(cases: Cases, top: Top) -> dict[str, float]:
    happened, students, listed = cases.happened, cases.students, cases.listed(top)
    auc = metrics.auc_of_students(happened, cases.urgency, students)
    length = list_length(top, len(happened))
    scores = {"students": len(happened), "listed": length, "expected": cases.chance.mean()}
    scores |= metrics.with_bounds("real", *metrics.share_of_students(happened, students))
    scores |= metrics.with_bounds("auc", *auc)
    if are_enough(students[listed > 0]):
        precision = metrics.share_of_students(happened, students, listed)
        scores |= metrics.with_bounds("precision", *precision)
        scores["stated"] = np.average(cases.chance, weights=listed)
    return scores
