"""LightGBM and XGBoost as members. Each runs on one thread, and is imported only to be fitted.

Their `settings` go by the names of the libraries' scikit-learn interfaces.
"""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from edutree.cascade.members.base import Fitted, FoldTask, Member, Rows
from edutree.cascade.members.conversion import BoostedTrees, from_lightgbm, from_xgboost
from edutree.cascade.members.screening import select_pairs
from edutree.cascade.members.stopping import EarlyStopping
from edutree.cascade.predictors import BoosterPredictor
from edutree.cascade.probes import useful_features
from edutree.errors import InputError
from edutree.primitives.bins import MISSING_BIN
from edutree.primitives.trees import EncodedTarget

# What the libraries see for each bin.
BIN_VALUES = np.array([*range(MISSING_BIN), np.nan], dtype=np.float32)
_MOST_ROUNDS = 3000
_FEW_ROWS = 500


class _Boosted(NamedTuple):
    """`iterations` are the library's after each round; a round that finds no split adds none."""

    trees: BoostedTrees
    bias: NDArray[np.float64]
    iterations: Sequence[int]
    gains: NDArray[np.float64]


@dataclass(frozen=True)
class Booster(Member):
    """Each fold chooses what it reads.

    That is the features which hold the share `selection` of a quick forest's gain, and up to
    `max_pairs` combinations of two features.
    """

    settings: Mapping[str, Any]
    patience: int = 20
    n_estimators: int = _MOST_ROUNDS
    most_rows: int = sys.maxsize
    selection: float = 1.0
    max_pairs: int = 0

    def fit(self, task: FoldTask) -> Fitted:
        columns = useful_features(task.train, self.selection, task.seed)
        if not self.max_pairs or (pairs := select_pairs(task, self.max_pairs)) is None:
            return self._fit(task, columns)
        train, *held_out = (
            Rows(replace(rows.features, bins=pairs.appended_to(rows.features, 1)), rows.target)
            for rows in (task.train, *task.held_out)
        )
        added = np.arange(task.train.features.bins.shape[1], train.features.bins.shape[1])
        booster, outputs, gains = self._fit(
            replace(task, train=train, held_out=tuple(held_out)), np.append(columns, added)
        )
        assert isinstance(booster, BoosterPredictor) and gains is not None
        return Fitted(replace(booster, pairs=pairs), outputs, pairs.credited(gains))

    def _fit(self, task: FoldTask, columns: NDArray[np.intp]) -> Fitted:
        stopping = EarlyStopping(task, self.patience, self.n_estimators)
        task = task.thinned(self.most_rows)
        boosted = self._boost(task, columns, stopping)
        gains = np.zeros(task.train.features.bins.shape[1])
        gains[columns] = boosted.gains
        trees = replace(
            boosted.trees, features=columns[boosted.trees.features], n_features=len(gains)
        )

        def after_round(number: int) -> BoosterPredictor:
            first = trees.first(boosted.iterations[number])
            return BoosterPredictor(first, boosted.bias, task.train.target.n_outputs)

        return stopping.fitted(after_round)._replace(importances=gains)

    def _boost(
        self, task: FoldTask, columns: NDArray[np.intp], stopping: EarlyStopping
    ) -> _Boosted:
        raise NotImplementedError


@dataclass(frozen=True)
class LightGBM(Booster):
    name: str = "lightgbm"
    cost: int = 2

    def _boost(
        self, task: FoldTask, columns: NDArray[np.intp], stopping: EarlyStopping
    ) -> _Boosted:
        booster, iterations = self._start(task, columns, stopping.watched), [0]

        def train_a_round(_: int) -> None:
            booster.update()
            iterations.append(max(1, booster.current_iteration()))

        stopping.run(train_a_round, lambda: [float(result[2]) for result in booster.eval_valid()])
        n_scores = _n_scores(task.train.target)
        text = booster.model_to_string(iterations[stopping.last_needed])
        gains = booster.feature_importance("gain", iterations[stopping.best])
        trees = from_lightgbm(text, len(columns), n_scores)
        return _Boosted(trees, np.zeros(n_scores), iterations, gains)

    def _start(self, task: FoldTask, columns: NDArray[np.intp], watched: list[Rows]) -> Any:
        """The library's booster, with no tree yet."""
        try:
            import lightgbm
        except OSError as error:
            raise _no_openmp("LightGBM", error) from error

        train = task.train
        parameters = {
            "objective": {1: "regression", 2: "binary"}.get(train.target.n_outputs, "multiclass"),
            "num_class": _n_scores(train.target),
            "seed": task.seed,
            "num_threads": 1,
            "verbosity": -1,
            "deterministic": True,
            # Left to itself it times both layouts, and the faster may differ from run to run.
            "force_col_wise" if _suits_columns(train.features.bins) else "force_row_wise": True,
            "bin_construct_sample_cnt": 20_000,
            # Without this it ignores `subsample`. A sample of one row would be empty.
            "subsample_freq": int(self.settings.get("subsample", 1) < 1 < len(train)),
            **self.settings,
        }

        def dataset(rows: Rows, reference: Any = None) -> Any:
            data, labels = _as_floats(rows, columns), rows.target.values
            return lightgbm.Dataset(data, labels, reference, rows.weights, params=parameters)

        booster = lightgbm.Booster(parameters, dataset(train))
        for number, half in enumerate(watched):
            booster.add_valid(dataset(half, booster.train_set), str(number))
        return booster


