"""The three published cascades. Each averages its members and grows while accuracy gains."""

from dataclasses import dataclass
from itertools import cycle
from typing import Any, ClassVar, Self, TypeAlias

from edutree.cascade.base import ClassifyingCascade
from edutree.cascade.defaults import members_by_name
from edutree.cascade.members.base import Member
from edutree.cascade.members.boosters import LightGBM, XGBoost
from edutree.cascade.members.forests import Forest
from edutree.cascade.members.linear import Linear
from edutree.cascade.recipe import AVERAGING, Acceptance, Recipe, TableSize, choose_members
from edutree.cascade.scores import row_errors
from edutree.forest.parameters import MAX_TREES
from edutree.runtime import check_choice, check_number, check_whole
from edutree.scanning.windows import Windows

_Library: TypeAlias = type[LightGBM] | type[XGBoost]

# In rows. A larger table loses less accuracy to fewer folds and larger steps.
_SMALL = 2000
_LARGE = 5000
# In features.
_WIDE = 500


@dataclass(eq=False, repr=False, kw_only=True)
class _Published(ClassifyingCascade):
    max_layers: int | None = 20

    _PUBLISHED: ClassVar[dict[str, Any]]

    @classmethod
    def published(cls, **parameters: Any) -> Self:
        """The cascade with the paper's settings, of which `parameters` override any.

        Where the paper's protocol lets held-out labels reach the model, that stays closed.
        """
        return cls(**cls._PUBLISHED | parameters)

    def _averaged(
        self, size: TableSize, layer: list[Member], n_folds: int, acceptance: Acceptance
    ) -> Recipe:
        """The recipe for this `layer`, or for the user's members, set up as in it where named."""
        if self.members is not None:
            turns = {own.name: cycle([m for m in layer if m.name == own.name]) for own in layer}
            chosen = choose_members(self.members, members_by_name(size), size)
            layer = [next(turns[m.name]) if m.name in turns else m for m in chosen]
        return Recipe(layer, layer, n_folds, AVERAGING, acceptance)


@dataclass(eq=False, repr=False, kw_only=True)
class _WithForests(_Published):
    n_estimators: int = 100
    random_features: float | str = "sqrt"
    patience: int = 1
    significance: float = 1.0

    def _forests(self) -> list[Member]:
        trees = check_whole("n_estimators", self.n_estimators, 1, MAX_TREES)
        return [
            Forest(completely_random=False, n_estimators=trees),
            Forest(completely_random=True, n_estimators=trees, max_features=self.random_features),
        ]

    def _acceptance(self) -> Acceptance:
        margin = check_number("significance", self.significance, 0)
        return Acceptance(row_errors, margin, check_whole("patience", self.patience, 1))


class DeepForestClassifier(_WithForests):
    """Deep forest (Zhou and Feng, 2017): layers of two random and two completely random forests.

    A layer stays if it raises the out-of-fold accuracy and lowers the log loss. See
    `CascadeClassifier` for the shared parameters and attributes; `n_folds=None` is 5.

    Parameters
    ----------
    n_estimators
        The trees of each forest. Where one is grown for each fold, as in later layers, the folds
        share twice this many. Published: 500.
    random_features
        The random splits of which a completely random forest takes the best, as `max_features`.
        Published: 1.
    patience
        The layers without gain after which growth ends; the best layer is kept.
    significance
        The standard errors by which a layer's accuracy must lead to be kept. Published: 0.
    """

    _PUBLISHED: ClassVar[dict[str, Any]] = {
        "n_estimators": 500,
        "random_features": 1,
        "significance": 0,
        "n_folds": 3,
    }

    def _recipe(self, size: TableSize) -> Recipe:
        return self._averaged(size, 2 * self._forests(), 5, self._acceptance())


