"""The three published cascades. Each averages its members and grows while accuracy gains."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edutree.cascade.adasyn import ADASYN
from edutree.cascade.base import ClassifyingCascade
from edutree.cascade.defaults import members_by_name
from edutree.cascade.members.base import Member
from edutree.cascade.members.boosters import LightGBM, XGBoost
from edutree.cascade.members.forests import Forest
from edutree.cascade.members.linear import Linear
from edutree.cascade.recipe import Recipe, Size, choose_members
from edutree.cascade.resampling import ForeignSampler
from edutree.errors import InputError
from edutree.forest.parameters import MAX_TREES
from edutree.runtime import RandomState, check_choice, check_number, check_whole
from edutree.scanning.windows import Windows


class _Published(ClassifyingCascade):
    def _averaged(self, size: Size, layer: list[Member], **rules: Any) -> Recipe:
        """The recipe for this `layer`, or for the user's members, set up as in it where named."""
        if self.members is not None:
            known = members_by_name(size) | {member.name: member for member in layer}
            layer = choose_members(self.members, known, size)
        return Recipe(
            layer, layer, check_whole("n_folds", self.n_folds, 2), self.max_layers, **rules
        )

    def _forests(self) -> list[Member]:
        trees = check_whole("n_estimators", self.n_estimators, 1, MAX_TREES)
        return [Forest(False, trees), Forest(True, trees, self.random_features)]


class DeepForestClassifier(_Published):
    """Deep forest (Zhou and Feng, 2017): layers of two random and two completely random forests.

    Forests judge themselves out of bag, so only other members use the folds. See
    `CascadeClassifier` for the shared parameters and attributes; `validation_score_` is the
    out-of-fold accuracy of the last layer kept.

    Parameters
    ----------
    n_estimators
        The trees of each forest. Published: 500.
    random_features
        The random splits of which a completely random forest takes the best, as `max_features`.
        Published: 1.
    patience
        The layers without gain after which growth ends.
    """

    def __init__(
        self,
        *,
        n_estimators: int = 100,
        random_features: float | str = "sqrt",
        patience: int = 1,
        n_folds: int = 5,
        max_layers: int = 20,
        members: Sequence[Any] | None = None,
        windows: Windows = None,
        stride: int | None = None,
        pool: int | None = None,
        shape: tuple[int, int] | None = None,
        class_weight: str | Mapping[Any, float] | None = None,
        time_limit: float | None = None,
        n_jobs: int | None = None,
        random_state: RandomState = None,
        verbose: int = 0,
    ) -> None:
        self._store(locals())

    def _recipe(self, size: Size) -> Recipe:
        patience = check_whole("patience", self.patience, 1)
        return self._averaged(size, 2 * self._forests(), patience=patience)