@dataclass(frozen=True)
class XGBoost(Booster):
    name: str = "xgboost"
    cost: int = 4

    def _boost(
        self, task: FoldTask, columns: NDArray[np.intp], stopping: EarlyStopping
    ) -> _Boosted:
        booster = self._train(task, columns, stopping)[: stopping.last_needed]
        trees = from_xgboost(booster.save_raw("json"), len(columns), _n_scores(task.train.target))
        # How the base score is stored varies by version, so it is read off one prediction.
        row = task.train.features.bins[:1].take(columns, axis=1)
        unbiased = BoosterPredictor(trees.first(stopping.last_needed), np.zeros(1), 1)
        margins = booster.inplace_predict(BIN_VALUES[row], predict_type="margin").ravel()
        gains = np.zeros(len(columns))
        for name, gain in booster[: stopping.best].get_score(importance_type="total_gain").items():
            gains[int(name[1:])] = gain
        iterations = range(stopping.last_needed + 1)
        return _Boosted(trees, margins - unbiased.scores(row, 1)[0], iterations, gains)

    def _train(self, task: FoldTask, columns: NDArray[np.intp], stopping: EarlyStopping) -> Any:
        """The library's booster, trained until `stopping` ends it."""
        try:
            import xgboost
        except ValueError as error:
            raise _no_openmp("XGBoost", error) from error

        def matrix(rows: Rows) -> Any:
            data = _as_floats(rows, columns)
            return xgboost.DMatrix(data, rows.target.values, weight=rows.weights, nthread=1)

        shared = {"seed": task.seed, "nthread": 1, "verbosity": 0}
        train, watched = matrix(task.train), list(map(matrix, stopping.watched))
        parameters = {**_xgboost_objective(task.train.target), **shared, **self.settings}
        booster = xgboost.Booster(parameters, [train, *watched])
        named = [(half, "half") for half in watched]

        def measure() -> list[float]:
            # As "[0] half-logloss:0.61 half-logloss:0.63".
            return [float(part.split(":")[1]) for part in booster.eval_set(named).split()[1:]]

        # Measuring takes XGBoost half as long as a round does.
        stopping.run(lambda number: booster.update(train, number - 1), measure, every=3)
        return booster


def _xgboost_objective(target: EncodedTarget) -> dict[str, Any]:
    if not target.is_classification:
        return {"objective": "reg:squarederror"}
    if target.n_outputs > 2:
        return {"objective": "multi:softprob", "num_class": target.n_outputs}
    # Its own estimate of the base score fails on a fold that holds one class.
    return {"objective": "binary:logistic", "base_score": float(target.prior()[1].clip(0.01, 0.99))}


def _as_floats(rows: Rows, columns: NDArray[np.intp]) -> NDArray[np.float32]:
    return BIN_VALUES.take(rows.features.bins.take(columns, axis=1))


def _suits_columns(bins: NDArray[np.uint8]) -> bool:
    """Whether histograms are built sooner column by column: where each has many values to add."""
    sample = bins[:: len(bins) // 500 + 1]
    return len(bins) > _FEW_ROWS and bool(np.count_nonzero(sample) > sample.size / 3)


def _n_scores(target: EncodedTarget) -> int:
    """The trees of a round: one for each class, but two classes need only one."""
    return target.n_outputs if target.n_outputs > 2 else 1


def _no_openmp(library: str, error: Exception) -> InputError:
    return InputError(
        f"{library} could not be loaded ({str(error).strip()}). It needs OpenMP: install libgomp1 "
        "on Debian or Ubuntu, or run `brew install libomp` on macOS."
    )
