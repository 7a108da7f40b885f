"""A recipe is all that tells one cascade from another."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sklearn.base import is_classifier, is_regressor

from edutree.cascade.members.base import Member
from edutree.cascade.members.foreign import Foreign
from edutree.errors import InputError
from edutree.primitives.trees import Sliding
from edutree.runtime import check_choice


class Size(NamedTuple):
    """All that a default may depend on. `classes` is 0 for numbers."""

    rows: int
    features: int
    classes: int


@dataclass(frozen=True)
class Recipe:
    """The members of the first and of later layers, and the rules of growth.

    With `blended`, members get fitted weights, and each layer is mixed into the answer so far.
    Otherwise they are averaged, and the answer is that of the layer with the best out-of-fold
    accuracy: a layer must lead by `margin` standard errors, and `patience` misses end the growth.
    """

    first: Sequence[Member]
    later: Sequence[Member]
    folds: int
    max_layers: int
    blended: bool = False
    patience: int = 1
    margin: float = 0.0
    sampler: Any = None
    windows: Sequence[Sliding] = field(default_factory=list)


def choose_members(given: Any, known: Mapping[str, Member], size: Size) -> list[Member]:
    """The members that a user's list of names and estimators stands for."""
    if not isinstance(given, list | tuple) or not given:
        raise InputError(f"members={given!r} is not allowed; give a list of names or estimators.")
    members: list[Member] = []
    for member in given:
        if isinstance(member, str):
            check_choice("member", member, known)
            members.append(known[member])
        elif _suits(member, size):
            members.append(Foreign(member))
        else:
            kind = "classifier" if size.classes else "regressor"
            raise InputError(f"The member {member!r} is not a scikit-learn {kind}; give one.")
    return members


def _suits(member: Any, size: Size) -> bool:
    is_estimator = hasattr(member, "__sklearn_tags__") and not isinstance(member, type)
    return is_estimator and bool((is_classifier if size.classes else is_regressor)(member))
