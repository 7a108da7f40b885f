"""How a model does where a category is new to it, as for students of another school.

Held-out students come from the schools that the model learnt from. They are predicted again with
their school replaced by an unknown one, which takes no further fit.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from edutree.checks.privacy import SMALLEST_GROUP
from edutree.encoding import CELLS_AT_ONCE, UNSEEN, Column
from edutree.evaluation.predictions import Predictions
from edutree.evaluation.step import Fitted, HeldOut
from edutree.prediction.summaries import Floats, read_values, values_frame
from edutree.study.importance import squared_errors

# Each costs a prediction of the sampled rows. Those with the most values are likeliest to get more.
_MOST_COLUMNS = 8
# A smaller rise in the squared error widens an interval by under 2.5%.
_LEAST_RISE = 1.05


@dataclass(frozen=True)
class Unseen:
    """The same rows' predictions as they were, and with their category made unknown."""

    known: HeldOut
    unknown: HeldOut

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        known, unknown = [part.known for part in parts], [part.unknown for part in parts]
        return cls(HeldOut.joined(known), HeldOut.joined(unknown))

    @cached_property
    def rise(self) -> float:
        """How many times larger the squared error gets."""
        known, unknown = (
            squared_errors(part.predictions, part.truth).mean()
            for part in (self.known, self.unknown)
        )
        return float(unknown / max(known, np.finfo(np.float32).eps))


def harmful(parts: Sequence[dict[str, Unseen]], names: Sequence[str]) -> dict[str, Unseen]:
    """Of all folds' results, those of the named columns that matter, the worst first."""
    each = {name: [part[name] for part in parts if name in part] for name in names}
    joined = {name: Unseen.joined(folds) for name, folds in each.items() if folds}
    worst_first = sorted(joined.items(), key=lambda item: -item[1].rise)
    return {name: unseen for name, unseen in worst_first if unseen.rise > _LEAST_RISE}


def unseen_predictions(
    model: Fitted, known: HeldOut, columns: Sequence[Column]
) -> dict[str, Unseen]:
    """For each of the `columns` that is a category, the predictions if its values were all new.

    `columns` are all of the model's, and the rows of `known` are in random order.
    """
    data, rows = known.data, known.rows
    sizes = np.array([len(column.categories) for column in columns])
    places = [p for p in np.argsort(-sizes, kind="stable")[:_MOST_COLUMNS] if sizes[p] > 1]
    if not places:
        return {}
    values = read_values(columns, pd.DataFrame(data.features(rows, model.columns)))
    found, step = {}, max(1, CELLS_AT_ONCE // values.size)
    for start in range(0, len(places), step):
        batch = places[start : start + step]
        X = values_frame(columns, np.hstack([_made_unseen(values, place) for place in batch]))
        try:
            predictions = Predictions.of(model.estimator, X, data.target)
        except (ValueError, TypeError, KeyError):
            # A user's estimator that refuses a new category gives no interval for one either.
            return {}
        for place, part in zip(batch, np.arange(len(X)).reshape(len(batch), -1), strict=True):
            found[columns[place].name] = Unseen(known, HeldOut(data, rows, predictions.take(part)))
    return found


def _made_unseen(values: Floats, place: int) -> Floats:
    """The values with one category unknown, and with another row's facts about that category.

    A column such as the school's size would otherwise still tell the model which school it is.
    """
    ordered = values[:, np.argsort(values[place])]
    same_category = ordered[place, 1:] == ordered[place, :-1]
    changed = values.copy()
    if same_category.sum() >= SMALLEST_GROUP:
        steps = np.diff(np.nan_to_num(ordered), axis=1)[:, same_category]
        facts = ~steps.any(axis=1)
        changed[facts] = np.roll(values[facts], 1, axis=1)
    changed[place] = UNSEEN
    return changed
