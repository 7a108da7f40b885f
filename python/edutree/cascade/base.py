"""What every cascade estimator shares: from a user's call to the growth loop, and back."""

import math
import time
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import TransformerMixin, is_classifier
from sklearn.utils import Tags, TransformerTags

from edutree.cascade.blend import PriorCorrection
from edutree.cascade.effects import TermRows
from edutree.cascade.features import by_row
from edutree.cascade.first_input import first_input
from edutree.cascade.folds import Fold, Splitter, cross_fitted
from edutree.cascade.importances import column_importances
from edutree.cascade.libraries import single_threaded_libraries
from edutree.cascade.members.base import Member
from edutree.cascade.members.parameters import (
    check_member_params,
    checked_settings,
    with_member_param,
    with_settings,
)
from edutree.cascade.probes import scanning_helps
from edutree.cascade.recipe import Outputs, Recipe, TableSize
from edutree.cascade.resampling import Sampler, choose_sampler
from edutree.cascade.scheduler import Scheduler
from edutree.cascade.scores import score
from edutree.encoding import Categorical, Encoder, row_weights
from edutree.encoding.terms import TermEncoder
from edutree.errors import InputError
from edutree.estimator import SupervisedEstimator, TableClassifierMixin
from edutree.explanation import Explanation, explain_by_sampling, synthetic_background
from edutree.notebook import Summary
from edutree.primitives.trees import EncodedTarget
from edutree.runtime import (
    RandomState,
    check_number,
    check_whole,
    draw_seed,
    progress_bar,
    thread_count,
)
from edutree.scanning.scan import ScanSettings
from edutree.scanning.windows import Windows, plan_windows
from edutree.wording import listed

# Growing needs much of scikit-learn, which a model from a file should not have to load.
if TYPE_CHECKING:
    from edutree.cascade.growth import Stage