@dataclass(eq=False, repr=False, kw_only=True)
class LightXDFClassifier(_Published):
    """LIGHT-XDF: scanning, then layers of two LightGBM and two XGBoost models.

    Each booster samples its own rows and columns, and stops early. See `CascadeClassifier` for the
    shared parameters and attributes; `n_folds=None` is 5, or 3 from 2,000 rows. Published: 10.

    Parameters
    ----------
    min_samples_leaf
        LightGBM's least rows a leaf. Published: 300, with which it predicts a constant for a few
        hundred students. None is a two-hundredth of the rows, from 5 to 100.
    max_depth
        Of all four boosters. Published: 6. None gives each library one with shallow trees, and
        one with deep, randomised trees.
    learning_rate
        Of all four. Published: 0.05. None is 0.25 to 0.5, by the table's size and the library.
    significance
        The standard errors by which a layer's accuracy must lead to be kept.
    """

    min_samples_leaf: int | None = None
    max_depth: int | None = None
    learning_rate: float | None = None
    significance: float = 1.645
    windows: Windows = "auto"

    _PUBLISHED: ClassVar[dict[str, Any]] = {
        "min_samples_leaf": 300,
        "max_depth": 6,
        "learning_rate": 0.05,
        "n_folds": 10,
        "windows": "always",
    }

    def _recipe(self, size: TableSize) -> Recipe:
        leaf, rate = self.min_samples_leaf, self.learning_rate
        if leaf is None:
            leaf = max(1, min(max(5, size.rows // 200), 100, size.rows // 8))
        lightgbm: dict[str, Any] = {
            "num_leaves": 100,
            "min_child_samples": check_whole("min_samples_leaf", leaf, 1),
            "learning_rate": 0.25 if size.rows < _LARGE else 0.4,
            "reg_lambda": 1,
        }
        xgboost: dict[str, Any] = {"learning_rate": 0.4 if size.rows < _LARGE else 0.5}
        shared: dict[str, Any] = {"subsample": 0.8, "max_bin": 63}
        if rate is not None:
            shared["learning_rate"] = check_number("learning_rate", rate, 1e-4, 1)
        kinds = self._kinds_of_tree(size)
        # At a low rate the loss falls so slowly that chance would end the training.
        patience = 6 if rate is None else 10
        # The paper's boosters read every feature.
        selection = _selection(size) if self.max_depth is None else 1
        libraries: dict[_Library, dict[str, Any]] = {LightGBM: lightgbm, XGBoost: xgboost}
        layer: list[Member] = [
            booster(own | shared | trees, patience=patience, selection=selection)
            for booster, own in libraries.items()
            for trees in kinds[booster]
        ]
        acceptance = Acceptance(row_errors, check_number("significance", self.significance, 0))
        return self._averaged(size, layer, _fold_count(size), acceptance)

    def _kinds_of_tree(self, size: TableSize) -> dict[_Library, list[dict[str, Any]]]:
        """Shallow trees find the few marks that decide a grade; deep ones, many weak columns."""
        if self.max_depth is not None:
            depth = check_whole("max_depth", self.max_depth, 1)
            alike = 2 * [{"max_depth": depth, "colsample_bytree": _column_share(size)}]
            return {LightGBM: alike, XGBoost: alike}
        shallow = {"max_depth": 2 if size.rows < _SMALL else 3 if size.rows < _LARGE else 4}
        return {
            LightGBM: [shallow, {"max_depth": 9, "colsample_bytree": 0.8, "extra_trees": True}],
            XGBoost: [shallow, {"max_depth": 9, "colsample_bynode": 0.3, "min_child_weight": 0.5}],
        }


@dataclass(eq=False, repr=False, kw_only=True)
class AdaMDFClassifier(_WithForests):
    """ADA-MDF: scanning, ADASYN, and layers of two forests, XGBoost and two linear models.

    New rows are made inside each training fold, and only real rows are scored. See
    `CascadeClassifier` for the shared parameters and attributes; `n_folds=None` is 5, or 3 from
    2,000 rows.

    Parameters
    ----------
    probabilities
        "balanced" gives those of equally common classes, which is the method's purpose; "real"
        gives those of `predict_real_proba`. `predict` follows them.
    n_estimators, random_features, patience, significance
        As in `DeepForestClassifier`, but the published `patience` is 2.
    """

    sampler: Any = "adasyn"
    probabilities: str = "balanced"
    windows: Windows = "auto"

    _PUBLISHED: ClassVar[dict[str, Any]] = {
        "random_features": 1,
        "patience": 2,
        "significance": 0,
        "n_folds": 5,
        "windows": "always",
    }

    @property
    def _reports_real(self) -> bool:
        return self.probabilities == "real"

    def _recipe(self, size: TableSize) -> Recipe:
        check_choice("probabilities", self.probabilities, ["balanced", "real"])
        booster = {
            "learning_rate": 0.3 if size.rows < _SMALL else 0.5,
            "max_depth": 4,
            "subsample": 0.8,
            "colsample_bytree": _column_share(size),
            "max_bin": 64,
        }
        linear = [Linear(reweightings=2), Linear(name="sgd")]
        layer = [
            *self._forests(),
            XGBoost(booster, patience=6, selection=_selection(size)),
            *linear,
        ]
        return self._averaged(size, layer, _fold_count(size), self._acceptance())


def _fold_count(size: TableSize) -> int:
    return 5 if size.rows < _SMALL else 3


def _selection(size: TableSize) -> float:
    """Selecting drops rare categories that matter, so it pays only among very many features."""
    return 0.99 if size.features > _WIDE else 1


def _column_share(size: TableSize) -> float:
    """The share of the features that each boosted tree sees: most, where there are few."""
    return max(0.3, min(0.8, 10 / size.features))
