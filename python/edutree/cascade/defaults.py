"""The default recipe. Its rules depend on a table's size and shape alone."""

from edutree.cascade.members.base import Member
from edutree.cascade.members.boosters import LightGBM, XGBoost
from edutree.cascade.members.forests import Forest
from edutree.cascade.members.linear import Linear
from edutree.cascade.members.network import Network
from edutree.cascade.recipe import Size

_SMALL = 5000
_LARGE = 100_000


def members_by_name(size: Size) -> dict[str, Member]:
    """Every kind of member, set up for a table of this size."""
    trees = 200 if size.rows < 20_000 else 100
    leaf = 1 if size.rows < _LARGE else 5
    features = "sqrt" if size.classes else 1 / 3
    members: list[Member] = [
        Forest(False, trees, features, leaf, _LARGE),
        Forest(True, trees, features, leaf, _LARGE),
        LightGBM(
            {
                "learning_rate": 0.1,
                "num_leaves": 15,
                "feature_fraction": 0.5,
                "min_data_in_leaf": max(1, min(10, size.rows // 10)),
                "extra_trees": size.rows < _SMALL,
            }
        ),
        XGBoost({"eta": 0.12, "max_depth": 4, "subsample": 0.8, "colsample_bynode": 0.5}),
        Linear(strength=0.1, reweightings=2),
        Linear("sgd"),
        Network(),
    ]
    return {member.name: member for member in members}


def first_layer(size: Size) -> list[str]:
    return ["random_forest", "completely_random_forest", "lightgbm", "xgboost", "linear", "mlp"]


def later_layer(size: Size) -> list[Member]:
    known = members_by_name(size)
    return [known["random_forest"], known["completely_random_forest"], Linear(strength=0.1)]


def fold_count(size: Size) -> int:
    return 5 if size.rows < _LARGE else 3