@dataclass(eq=False, repr=False, kw_only=True)
class Cascade(TransformerMixin, SupervisedEstimator):
    """The parameters are described in `CascadeClassifier`."""

    min_layers: int = 1
    max_layers: int | None = None
    members: Sequence[Any] | None = None
    member_params: Mapping[str, Mapping[str, Any]] | None = None
    n_folds: int | None = None
    categorical: Categorical = None
    windows: Windows = None
    stride: int | None = None
    pool: int | None = None
    shape: tuple[int, int] | None = None
    time_limit: float | None = None
    n_jobs: int | None = None
    random_state: RandomState = None
    verbose: int = 0

    _encoder_class: ClassVar[type[Encoder]] = TermEncoder

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None) -> Self:
        """Grow the cascade. Rows that share a value of `groups` stay together in every split."""
        self._fit(X, y, sample_weight, groups)
        return self

    def fit_transform(
        self, X: Any, y: Any = None, sample_weight: Any = None, *, groups: Any = None
    ) -> NDArray[np.float64]:
        """Fit, and give the columns of `transform` out of fold, so they are safe to train on."""
        return self._fit(X, y, sample_weight, groups)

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

    def transform(self, X: Any, layer: int | None = None) -> NDArray[np.float64]:
        """The predictions of each member of a layer, side by side; by default the last layer's.

        Layers count from 1. The training rows' predictions have seen their labels, so train
        another model on `fit_transform` instead.
        """
        self._check_fitted()
        depth = self.n_layers_ if layer is None else check_whole("layer", layer, 1, self.n_layers_)
        return self._in_units(self._by_stage(X, lambda stages: np.hstack(stages[depth - 1][0])))

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """The columns of `transform`, such as `lightgbm_2_low`: member, its place, and class."""
        self._check_fitted()
        if input_features is not None and len(input_features) != self.n_features_in_:
            raise InputError(f"input_features should have length equal to {self.n_features_in_}.")
        last = self.history_[self.history_["kept"] & (self.history_["layer"] == self.n_layers_)]
        members, outputs = last["member"].iloc[:-1], getattr(self, "classes_", ["value"])
        names = [f"{name}_{n}_{output}" for n, name in enumerate(members) for output in outputs]
        return np.array(names, dtype=object)

    def set_params(self, **params: Any) -> Self:
        """As in scikit-learn. `member_params__lightgbm__num_leaves` sets one member's setting."""
        nested = {key: params.pop(key) for key in list(params) if key.startswith("member_params__")}
        super().set_params(**params)
        for key, value in nested.items():
            self.member_params = with_member_param(self.member_params, key, value)
        return self

    def _summary(self) -> Summary:
        scanned = "no" if self.stack_.scan is None else f"{self.stack_.scan.width} features"
        return super()._summary() | {
            "Layers": self.n_layers_,
            "Scanned": scanned,
            f"Out-of-fold {'accuracy' if is_classifier(self) else 'R²'}": self.validation_score_,
            "Members": self.history_.drop(columns="seconds"),
        }

    def _recipe(self, size: TableSize) -> Recipe:
        raise NotImplementedError

    def _sampler(self) -> Sampler | None:
        return None

    @property
    def _term_encoder(self) -> TermEncoder:
        """The encoder while fitting. A model from a file may have a plain one."""
        if not isinstance(self.encoder_, TermEncoder):
            raise AttributeError("_term_encoder")  # `dir` tries every property.
        return self.encoder_

    def _fit(self, X: Any, y: Any, sample_weight: Any, groups: Any) -> NDArray[np.float64]:
        """Set the fitted attributes, and return the last layer's out-of-fold features."""
        deadline, threads = self._deadline(), thread_count(self.n_jobs)
        everywhere, target = self._encode(
            X, y, sample_weight, groups, classification=is_classifier(self)
        )
        if target.is_classification:
            _warn_if_unsorted(self.classes_)
        counted = target.counted_rows()
        rows = slice(None) if counted is None else counted
        matrix = by_row(everywhere[rows], threads)
        real = replace(target, weights=row_weights(sample_weight, len(everywhere)))[rows]
        with progress_bar(self.verbose, None) as step, single_threaded_libraries():
            scheduler = Scheduler(threads, deadline, step)
            try:
                stages, answer = self._grow(matrix, target[rows], real, scheduler)
            finally:
                scheduler.stop.requested = True
        self.validation_score_ = score(answer, real)
        held_out = np.hstack([answer, *(member.outputs for member in stages[-1].members.values())])
        if counted is not None:
            # No model has learnt from a row without weight.
            *_, (outputs, answer) = self.stack_.stages(everywhere, threads)
            all_rows = np.hstack([self._as_reported(answer), *outputs])
            all_rows[rows], held_out = held_out, all_rows
        answer, features = np.hsplit(self._in_units(held_out), [target.n_outputs])
        self.oof_predictions_ = (answer if target.is_classification else answer[:, 0]).copy()
        background = synthetic_background(matrix, self.encoder_.sources)
        self.background_ = self._term_encoder.without_words(background)
        self.feature_importances_ = column_importances(
            self.stack_, stages[0], matrix, self._term_encoder, threads
        )
        return features

    def _grow(
        self,
        matrix: NDArray[np.float32],
        target: EncodedTarget,
        real: EncodedTarget,
        scheduler: Scheduler,
    ) -> "tuple[list[Stage], Outputs]":
        """Set the fitted layers, and return them with the out-of-fold answer as it is reported.

        `real` is the target without the class weights.
        """
        from edutree.cascade.growth import Grower

        depths, terms = self._depths(), TermRows.of(self._term_encoder, matrix, real)
        matrix = np.ascontiguousarray(matrix[:, : len(self._term_encoder.without_terms.sources)])
        recipe, scanning = self._settings(TableSize(len(matrix), matrix.shape[1], target.n_outputs))
        seed, sampler = draw_seed(self.random_state), self._sampler()
        splitter = Splitter(matrix, target, sampler, seed, scheduler.threads)
        # A sampler is there to make the classes count equally, so they do in every choice too.
        grower = Grower(recipe, splitter, target if sampler is None else _balanced(real), scheduler)
        if self._scans_on_evidence and scanning.windows:
            helps = scanning_helps(matrix, splitter.target, scanning, seed, scheduler.threads)
            # A scan that has proved useful is worth the time of deeper trees.
            scanning = replace(scanning, min_samples_split=5) if helps else ScanSettings([])
        stack, inputs = first_input(recipe, scanning, terms, splitter, scheduler)
        stages = grower.grow(inputs, *depths)
        self.stack_ = replace(stack, layers=[stage.layer for stage in stages])
        self.n_layers_ = len(stages)
        self.history_ = pd.DataFrame(grower.history)
        if not target.is_classification:
            self.history_["loss"] = np.sqrt(self.history_["loss"]) * self.target_scale_
        return stages, self._fit_correction(stages[-1].answer, real, grower.folds)

    def _fit_correction(self, answer: Outputs, real: EncodedTarget, folds: list[Fold]) -> Outputs:
        """Fit what undoes any rebalancing, and return `answer` as the cascade reports it."""
        return answer

    def _as_reported(self, outputs: Outputs) -> Outputs:
        return outputs

    @property
    def _scans_on_evidence(self) -> bool:
        """A user who has set the scan up in any way wants one."""
        settings = (self.stride, self.pool, self.shape, (self.member_params or {}).get("scanner"))
        is_auto = isinstance(self.windows, str) and self.windows == "auto"
        return is_auto and all(setting is None for setting in settings)

    def _deadline(self) -> float:
        if self.time_limit is None:
            return math.inf
        return time.monotonic() + check_number("time_limit", self.time_limit, 0)

    def _depths(self) -> tuple[int, int]:
        least = check_whole("min_layers", self.min_layers, 1)
        if self.max_layers is None:
            return least, least
        if least > (most := check_whole("max_layers", self.max_layers, 1)):
            raise InputError(f"`min_layers={least}` is above `max_layers={most}`; change either.")
        return least, most

    def _settings(self, size: TableSize) -> tuple[Recipe, ScanSettings]:
        """The recipe and the scan for this table, with `member_params` applied."""
        recipe = self._recipe(size)
        if self.n_folds is not None:
            recipe = replace(recipe, n_folds=check_whole("n_folds", self.n_folds, 2))
        names = [member.name for member in (*recipe.first, *recipe.later)]
        given = check_member_params(
            self.member_params, names + ["scanner"] * (self.windows is not None)
        )

        def adjusted(members: Sequence[Member]) -> list[Member]:
            return [
                with_settings(member, given[member.name], classification=size.is_classification)
                if member.name in given
                else member
                for member in members
            ]

        windows = plan_windows(
            self.windows, self.stride, self.pool, self.shape, size[:2], size.outputs
        )
        scanning = ScanSettings(windows, **checked_settings("scanner", given.get("scanner", {})))
        return replace(recipe, first=adjusted(recipe.first), later=adjusted(recipe.later)), scanning

    def _by_stage(self, X: Any, pick: Callable[[list[Any]], NDArray[Any]]) -> NDArray[Any]:
        """For each row, what `pick` takes from the list of `Stack.stages`."""
        self._check_fitted()
        stack = self.stack_
        vectors = len(getattr(self, "classes_", [0])) * len(stack.layers[0].predictors)
        added = len(stack.bins.edges) - len(stack.medians) + 2 * vectors * (1 + len(stack.layers))
        return self._in_batches(
            X, lambda rows, threads: pick(list(stack.stages(rows, threads))), added
        )

    def _raw_outputs(self, X: Any) -> Outputs:
        return self._by_stage(X, lambda stages: stages[-1][1])

    def _outputs(self, X: Any) -> Outputs:
        return self._in_units(self._as_reported(self._raw_outputs(X)))

    def _explained_outputs(self, matrix: NDArray[np.float32]) -> Outputs:
        """`predict_proba`, or a regressor's `predict`, of encoded rows."""
        outputs = self._as_reported(self.stack_.predict(matrix, thread_count(self.n_jobs)))
        return outputs if outputs.shape[1] > 1 else self._in_units(outputs)[:, 0]

    def _staged_outputs(self, X: Any) -> Iterator[Outputs]:
        answers = self._by_stage(X, lambda stages: np.stack([a for _, a in stages], axis=1))
        return (self._in_units(self._as_reported(answer)) for answer in answers.swapaxes(0, 1))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags = TransformerTags(preserves_dtype=["float64"])
        return tags


