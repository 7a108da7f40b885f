"""A recipe is all that tells one cascade from another."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sklearn.base import is_classifier, is_regressor

from edutree.cascade.blend import Blend
from edutree.cascade.members.base import Member, OptionalMember
from edutree.cascade.members.user import UserEstimator
from edutree.cascade.scores import is_above_zero, loss, row_losses
from edutree.errors import InputError
from edutree.primitives.trees import EncodedTarget
from edutree.runtime import check_choice

Outputs: TypeAlias = NDArray[np.float64]

# Of a member's models. With fewer, `transform` and the next layer would read mostly noise.
_LEAST_KEPT = 0.1


class TableSize(NamedTuple):
    """All that a default may depend on. A regression has one output."""

    rows: int
    features: int
    outputs: int

    @property
    def is_classification(self) -> bool:
        return self.outputs > 1


class Combination(NamedTuple):
    """How a layer's members become an answer, and what they pass on.

    A later layer gives `later_share` of the answer, and the layers before it the rest. A member
    with less than `full_weight` keeps only a part of its trees or folds' models, in proportion.
    """

    blend: Callable[[list[Outputs], EncodedTarget], Blend]
    later_share: float
    passes_log_odds: bool
    full_weight: float = 0.0

    def share_to_keep(self, weight: float) -> float:
        """The noise of a mean of fewer models counts by the square of its weight."""
        return 1.0 if weight >= self.full_weight else max(_LEAST_KEPT, weight / self.full_weight)


AVERAGING = Combination(lambda outputs, _: Blend.equal(len(outputs)), 1.0, passes_log_odds=False)
BLENDING = Combination(Blend.fit, later_share=0.4, passes_log_odds=True, full_weight=0.6)


class Acceptance(NamedTuple):
    """A layer must lower the mean of `row_measure` by `margin` standard errors, and the loss too.

    Growth ends after `patience` layers in a row that fail to.
    """

    row_measure: Callable[[Outputs, EncodedTarget], NDArray[np.float64]] = row_losses
    margin: float = 1.0
    patience: int = 1

    def accepts(
        self, new: Outputs, best: Outputs, target: EncodedTarget, share: float = 1.0
    ) -> bool:
        """On a `share` of the rows, the same gain a row is fewer standard errors, by its root."""
        gains = self.row_measure(best, target) - self.row_measure(new, target)
        is_clear = is_above_zero(gains, target, self.margin * math.sqrt(share))
        return is_clear and loss(new, target) < loss(best, target)


@dataclass(frozen=True)
class Recipe:
    """The members of the first and of later layers, how they combine, and when a layer stays.

    An `optional` member joins the first layer where its own cheap test says that it may help.
    """

    first: Sequence[Member]
    later: Sequence[Member]
    n_folds: int
    combination: Combination
    acceptance: Acceptance
    optional: Sequence[OptionalMember] = ()


def choose_members(given: Any, known: Mapping[str, Member], size: TableSize) -> list[Member]:
    """The members that a user's list of names and estimators stands for."""
    if not isinstance(given, list | tuple) or not given:
        raise InputError(f"`members={given!r}` is not allowed; give a list of names or estimators.")
    members: list[Member] = []
    for member in given:
        if isinstance(member, str):
            check_choice("members", member, known)
            members.append(known[member])
        elif _suits(member, size):
            members.append(UserEstimator(member))
        else:
            kind = "classifier" if size.is_classification else "regressor"
            raise InputError(f"The member {member!r} is not a scikit-learn {kind}; give one.")
    return members


def _suits(member: Any, size: TableSize) -> bool:
    is_estimator = hasattr(member, "__sklearn_tags__") and not isinstance(member, type)
    is_of_the_task = is_classifier if size.is_classification else is_regressor
    return is_estimator and bool(is_of_the_task(member))
