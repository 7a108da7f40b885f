"""The default recipe. Its rules depend on a table's size and shape, and on cheap tests."""

import math
from dataclasses import replace
from typing import Any

from edutree.cascade.members.base import Member
from edutree.cascade.members.boosters import LightGBM, XGBoost
from edutree.cascade.members.forests import Forest
from edutree.cascade.members.kernel_ridge import KernelRidge
from edutree.cascade.members.linear import Linear
from edutree.cascade.members.network import Network
from edutree.cascade.recipe import BLENDING, Acceptance, Recipe, TableSize, choose_members

# In rows. A larger table supports larger trees, and can afford fewer of them.
_TINY = 1000
_SMALL = 5000
_MEDIUM = 15_000
_LARGE = 100_000
# In features.
_WIDE = 300
# Among more, distances say little and the length scales are too many to learn.
_MOST_FOR_A_KERNEL = 100
# A booster grows one tree a class in each round, and past this many it earns no weight.
_MANY_CLASSES = 12


def recipe(size: TableSize, members: Any) -> Recipe:
    """The recipe for a table of this size, with the user's `members` unless they are None."""
    names = _first_layer(size) if members is None else members
    first = choose_members(names, members_by_name(size), size)
    later = _later_layer(size) if members is None else first
    optional = [KernelRidge()] if members is None and _suits_a_kernel(size) else []
    return Recipe(first, later, 5 if size.rows < _LARGE else 3, BLENDING, Acceptance(), optional)


def members_by_name(size: TableSize) -> dict[str, Member]:
    """Every kind of member, set up for a table of this size."""
    xgboost = {"learning_rate": 0.12, "max_depth": 4, "subsample": 0.8, "colsample_bynode": 0.5}
    members: list[Member] = [
        *_forests(size),
        _lightgbm(size),
        XGBoost(xgboost),
        # With under four rows a feature, it needs a stronger penalty.
        Linear(C=0.1 * min(1, size.rows / (4 * size.features)) ** 2, reweightings=2),
        Linear(name="sgd"),
        Network(batch_size=64 if size.rows < _LARGE else 128),
    ]
    if not size.is_classification:
        members.append(KernelRidge())
    return {member.name: member for member in members}


def _suits_a_kernel(size: TableSize) -> bool:
    """With more rows than it can use, the network learns a smooth outcome better."""
    is_small = size.rows < _MEDIUM and size.features <= min(_MOST_FOR_A_KERNEL, size.rows / 10)
    return is_small and not size.is_classification


def _first_layer(size: TableSize) -> list[str]:
    """XGBoost is left out: beside LightGBM it gains nothing, and it takes as long as all others."""
    booster = ["lightgbm"] if size.outputs <= _MANY_CLASSES else []
    return ["random_forest", "completely_random_forest", *booster, "linear", "mlp"]


def _later_layer(size: TableSize) -> list[Member]:
    """Cheap members. Larger leaves suit them, as their inputs already hold most of the answer."""
    leaf = max(1, min(size.rows, _LARGE) // 2000)
    forests = [
        replace(forest, n_estimators=forest.n_estimators * 2 // 3, min_samples_leaf=leaf)
        for forest in _forests(size)
    ]
    return [*forests, Linear()]


def _forests(size: TableSize) -> list[Forest]:
    # Regression needs more of the features at each split than classification does.
    root = math.isqrt(size.features)
    features = root if size.is_classification else max(root, min(size.features // 3, 4 * root))
    forest = Forest(
        completely_random=False,
        n_estimators=300 if size.rows < _SMALL else 200 if size.rows < _MEDIUM else 100,
        max_features=features,
        min_samples_leaf=1 if size.rows < _LARGE else 3,
        # Trees that see more of the rows draw a regression less towards the middle.
        max_samples=1.0 if size.is_classification or size.rows >= _MEDIUM else 2.0,
        most_rows=_LARGE,
    )
    return [forest, replace(forest, completely_random=True)]


def _lightgbm(size: TableSize) -> LightGBM:
    settings: dict[str, Any] = {"learning_rate": 0.1, "num_leaves": 15, "colsample_bytree": 0.5}
    if size.rows < _TINY:
        settings = {"learning_rate": 0.15, "num_leaves": 6, "colsample_bytree": 0.7}
        settings |= {"reg_lambda": 2, "extra_trees": size.is_classification}
        if not size.is_classification:
            settings |= {"num_leaves": 8, "max_depth": 3, "colsample_bytree": 1}
    elif size.rows >= _LARGE:
        settings |= {"learning_rate": 0.2, "num_leaves": 127, "reg_lambda": 5}
    if size.features > _WIDE:
        settings |= {"colsample_bytree": max(0.1, 0.5 * _WIDE / size.features), "max_bin": 31}
    settings["min_child_samples"] = max(1, min(10, size.rows // 10))
    if size.rows < _LARGE:
        return LightGBM(settings, patience=12 if size.rows < _TINY else 15, max_pairs=8)
    # Each fold draws its own rows, so together they still see most of a large table.
    return LightGBM(settings, patience=10, n_estimators=200, most_rows=3 * _LARGE, max_pairs=8)