@dataclass(eq=False, repr=False, kw_only=True)
class ClassifyingCascade(TableClassifierMixin, Cascade):
    class_weight: str | Mapping[Any, float] | None = None
    sampler: Any = None

    _keeps_class_order: ClassVar[bool] = True

    def predict_real_proba(self, X: Any) -> NDArray[np.float64]:
        """Probabilities for classes as common as they really are, whatever the rebalancing."""
        return self._as_real(self._raw_outputs(X))

    def staged_predict_proba(self, X: Any) -> Iterator[NDArray[np.float64]]:
        """`predict_proba` after each layer."""
        return self._staged_outputs(X)

    def staged_predict(self, X: Any) -> Iterator[NDArray[Any]]:
        """`predict` after each layer."""
        return (self.classes_[stage.argmax(axis=1)] for stage in self._staged_outputs(X))

    @property
    def _reports_real(self) -> bool:
        return False

    def _sampler(self) -> Sampler | None:
        return choose_sampler(
            self.sampler, self._term_encoder.without_terms, self.classes_, self.n_jobs
        )

    def _fixed_class_weight(self) -> Any:
        # A sampler already balances the classes; weighting them too would tip them over.
        twice = self.sampler is not None and self.class_weight == "balanced"
        return None if twice else self.class_weight

    def _fit_correction(self, answer: Outputs, real: EncodedTarget, folds: list[Fold]) -> Outputs:
        self.prior_correction_ = None
        if self.sampler is None and self.class_weight is None:
            return answer
        self.prior_correction_ = PriorCorrection.fit(answer, real)
        if not self._reports_real:
            return answer
        return cross_fitted(
            lambda rows: PriorCorrection.fit(answer[rows], real[rows]),
            lambda correction, rows: correction(answer[rows]),
            folds,
        )

    def _as_real(self, outputs: Outputs) -> Outputs:
        return outputs if self.prior_correction_ is None else self.prior_correction_(outputs)

    def _as_reported(self, outputs: Outputs) -> Outputs:
        return self._as_real(outputs) if self._reports_real else outputs


def _warn_if_unsorted(classes: NDArray[Any]) -> None:
    if not pd.Index(classes).is_monotonic_increasing:
        warnings.warn(
            f"y is ordered, so the columns of predict_proba are {listed(classes.tolist())}. "
            "scikit-learn's log_loss and roc_auc_score take them to be sorted; for those, and "
            "for a search that scores by them, give y as its codes.",
            stacklevel=4,
        )


def _balanced(target: EncodedTarget) -> EncodedTarget:
    weights = row_weights(
        target.weights,
        len(target.values),
        class_weight="balanced",
        classes=np.arange(target.n_outputs),
        codes=target.values,
    )
    return replace(target, weights=weights)
