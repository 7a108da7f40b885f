"""The default recipe. Its rules depend on a table's size and shape alone."""

import math
from dataclasses import replace

from edutree.cascade.members.base import Member
from edutree.cascade.members.boosters import LightGBM, XGBoost
from edutree.cascade.members.forests import Forest
from edutree.cascade.members.linear import Linear
from edutree.cascade.members.network import Network
from edutree.cascade.recipe import Size

_TINY = 1000
_MEDIUM = 15_000
_LARGE = 100_000
_WIDE = 300
# A booster grows one tree a class in each round, and past this many it earns no weight.
_MANY_CLASSES = 12


def members_by_name(size: Size) -> dict[str, Member]:
    """Every kind of member, set up for a table of this size."""
    members: list[Member] = [
        *_forests(size),
        _lightgbm(size),
        XGBoost({"eta": 0.12, "max_depth": 4, "subsample": 0.8, "colsample_bynode": 0.5}),
        Linear(strength=0.1 * min(1, size.rows / (4 * size.features)) ** 2, reweightings=2),
        Linear("sgd"),
        Network(batch_size=64 if size.rows < _LARGE else 128),
    ]
    return {member.name: member for member in members}


def first_layer(size: Size) -> list[str]:
    """XGBoost is left out: beside LightGBM it gains nothing, and it takes as long as all others."""
    booster = ["lightgbm"] if size.classes <= _MANY_CLASSES else []
    return ["random_forest", "completely_random_forest", *booster, "linear", "mlp"]


def later_layer(size: Size) -> list[Member]:
    """Cheap members. Larger leaves suit them, as their inputs already hold most of the answer."""
    leaf = max(1, min(size.rows, _LARGE) // 2000)
    forests = [
        replace(forest, n_trees=forest.n_trees * 2 // 3, min_leaf=leaf) for forest in _forests(size)
    ]
    return [*forests, Linear()]


def fold_count(size: Size) -> int:
    return 5 if size.rows < _LARGE else 3


def _forests(size: Size) -> list[Forest]:
    trees = 300 if size.rows < 5 * _TINY else 200 if size.rows < _MEDIUM else 100
    # Numbers need more of the features at each split than classes do.
    root = math.isqrt(size.features)
    features = root if size.classes else max(root, min(size.features // 3, 4 * root))
    leaf = 1 if size.rows < _LARGE else 3
    return [Forest(random, trees, features, leaf, _LARGE) for random in (False, True)]


def _lightgbm(size: Size) -> LightGBM:
    if size.rows < _TINY:
        settings = {"learning_rate": 0.15, "num_leaves": 6, "feature_fraction": 0.7, "lambda_l2": 2}
        settings["extra_trees"] = size.classes > 0
    elif size.rows < _LARGE:
        settings = {"learning_rate": 0.1, "num_leaves": 15, "feature_fraction": 0.5}
    else:
        settings = {
            "learning_rate": 0.2,
            "num_leaves": 127,
            "feature_fraction": 0.5,
            "lambda_l2": 5,
        }
    if size.features > _WIDE:
        settings |= {"feature_fraction": max(0.1, 0.5 * _WIDE / size.features), "max_bin": 31}
    settings["min_data_in_leaf"] = max(1, min(10, size.rows // 10))
    if size.rows < _MEDIUM:
        return LightGBM(settings, patience=12 if size.rows < _TINY else 15)
    if size.rows < _LARGE:
        return LightGBM(settings, patience=15, review=100)
    # Each fold draws its own rows, so together they still see most of a large table.
    return LightGBM(settings, patience=10, most_rounds=200, most_rows=3 * _LARGE)
