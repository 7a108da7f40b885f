"""LightGBM and XGBoost as members. Each runs on one thread, and is imported only to be fitted.

Their `settings` go by the names of the libraries' scikit-learn interfaces.
"""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edutree.cascade.members.base import Fitted, FoldTask, Rows
from edutree.cascade.members.conversion import from_lightgbm, from_xgboost
from edutree.cascade.members.screening import select_pairs
from edutree.cascade.members.stopping import EarlyStopping
from edutree.cascade.predictors import BoosterPredictor
from edutree.errors import InputError
from edutree.primitives.bins import MISSING_BIN
from edutree.primitives.trees import EncodedTarget

# What the libraries see for each bin.
BIN_VALUES = np.array([*range(MISSING_BIN), np.nan], dtype=np.float32)
_MOST_ROUNDS = 3000


@dataclass(frozen=True)
class LightGBM:
    """It also reads up to `max_pairs` combinations of two features, which each fold chooses."""

    settings: Mapping[str, Any]
    patience: int = 20
    n_estimators: int = _MOST_ROUNDS
    most_rows: int = sys.maxsize
    max_pairs: int = 0
    name: str = "lightgbm"
    cost: int = 2

    def fit(self, task: FoldTask) -> Fitted:
        if not self.max_pairs or (pairs := select_pairs(task, self.max_pairs)) is None:
            return self._fit(task)
        train, *held_out = (
            Rows(replace(rows.features, bins=pairs.appended_to(rows.features, 1)), rows.target)
            for rows in (task.train, *task.held_out)
        )
        booster, outputs, gains = self._fit(replace(task, train=train, held_out=tuple(held_out)))
        assert isinstance(booster, BoosterPredictor) and gains is not None
        return Fitted(replace(booster, pairs=pairs), outputs, pairs.credited(gains))

    def _fit(self, task: FoldTask) -> Fitted:
        stopping = EarlyStopping(task, self.patience, self.n_estimators)
        booster = self._start(task.thinned(self.most_rows), stopping.watched)
        # A round that finds no split adds no tree, so rounds and iterations differ.
        iterations = [0]

        def advance() -> list[float]:
            booster.update()
            iterations.append(max(1, booster.current_iteration()))
            return [float(result[2]) for result in booster.eval_valid()]

        stopping.run(advance)
        target, width = task.train.target, task.train.features.bins.shape[1]
        text = booster.model_to_string(iterations[stopping.last_needed])
        trees, bias = from_lightgbm(text, width, _n_scores(target)), np.zeros(_n_scores(target))
        fitted = stopping.fitted(
            lambda rounds: BoosterPredictor(trees.first(iterations[rounds]), bias, target.n_outputs)
        )
        gains = booster.feature_importance("gain", iterations[stopping.best])
        return fitted._replace(importances=gains)

    def _start(self, task: FoldTask, watched: list[Rows]) -> Any:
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
            "force_col_wise" if _is_dense(train.features.bins) else "force_row_wise": True,
            "bin_construct_sample_cnt": 20_000,
            # Without this it ignores `subsample`. A sample of one row would be empty.
            "subsample_freq": int(self.settings.get("subsample", 1) < 1 < len(train)),
            **self.settings,
        }

        def dataset(rows: Rows, reference: Any = None) -> Any:
            data, labels = BIN_VALUES[rows.features.bins], rows.target.values
            return lightgbm.Dataset(data, labels, reference, rows.weights, params=parameters)

        booster = lightgbm.Booster(parameters, dataset(train))
        for number, half in enumerate(watched):
            booster.add_valid(dataset(half, booster.train_set), str(number))
        return booster


@dataclass(frozen=True)
class XGBoost:
    settings: Mapping[str, Any]
    patience: int = 20
    n_estimators: int = _MOST_ROUNDS
    name: str = "xgboost"
    cost: int = 4

    def fit(self, task: FoldTask) -> Fitted:
        stopping = EarlyStopping(task, self.patience, self.n_estimators)
        booster = self._train(task, stopping)[: stopping.last_needed]
        target, row = task.train.target, task.train.features.bins[:1]
        trees = from_xgboost(booster.save_raw("json"), row.shape[1], _n_scores(target))
        # How the base score is stored varies by version, so it is read off one prediction.
        unbiased = BoosterPredictor(trees.first(stopping.last_needed), np.zeros(1), 1)
        margins = booster.inplace_predict(BIN_VALUES[row], predict_type="margin").ravel()
        bias = margins - unbiased.scores(row, 1)[0]
        gains = np.zeros(row.shape[1])
        for name, gain in booster[: stopping.best].get_score(importance_type="total_gain").items():
            gains[int(name[1:])] = gain
        fitted = stopping.fitted(
            lambda rounds: BoosterPredictor(trees.first(rounds), bias, target.n_outputs)
        )
        return fitted._replace(importances=gains)

    def _train(self, task: FoldTask, stopping: EarlyStopping) -> Any:
        """The library's booster, trained until `stopping` ends it."""
        try:
            import xgboost
        except ValueError as error:
            raise _no_openmp("XGBoost", error) from error

        def matrix(rows: Rows) -> Any:
            data = BIN_VALUES[rows.features.bins]
            return xgboost.DMatrix(data, rows.target.values, weight=rows.weights, nthread=1)

        shared = {"seed": task.seed, "nthread": 1, "verbosity": 0}
        train, watched = matrix(task.train), list(map(matrix, stopping.watched))
        parameters = {**_xgboost_objective(task.train.target), **shared, **self.settings}
        booster = xgboost.Booster(parameters, [train, *watched])
        named, numbers = [(half, "half") for half in watched], iter(range(self.n_estimators))

        def advance() -> list[float]:
            booster.update(train, next(numbers))
            # As "[0] half-logloss:0.61 half-logloss:0.63".
            return [float(part.split(":")[1]) for part in booster.eval_set(named).split()[1:]]

        stopping.run(advance)
        return booster


def _xgboost_objective(target: EncodedTarget) -> dict[str, Any]:
    if not target.is_classification:
        return {"objective": "reg:squarederror"}
    if target.n_outputs > 2:
        return {"objective": "multi:softprob", "num_class": target.n_outputs}
    # Its own estimate of the base score fails on a fold that holds one class.
    return {"objective": "binary:logistic", "base_score": float(target.prior()[1].clip(0.01, 0.99))}


def _is_dense(bins: NDArray[np.uint8]) -> bool:
    return bool(np.count_nonzero(sample := bins[:: len(bins) // 500 + 1]) > sample.size / 3)


def _n_scores(target: EncodedTarget) -> int:
    """The trees of a round: one for each class, but two classes need only one."""
    return target.n_outputs if target.n_outputs > 2 else 1


def _no_openmp(library: str, error: Exception) -> InputError:
    return InputError(
        f"{library} could not be loaded ({str(error).strip()}). It needs OpenMP: install libgomp1 "
        "on Debian or Ubuntu, or run `brew install libomp` on macOS."
    )