class LightXDFClassifier(_Published):
    """LIGHT-XDF: scanning, then layers of two LightGBM and two XGBoost models.

    Each booster samples its own rows and columns, and stops early on its held-out fold. See
    `CascadeClassifier` for the shared parameters and attributes.

    Parameters
    ----------
    min_samples_leaf
        LightGBM's least rows a leaf. Published: 300, with which it predicts a constant for a few
        hundred students. None is a hundredth of the rows, from 5 to 300.
    learning_rate
        Of both boosters.
    significance
        The standard errors by which a layer's accuracy must lead to be kept.
    """

    def __init__(
        self,
        *,
        min_samples_leaf: int | None = None,
        learning_rate: float = 0.05,
        significance: float = 1.645,
        n_folds: int = 10,
        max_layers: int = 20,
        members: Sequence[Any] | None = None,
        windows: Windows = "auto",
        stride: int | None = None,
        pool: int | None = None,
        shape: tuple[int, int] | None = None,
        class_weight: str | Mapping[Any, float] | None = None,
        time_limit: float | None = None,
        n_jobs: int | None = None,
        random_state: RandomState = None,
        verbose: int = 0,
    ) -> None:
        self._store(locals())

    def _recipe(self, size: Size) -> Recipe:
        rate, leaf = (
            check_number("learning_rate", self.learning_rate, 1e-4, 1),
            self.min_samples_leaf,
        )
        if leaf is None:
            leaf = max(1, min(max(5, size.rows // 100), 300, size.rows // 8))
        shared = {
            "learning_rate": rate,
            "max_depth": 6,
            "subsample": 0.8,
            "colsample_bytree": _column_share(size),
        }
        shared["max_bin"] = 63
        own = {"num_leaves": 100, "min_data_in_leaf": check_whole("min_samples_leaf", leaf, 1)}
        layer: list[Member] = [
            LightGBM(shared | own | {"bagging_freq": 1}, 10),
            XGBoost(shared, 10),
        ]
        margin = check_number("significance", self.significance, 0)
        return self._averaged(size, [layer[0], *layer, layer[1]], margin=margin)


class AdaMDFClassifier(_Published):
    """ADA-MDF: scanning, ADASYN, and layers of two forests, XGBoost and two linear models.

    New rows are made inside each training fold, and only real rows are scored. See
    `CascadeClassifier` for the shared parameters and attributes.

    Parameters
    ----------
    sampler
        "adasyn", None, an `edutree.ADASYN`, or any imbalanced-learn sampler.
    probabilities
        "balanced" gives those of equally common classes, which is the method's purpose; "real"
        gives those of `predict_real_proba`. `predict` follows them.
    n_estimators
        The trees of each forest. A resampled forest is grown once for each fold.
    random_features
        As in `DeepForestClassifier`. Published: 1.
    patience
        The layers without gain after which growth ends; the best layer is kept.
    """

    def __init__(
        self,
        *,
        sampler: Any = "adasyn",
        probabilities: str = "balanced",
        n_estimators: int = 100,
        random_features: float | str = "sqrt",
        patience: int = 2,
        n_folds: int = 5,
        max_layers: int = 20,
        members: Sequence[Any] | None = None,
        windows: Windows = "auto",
        stride: int | None = None,
        pool: int | None = None,
        shape: tuple[int, int] | None = None,
        class_weight: str | Mapping[Any, float] | None = None,
        time_limit: float | None = None,
        n_jobs: int | None = None,
        random_state: RandomState = None,
        verbose: int = 0,
    ) -> None:
        self._store(locals())

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Each row's probability of each class, as `probabilities` says."""
        return self.predict_real_proba(X) if self.probabilities == "real" else self._outputs(X)

    def _explained_outputs(self, matrix: NDArray[np.float32]) -> NDArray[np.float64]:
        outputs = super()._explained_outputs(matrix)
        if self.probabilities == "real" and self.unbalancing_ is not None:
            return self.unbalancing_(outputs)
        return outputs

    def _recipe(self, size: Size) -> Recipe:
        check_choice("probabilities", self.probabilities, ["balanced", "real"])
        sampler = ADASYN() if self.sampler == "adasyn" else self.sampler
        if sampler is not None and not hasattr(sampler, "fit_resample"):
            raise InputError(
                f"sampler={sampler!r} is not allowed; give 'adasyn', None or an imbalanced-learn "
                "sampler."
            )
        if sampler is not None and not isinstance(sampler, ADASYN):
            sampler = ForeignSampler(sampler, self.classes_)
        booster = {
            "eta": 0.3,
            "max_depth": 4,
            "subsample": 0.8,
            "colsample_bytree": _column_share(size),
            "max_bin": 64,
        }
        layer = [*self._forests(), XGBoost(booster, 8), Linear(reweightings=2), Linear("sgd")]
        patience = check_whole("patience", self.patience, 1)
        return self._averaged(size, layer, sampler=sampler, patience=patience)


def _column_share(size: Size) -> float:
    """The share of the features that each boosted tree sees: most, where there are few."""
    return max(0.3, min(0.8, 10 / size.features))
