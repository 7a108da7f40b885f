"""What scikit-learn expects of an estimator that takes tables as they are."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from edutree.encoding.schema import Schema


class TableEstimator(BaseEstimator):
    """Base of the estimators that accept text, categories and gaps."""

    def _store(self, arguments: dict[str, Any]) -> None:
        """Keep the `locals()` of `__init__` as attributes, unchanged, as scikit-learn requires."""
        self.__dict__.update({name: value for name, value in arguments.items() if name != "self"})

    def _note_columns(self, schema: Schema) -> None:
        """Set `n_features_in_` and `feature_names_in_` while fitting."""
        self.n_features_in_ = len(schema.columns)
        self.__dict__.pop("feature_names_in_", None)
        if schema.named:
            self.feature_names_in_ = np.array(schema.names, dtype=object)

    def _check_fitted(self) -> None:
        # scikit-learn's own check builds the tags each time, which one row cannot afford.
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet; call fit first.")

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "n_features_in_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        return tags
