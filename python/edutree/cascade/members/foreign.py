"""A user's own scikit-learn estimator as a member."""

from dataclasses import dataclass
from typing import Any

from sklearn.dummy import DummyClassifier
from sklearn.utils.validation import has_fit_parameter

from edutree.cascade.members.base import Fitted, Unit
from edutree.cascade.predictors import EstimatorPredictor
from edutree.cascade.resampling import seeded
from edutree.errors import InputError


@dataclass(frozen=True)
class Foreign:
    """It is given standardised features without gaps, and class codes from 0."""

    estimator: Any
    cost: int = 5

    @property
    def name(self) -> str:
        return type(self.estimator).__name__

    def fit(self, unit: Unit) -> Fitted:
        y, classes = unit.outcome.values, unit.outcome.n_classes
        one_class = classes and (y == y[0]).all()
        estimator = seeded(DummyClassifier() if one_class else self.estimator, unit.seed)
        weighted = {} if unit.weights is None else {"sample_weight": unit.weights}
        if weighted and not has_fit_parameter(estimator, "sample_weight"):
            raise InputError(
                f"The member {self.name} takes no sample weights; choose another, or fit without "
                "sample_weight and class_weight."
            )
        estimator.fit(unit.standardiser(unit.train.values).astype(float), y, **weighted)
        return Fitted(EstimatorPredictor(unit.standardiser, [estimator], classes))
