"""A user's own scikit-learn estimator as a member."""

from dataclasses import dataclass
from typing import Any

from sklearn.dummy import DummyClassifier
from sklearn.utils.validation import has_fit_parameter

from edutree.cascade.libraries import seeded
from edutree.cascade.members.base import Fitted, FoldTask, Member
from edutree.cascade.predictors import EstimatorPredictor
from edutree.errors import InputError


@dataclass(frozen=True)
class UserEstimator(Member):
    """It is given standardised features without missing values, and class codes from 0."""

    estimator: Any
    cost: int = 5

    @property
    def name(self) -> str:
        return type(self.estimator).__name__

    def fit(self, task: FoldTask) -> Fitted:
        train, y = task.train, task.train.target.values
        one_class = train.target.is_classification and (y == y[0]).all()
        estimator = seeded(DummyClassifier() if one_class else self.estimator, task.seed)
        weighted = {} if train.weights is None else {"sample_weight": train.weights}
        if weighted and not has_fit_parameter(estimator, "sample_weight"):
            raise InputError(
                f"The member {self.name} takes no sample weights; choose another, or fit without "
                "sample_weight and class_weight."
            )
        estimator.fit(task.standardiser(train.features.values).astype(float), y, **weighted)
        return task.fitted(
            EstimatorPredictor(task.standardiser, [estimator], train.target.n_outputs)
        )
