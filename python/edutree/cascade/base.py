"""What every cascade estimator shares: from a user's call to the growth loop, and back."""

import math
import time
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin

from edutree.cascade.blend import Unbalancing
from edutree.cascade.growth import Grower
from edutree.cascade.libraries import single_threaded_libraries
from edutree.cascade.recipe import Recipe, Size
from edutree.cascade.scores import score
from edutree.encoding import row_weights
from edutree.estimator import SupervisedEstimator, TableClassifierMixin
from edutree.explanation import Explanation, explain_by_sampling, synthetic_background
from edutree.runtime import check_number, check_whole, draw_seed, progress_bar, thread_count
from edutree.scanning.windows import plan_windows


class Cascade(SupervisedEstimator):
    def _recipe(self, size: Size) -> Recipe:
        raise NotImplementedError

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None) -> Self:
        """Grow the cascade. Rows that share a value of `groups` stay together in every split."""
        limit = (
            math.inf if self.time_limit is None else check_number("time_limit", self.time_limit, 0)
        )
        deadline = time.monotonic() + limit
        classes = isinstance(self, ClassifierMixin)
        matrix, outcome = self._encode(X, y, sample_weight, groups, classification=classes)
        outputs = max(outcome.n_classes, 1)
        recipe = replace(
            self._recipe(Size(len(matrix), matrix.shape[1], outcome.n_classes)),
            max_layers=check_whole("max_layers", self.max_layers, 1),
            windows=plan_windows(
                self.windows, self.stride, self.pool, self.shape, matrix.shape, outputs
            ),
        )
        seed, threads = draw_seed(self.random_state), thread_count(self.n_jobs)
        with progress_bar(self.verbose, None) as step, single_threaded_libraries():
            grower = Grower(recipe, seed, threads, deadline, step)
            real = replace(outcome, weights=row_weights(sample_weight, len(matrix)))
            # A sampler already balances the classes; weighting them too would tip them over.
            twice = recipe.sampler is not None and self.class_weight == "balanced"
            result = grower.grow(matrix, self.encoder_.discrete, real if twice else outcome)
            real = real[result.rows]
            rebalanced = (
                recipe.sampler is not None or getattr(self, "class_weight", None) is not None
            )
            self.unbalancing_ = Unbalancing.fit(result.outputs, real) if rebalanced else None
        self.stack_ = result.stack
        self.n_layers_ = len(result.stack.layers)
        self.validation_score_ = score(result.outputs, real)
        self.history_ = pd.DataFrame(result.history)
        if not classes:
            self.history_["loss"] = np.sqrt(self.history_["loss"]) * self.target_scale_
        counted = outcome.counted_rows()
        learnt_from = matrix if counted is None else matrix[counted]
        self.background_ = synthetic_background(learnt_from, self.encoder_.sources)
        self.feature_importances_ = self.encoder_.by_column(result.importances)
        return self

    def explain(
        self, X: Any, *, background: Any = None, n_permutations: int | None = None
    ) -> Explanation:
        """Sampled Shapley values, which add up to `predict_proba` or a regressor's `predict`.

        Rows are compared with the `background` table, by default a synthetic summary of the
        training rows. More `n_permutations` take longer and leave less sampling error.
        """
        self._check_fitted()
        return explain_by_sampling(
            self,
            X,
            encode=self.encoder_.transform,
            sources=self.encoder_.sources,
            predict=self._explained_outputs,
            background=background,
            n_permutations=n_permutations,
        )

    def _explained_outputs(self, matrix: NDArray[np.float32]) -> NDArray[np.float64]:
        """`predict_proba`, or a regressor's `predict`, of encoded rows."""
        outputs = self._in_units(self.stack_.predict(matrix, thread_count(self.n_jobs)))
        return outputs if isinstance(self, ClassifierMixin) else outputs[:, 0]

    def _outputs(self, X: Any) -> NDArray[np.float64]:
        self._check_fitted()
        stack, threads = self.stack_, thread_count(self.n_jobs)
        vectors = len(getattr(self, "classes_", [0])) * len(stack.layers[0].predictors)
        added = len(stack.bins.edges) - len(stack.usual) + 4 * vectors
        return self._in_units(self._in_batches(X, lambda m: stack.predict(m, threads), added))


class ClassifyingCascade(TableClassifierMixin, Cascade):
    def predict_real_proba(self, X: Any) -> NDArray[np.float64]:
        """Probabilities for classes as common as they really are, whatever the rebalancing."""
        outputs = self._outputs(X)
        return outputs if self.unbalancing_ is None else self.unbalancing_(outputs)
