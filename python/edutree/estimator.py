"""The bases of edutree's estimators: what lies between a user's call and a model's own work."""

from collections.abc import Callable, Iterable
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from edutree.encoding.encoder import Encoder
from edutree.encoding.frames import as_training_table, take_rows
from edutree.encoding.schema import Schema
from edutree.encoding.targets import encode_classes, encode_numbers, in_declared_order, row_weights
from edutree.notebook import Summary, summary_html
from edutree.primitives.trees import EncodedTarget
from edutree.runtime import thread_count
from edutree.splits import group_codes
from edutree.wording import listed


class TableEstimator(BaseEstimator):
    """Base of the estimators that accept text, categories and missing values."""

    def _note_columns(self, schema: Schema) -> None:
        """Set `n_features_in_` and `feature_names_in_` while fitting."""
        self.n_features_in_ = len(schema.columns)
        self.__dict__.pop("feature_names_in_", None)
        if schema.named:
            self.feature_names_in_ = np.array(schema.names, dtype=object)

    def _check_fitted(self) -> None:
        # scikit-learn's own check builds the tags each time, which one row cannot afford.
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)

    def _summary(self) -> Summary:
        """What a notebook shows of the fitted model. Each estimator adds what is its own."""
        unnamed = [f"x{position}" for position in range(self.n_features_in_)]
        names = getattr(self, "feature_names_in_", unnamed)
        summary: Summary = {f"Columns ({len(names):,})": listed(names, quoted=False)}
        if hasattr(self, "classes_"):
            summary["Classes"] = listed(self.classes_, quoted=False)
        if hasattr(self, "feature_importances_"):
            shares = pd.DataFrame({"importance": self.feature_importances_}, index=names)
            summary["Most important columns"] = shares.sort_values("importance", ascending=False)
        return summary

    @property
    def _repr_html_(self) -> Callable[[], str]:
        """The summary above scikit-learn's diagram. `set_config(display="text")` turns both off."""
        diagram: Callable[[], str] = super()._repr_html_
        if not self.__sklearn_is_fitted__():
            return diagram
        return lambda: summary_html(type(self).__name__, self._summary()) + diagram()

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        html = {"text/html": self._repr_html_()} if hasattr(self, "_repr_html_") else {}
        return {"text/plain": repr(self)} | html

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "n_features_in_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        return tags


class SupervisedEstimator(TableEstimator):
    """Encodes the table and the target: classes as codes, a regression target standardised.

    A parameter `categorical` or `class_weight` is honoured if the estimator has it. Nothing is
    learnt from a row of weight zero.
    """

    # Off by default, as scikit-learn's metrics take the columns of probabilities to be sorted.
    _keeps_class_order: ClassVar[bool] = False
    _encoder_class: ClassVar[type[Encoder]] = Encoder

    def _encode(
        self, X: Any, y: Any, sample_weight: Any, groups: Any, *, classification: bool
    ) -> tuple[NDArray[np.float32], EncodedTarget]:
        self._forget_fit()
        table = as_training_table(X)
        target = self._encode_target(
            y, len(table), sample_weight, groups, classification=classification
        )
        categorical = getattr(self, "categorical", None)
        if (counted := target.counted_rows()) is None:
            self.encoder_, matrix = self._encoder_class.learn(table, categorical)
        else:
            self.encoder_, _ = self._encoder_class.learn(take_rows(table, counted), categorical)
            matrix = self.encoder_.transform(table)
        self._note_columns(self.encoder_.schema)
        return matrix, target

    def _forget_fit(self) -> None:
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)

    def _encode_target(
        self, y: Any, n_rows: int, sample_weight: Any, groups: Any, *, classification: bool
    ) -> EncodedTarget:
        groups = None if groups is None else group_codes(groups, n_rows)
        if classification:
            self.classes_, codes = encode_classes(y, n_rows)
            if self._keeps_class_order:
                self.classes_, codes = in_declared_order(y, self.classes_, codes)
            weights = row_weights(
                sample_weight,
                n_rows,
                class_weight=self._fixed_class_weight(),
                classes=self.classes_,
                codes=codes,
            )
            return EncodedTarget(codes, len(self.classes_), weights, groups)
        values, weights = encode_numbers(y, n_rows), row_weights(sample_weight, n_rows)
        counted = values if weights is None else values[weights > 0]
        self.target_centre_ = float(np.median(counted))
        self.target_scale_ = float(np.std(counted - self.target_centre_)) or 1.0
        if weights is not None:
            values = np.where(weights > 0, values, self.target_centre_)
        standard = (values - self.target_centre_) / self.target_scale_
        return EncodedTarget(standard, weights=weights, groups=groups)

    def _fixed_class_weight(self) -> Any:
        """The `class_weight` that is multiplied into the rows' weights."""
        return getattr(self, "class_weight", None)

    def _in_batches(
        self, X: Any, predict: Callable[[NDArray[np.float32], int], NDArray[Any]], extra_width: int
    ) -> NDArray[Any]:
        threads = thread_count(self.n_jobs)
        return join_batches(self.encoder_.map_batches(predict, X, extra_width, threads))

    def _in_units(self, outputs: NDArray[Any]) -> NDArray[Any]:
        """Model outputs as the user's numbers; probabilities stay as they are."""
        if hasattr(self, "classes_"):
            return outputs
        return np.asarray(outputs * self.target_scale_ + self.target_centre_)

    def __sklearn_is_fitted__(self) -> bool:
        """A fit sets the importances last, so an interrupted one does not count."""
        return hasattr(self, "feature_importances_")


class TableClassifierMixin(ClassifierMixin):
    """Predictions for an estimator whose `_outputs` are probabilities."""

    _outputs: Callable[[Any], NDArray[np.float64]]

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Each row's probability of each class, in the order of `classes_`."""
        return self._outputs(X)

    def predict_log_proba(self, X: Any) -> NDArray[np.float64]:
        """The natural logarithm of `predict_proba`, which is minus infinity where that is zero."""
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def predict(self, X: Any) -> NDArray[Any]:
        """Each row's likeliest class."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows whose class is predicted."""
        from sklearn.metrics import accuracy_score

        predicted = self.predict(X)
        # scikit-learn's accuracy refuses other objects, such as the intervals of `pandas.cut`.
        if predicted.dtype == object and not isinstance(predicted[0], str):
            y, predicted = np.asarray(y).astype(str), predicted.astype(str)
        return float(accuracy_score(y, predicted, sample_weight=sample_weight))


class TableRegressorMixin(RegressorMixin):
    """Predictions for an estimator whose `_outputs` are one number a row."""

    _outputs: Callable[[Any], NDArray[np.float64]]

    def predict(self, X: Any) -> NDArray[np.float64]:
        """Each row's predicted number."""
        return self._outputs(X)[:, 0]


def join_batches(parts: Iterable[NDArray[Any]]) -> NDArray[Any]:
    """The rows of all `parts`, with no copy if there is only one."""
    first, *rest = parts
    return np.concatenate([first, *rest]) if rest else first
