"""The MFNN estimator."""

from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from numpy.typing import NDArray
from sklearn.base import RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from edutree.blas import one_blas_thread
from edutree.encoding import Categorical, Scaler, as_frame, encode_numbers, row_weights
from edutree.errors import InputError
from edutree.estimator import TableEstimator
from edutree.explanation import Explanation, explain_by_sampling, synthetic_background
from edutree.neural.features import Features
from edutree.neural.linear import fit_linear, predict_linear
from edutree.neural.network import (
    NETWORKS,
    Backend,
    Floats,
    Weights,
    forward_in_blocks,
    initial_weights,
    short_term,
)
from edutree.neural.training import Rows, Schedule, train, trust
from edutree.notebook import Summary
from edutree.runtime import (
    RandomState,
    check_choice,
    check_number,
    check_whole,
    draw_seed,
    thread_count,
)
from edutree.splits import fold_numbers, group_codes
from edutree.wording import number

# Bounds the memory of the network's inputs, and is one thread's task.
_ROWS_AT_ONCE = 8192


class MFNNRegressor(RegressorMixin, TableEstimator):
    """Forecast a score from a student's exams in time order and their background.

    An LSTM reads the exams (the short term), embeddings and a dense layer read the background (the
    long term), and the two are joined. By default the network corrects a ridge regression, as far
    as held-out students bear the correction out. `published` gives the paper's network.

    Parameters
    ----------
    history : list of lists of columns
        Each exam's score columns, oldest exam first, with the subjects in the same order. A
        missing value is a missed paper. For an array, give column numbers.
    static : list of columns, default=None
        Background columns, text or numbers. None takes every other column, and [] none.
    categorical : list of columns, default=None
        Background columns whose numbers are codes.
    network : {"lstm", "bilstm", "rnn", "mlp"}, default="lstm"
        What reads the exams.
    attention : bool, default=False
        Weigh the state after every exam, where otherwise the last is used. See `exam_weights`.
    short_term_size, long_term_size : int, default=64 and 32
        Units for the exams, and for the background.
    fusion_size : int, default=32
        Units of a hidden layer after the join. With 0, history and background cannot interact.
    linear_path : bool, default=True
        Start from a ridge regression, and have the network learn what that leaves.
    max_epochs, batch_size, learning_rate : default=100, 32 and 0.001
        Settings of Adam.
    early_stopping : bool, default=True
        Hold out `validation_fraction` of the students, keep the epoch that suits them best, and
        stop `patience` epochs after it (but from 300 to 30,000 steps).
    average : bool, default=True
        Use the mean of an epoch's weights, which is less noisy than the last of them.
    n_jobs : int, default=None
        Threads for predicting. JAX sets its own for training.

    Attributes
    ----------
    loss_curve_ : DataFrame
        `epoch`, `training_rmse` and `validation_rmse`, in the outcome's units.
    best_epoch_, n_iter_ : int
        The epoch kept, and the number run.
    network_share_ : ndarray of shape (n_targets,)
        The share of the network's output that is used. At 0 the model is the ridge regression.

    Examples
    --------
    >>> from edutree import MFNNRegressor, make_students
    >>> students = make_students(200)
    >>> history = [["maths_1", "science_1"], ["maths_2", "science_2"]]
    >>> model = MFNNRegressor(history, ["school", "track"], max_epochs=5)
    >>> model.fit(students, students["final_score"]).predict(students).shape
    (200,)
    """

    def __init__(
        self,
        history: Sequence[Any] | None = None,
        static: Sequence[Any] | None = None,
        *,
        categorical: Categorical = None,
        network: str = "lstm",
        attention: bool = False,
        short_term_size: int = 64,
        long_term_size: int = 32,
        fusion_size: int = 32,
        linear_path: bool = True,
        max_epochs: int = 100,
        batch_size: int = 32,
        learning_rate: float = 0.001,
        early_stopping: bool = True,
        validation_fraction: float = 0.15,
        patience: int = 10,
        average: bool = True,
        random_state: RandomState = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.history = history
        self.static = static
        self.categorical = categorical
        self.network = network
        self.attention = attention
        self.short_term_size = short_term_size
        self.long_term_size = long_term_size
        self.fusion_size = fusion_size
        self.linear_path = linear_path
        self.max_epochs = max_epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.patience = patience
        self.average = average
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    @classmethod
    def published(
        cls,
        history: Sequence[Any] | None = None,
        static: Sequence[Any] | None = None,
        **parameters: Any,
    ) -> Self:
        """The paper's layers and its 100 epochs, with no ridge regression. Keywords override."""
        settings: dict[str, Any] = {
            "linear_path": False,
            "fusion_size": 0,
            "early_stopping": False,
            "average": False,
        }
        return cls(history, static, **settings | parameters)

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None) -> Self:
        """Learn one outcome, or several if `y` has columns.

        The rows of each of the `groups`, such as a student's, are held out together.
        """
        schedule, shape = self._schedule(), self._shape()
        frame = as_frame(X)
        targets = _targets(y, len(frame))
        weights = row_weights(sample_weight, len(frame))
        weights = np.ones(len(frame)) if weights is None else weights
        groups = None if groups is None else group_codes(groups, len(frame))
        if not (used := weights > 0).all():
            frame, targets, weights = frame.iloc[used], targets[used], weights[used]
            groups = None if groups is None else groups[used]
        seed = draw_seed(self.random_state)
        held_out = self._held_out(len(frame), seed, groups)
        features = Features.of(frame, self.history, self.static, self.categorical)
        matrix, scaler = features.read(features.select(frame)), Scaler.standard(targets)
        rows = Rows(features.inputs(matrix), scaler.transform(targets), weights / weights.mean())
        with one_blas_thread:
            self._learn(rows, held_out, features, scaler, schedule, shape, seed)
        self._note_columns(features.table)
        self.features_, self.target_scaler_ = features, scaler
        self.background_ = synthetic_background(matrix, features.sources)
        self.target_range_ = _scale_ends(targets)
        self.flat_target_ = np.asarray(y).ndim == 1
        return self

    def predict(self, X: Any) -> Floats:
        """Forecasts in the outcome's units; a column for each outcome if `y` had columns."""
        return self._in_blocks(X, self._forecast)

    def explain(
        self, X: Any, *, background: Any = None, n_permutations: int | None = None
    ) -> Explanation:
        """Sampled Shapley values, which add up to `predict`. A column that is not read gets 0.

        Rows are compared with the `background` table, by default a synthetic summary of the
        training rows. More `n_permutations` take longer and leave less sampling error.
        """
        check_is_fitted(self)
        with one_blas_thread:
            return explain_by_sampling(
                self,
                X,
                encode=lambda table: self.features_.read(self.features_.select(table)),
                sources=self.features_.sources,
                predict=self._forecast,
                background=background,
                n_permutations=n_permutations,
            )

    def exam_weights(self, X: Any) -> pd.DataFrame:
        """The attention paid to each exam: a row a student, summing to 1 over the exams sat."""
        check_is_fitted(self)
        if "attention" not in self.weights_:
            raise InputError("This model does not weigh exams; fit it with attention=True.")
        shares = self._in_blocks(X, self._attention)
        names = [", ".join(exam) for exam in self.features_.exams]
        return pd.DataFrame(shares, index=as_frame(X).index, columns=names)

    def _summary(self) -> Summary:
        return super()._summary() | {
            "Exams read": len(self.features_.exams),
            "Background columns read": len(self.features_.background.columns),
            "Share of the network's output used": ", ".join(map(number, self.network_share_)),
            f"The epoch kept, of {self.n_iter_}": self.loss_curve_[
                self.loss_curve_["epoch"] == self.best_epoch_
            ].reset_index(drop=True),
        }

    def _learn(
        self,
        rows: Rows,
        held_out: NDArray[np.bool_],
        features: Features,
        scaler: Scaler,
        schedule: Schedule,
        shape: dict[str, Any],
        seed: int,
    ) -> None:
        generator, n_codes = np.random.default_rng(seed), features.n_codes
        n_targets = rows.targets.shape[1]
        weights = initial_weights(
            rows.inputs, generator, n_codes=n_codes, n_targets=n_targets, **shape
        )
        linear = None
        if self.linear_path:
            linear = fit_linear(*rows, n_codes)
            # The validation rows must be new to both parts, so the network corrects a fit without.
            partial = fit_linear(rows.inputs, rows.targets, rows.weights * ~held_out, n_codes)
            left = rows.targets - predict_linear(partial, rows.inputs, n_codes)
            rows = rows._replace(targets=left)
            weights["output"][:] = 0
        training = rows.take(~held_out)
        validation = rows.take(held_out) if held_out.any() else None
        weights, self.best_epoch_, self.loss_curve_ = train(
            weights, training, validation, schedule, generator, 1 / scaler.factor
        )
        self.n_iter_ = len(self.loss_curve_)
        self.network_share_ = np.ones(n_targets)
        if self.linear_path and validation is not None:
            self.network_share_ = trust(weights, validation)
        _embed_unseen(weights, training.inputs.codes, features.code_ranges)
        self.weights_, self.linear_ = weights, linear

    def _forecast(self, matrix: Floats) -> Floats:
        inputs = self.features_.inputs(matrix)
        standard = np.zeros((len(inputs.exams), len(self.network_share_)))
        if self.network_share_.any():
            standard += self.network_share_ * forward_in_blocks(self.weights_, inputs)
        if self.linear_ is not None:
            standard += predict_linear(self.linear_, inputs, self.features_.n_codes)
        scores = self.target_scaler_.inverse_transform(standard).clip(*self.target_range_)
        return np.asarray(scores[:, 0] if self.flat_target_ else scores)

    def _attention(self, matrix: Floats) -> Any:
        return short_term(self.weights_, self.features_.inputs(matrix), Backend())[1]

    def _in_blocks(self, X: Any, compute: Callable[[Floats], Any]) -> Floats:
        check_is_fitted(self)
        frame = self.features_.select(X)

        def block(start: int) -> Any:
            return compute(self.features_.read(frame.iloc[start : start + _ROWS_AT_ONCE]))

        with one_blas_thread:
            if len(frame) <= _ROWS_AT_ONCE:
                return np.asarray(block(0))
            threads = Parallel(thread_count(self.n_jobs), require="sharedmem")
            return np.concatenate(threads(map(delayed(block), range(0, len(frame), _ROWS_AT_ONCE))))

    def _held_out(self, n_rows: int, seed: int, groups: Any) -> NDArray[np.bool_]:
        if not self.early_stopping:
            return np.zeros(n_rows, dtype=bool)
        share = check_number("validation_fraction", self.validation_fraction, 0.01, 0.5)
        folds = fold_numbers(n_rows, 100, seed, groups=groups)
        return folds < max(1, round(share * (folds.max() + 1)))

    def _schedule(self) -> Schedule:
        thread_count(self.n_jobs)
        for name in ("linear_path", "early_stopping", "average", "attention"):
            check_choice(name, getattr(self, name), (True, False))
        return Schedule(
            max_epochs=check_whole("max_epochs", self.max_epochs, 1),
            batch_size=check_whole("batch_size", self.batch_size, 1, 2**16),
            learning_rate=check_number("learning_rate", self.learning_rate, 1e-12),
            patience=check_whole("patience", self.patience, 1),
            average=self.average,
            verbose=self.verbose,
        )

    def _shape(self) -> dict[str, Any]:
        check_choice("network", self.network, NETWORKS)
        if self.attention and self.network == "mlp":
            raise InputError(
                "attention=True weighs the state after each exam, and network='mlp' has none; "
                "choose 'lstm', 'bilstm' or 'rnn'."
            )
        return {
            "network": self.network,
            "attention": self.attention,
            "short_term_size": check_whole("short_term_size", self.short_term_size, 1, 4096),
            "long_term_size": check_whole("long_term_size", self.long_term_size, 1, 4096),
            "fusion_size": check_whole("fusion_size", self.fusion_size, 0, 4096),
        }

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "features_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


def _targets(y: Any, n_rows: int) -> Floats:
    columns = list(np.asarray(y).T) if np.asarray(y).ndim == 2 else [y]
    return np.column_stack([encode_numbers(column, n_rows) for column in columns or [None]])


def _scale_ends(targets: Floats) -> Floats:
    """Bounds for the forecasts: an extreme that students share is taken as the end of the scale."""
    low, high = targets.min(axis=0), targets.max(axis=0)
    floor = np.where((targets == low).sum(axis=0) > 1, low, np.where(low >= 0, 0, -np.inf))
    return np.array([floor, np.where((targets == high).sum(axis=0) > 1, high, np.inf)])


def _embed_unseen(weights: Weights, codes: NDArray[np.int32], code_ranges: list[range]) -> None:
    """Give each value that training never met, such as a new school, its column's average."""
    for column, own in zip(codes.T, code_ranges, strict=True):
        embedding = weights["embedding"]
        embedding[np.setdiff1d(own, column)] = embedding[column].mean(axis=0)
