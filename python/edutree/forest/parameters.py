"""scikit-learn's parameters of a forest, checked and turned into the kernel's settings."""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from numbers import Integral
from typing import Any, ClassVar

from edutree.encoding import Categorical
from edutree.errors import InputError
from edutree.primitives.trees import Growth
from edutree.runtime import RandomState, check_choice, check_number, check_whole

MAX_TREES = 100_000
_MAX_COUNT = 2**31
# The kernel counts a row's draws in 16 bits.
_MAX_BAG_SHARE = 1000


@dataclass(eq=False, repr=False)
class ForestParameters:
    """Those without a default here get theirs from each kind of forest."""

    n_estimators: int = 100
    _: KW_ONLY
    criterion: str
    max_depth: int | None = None
    min_samples_split: float = 2
    min_samples_leaf: float = 1
    min_weight_fraction_leaf: float = 0.0
    max_features: float | str | None
    max_leaf_nodes: int | None = None
    min_impurity_decrease: float = 0.0
    ccp_alpha: float = 0.0
    bootstrap: bool
    max_samples: float | None = None
    oob_score: bool | Callable[..., float] = False
    warm_start: bool = False
    categorical: Categorical = None
    monotonic_cst: None = None
    n_jobs: int | None = None
    random_state: RandomState = None
    verbose: int = 0

    _criteria: ClassVar[tuple[str, ...]]
    _random_thresholds: ClassVar[bool]

    def _balances_bags(self) -> bool:
        return False

    def _growth(self, n_rows: int, n_features: int, seed: int, target_scale: float) -> Growth:
        """The settings for a table of this size, whose target was divided by `target_scale`."""
        check_choice("criterion", self.criterion, self._criteria)
        if self.monotonic_cst is not None:
            raise InputError("`monotonic_cst=` is not supported; leave it None.")

        def impurity(name: str) -> float:
            return check_number(name, getattr(self, name), 0) / target_scale**2

        leaf_weight = check_number(
            "min_weight_fraction_leaf", self.min_weight_fraction_leaf, 0, 0.5
        )
        return Growth(
            n_trees=check_whole("n_estimators", self.n_estimators, 1, MAX_TREES),
            random_thresholds=self._random_thresholds,
            max_features=features_to_try(self.max_features, n_features),
            seed=seed,
            bootstrap=self._bag_share(n_rows),
            out_of_bag=bool(self.oob_score),
            max_depth=_limit("max_depth", self.max_depth, least=1),
            min_split=_row_count("min_samples_split", self.min_samples_split, n_rows, least=2),
            min_leaf=_row_count("min_samples_leaf", self.min_samples_leaf, n_rows, least=1),
            min_leaf_weight=leaf_weight,
            max_leaves=_limit("max_leaf_nodes", self.max_leaf_nodes, least=2),
            min_decrease=impurity("min_impurity_decrease"),
            ccp_alpha=impurity("ccp_alpha"),
            entropy=self.criterion in ("entropy", "log_loss"),
            balance_bags=self._balances_bags(),
            keep_covers=True,
        )

    def _bag_share(self, n_rows: int) -> float | None:
        size = self.max_samples
        if not self.bootstrap:
            if self.oob_score or size is not None:
                raise InputError("`oob_score=` and `max_samples=` need bags; set `bootstrap=True`.")
            return None
        if size is None:
            return 1.0
        if isinstance(size, Integral):
            return check_whole("max_samples", size, 1, _MAX_BAG_SHARE * n_rows) / n_rows
        return math.ceil(check_number("max_samples", size, 1e-9, _MAX_BAG_SHARE) * n_rows) / n_rows


def features_to_try(max_features: Any, features: int) -> int:
    """scikit-learn's `max_features` as a count."""
    if max_features is None:
        return features
    if isinstance(max_features, str):
        check_choice("max_features", max_features, ["sqrt", "log2"])
        return max(1, int((math.sqrt if max_features == "sqrt" else math.log2)(features)))
    if isinstance(max_features, Integral):
        return min(check_whole("max_features", max_features, 1), features)
    return max(1, int(check_number("max_features", max_features, 1e-9, 1) * features))


def _limit(name: str, value: Any, least: int) -> int | None:
    return None if value is None else check_whole(name, value, least, _MAX_COUNT)


def _row_count(name: str, value: Any, n_rows: int, least: int) -> int:
    """A number of rows, given as such or as a share."""
    if isinstance(value, Integral):
        return check_whole(name, value, least, _MAX_COUNT)
    return max(least, math.ceil(check_number(name, value, 1e-9, 1) * n_rows))
