"""LightGBM and XGBoost as members. Each runs on one thread, and is imported only to be fitted."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edutree.cascade.members.base import MOST_ROUNDS, EarlyStopping, Fitted, Unit
from edutree.cascade.members.conversion import from_lightgbm, from_xgboost
from edutree.cascade.predictors import BoosterPredictor
from edutree.errors import InputError
from edutree.primitives.bins import MISSING_BIN

# What the libraries see for each bin.
BIN_VALUES = np.array([*range(MISSING_BIN), np.nan], dtype=np.float32)
# A loss that a doubling of the rounds takes below this share has far to go.
_STEEP = 0.88


def _is_dense(bins: NDArray[np.uint8]) -> bool:
    return bool(np.count_nonzero(sample := bins[:: len(bins) // 500 + 1]) > sample.size / 3)


def _hope(losses: list[float]) -> float:
    """The share of the last loss that might be left in the end, judged by two doublings of rounds.

    Of two hopeful guesses it is the higher: that the pace holds for two more doublings, and that
    each doubling's gain goes on shrinking as the last did.
    """
    first, second, last = (losses[len(losses) // part - 1] for part in (4, 2, 1))
    if last >= _STEEP * second:
        return 1.0
    slowing = (first - second) - (second - last)
    still_to_gain = (second - last) ** 2 / slowing if slowing > 0 else last
    return max((last / second) ** 2, 1 - still_to_gain / last)


def _output_count(n_classes: int) -> int:
    return n_classes if n_classes > 2 else 1


@dataclass(frozen=True)
class LightGBM:
    """On trial, it ends at the round of its `review` if its loss is still falling steeply."""

    settings: Mapping[str, Any]
    patience: int = 20
    most_rounds: int = MOST_ROUNDS
    most_rows: int = sys.maxsize
    review: int | None = None
    name: str = "lightgbm"
    cost: int = 2

    def fit(self, unit: Unit) -> Fitted:
        booster = self._start(unit.thinned(self.most_rows))
        return _Boosting(self, booster, EarlyStopping(unit, self.patience), []).fit(unit)

    def _start(self, unit: Unit) -> Any:
        """The library's booster, with no tree yet."""
        try:
            import lightgbm
        except OSError as error:
            raise _no_openmp("LightGBM", error) from error

        classes = unit.outcome.n_classes
        parameters = {
            "objective": {0: "regression", 2: "binary"}.get(classes, "multiclass"),
            "num_class": _output_count(classes),
            "seed": unit.seed,
            "num_threads": 1,
            "verbosity": -1,
            "deterministic": True,
            # Left to itself it times both layouts, and the faster may differ from run to run.
            "force_col_wise" if _is_dense(unit.train.bins) else "force_row_wise": True,
            "bin_construct_sample_cnt": 20_000,
            **self.settings,
            # A sample of one row would be empty.
            **({"bagging_freq": 0} if len(unit.train) < 2 else {}),
        }
        train = lightgbm.Dataset(
            BIN_VALUES[unit.train.bins], unit.outcome.values, weight=unit.weights, params=parameters
        )
        held = unit.held_outcome
        valid = train.create_valid(
            BIN_VALUES[unit.held_out.bins], held.values, held.weights, params=parameters
        )
        return lightgbm.Booster(parameters, train).add_valid(valid, "held out")


@dataclass(frozen=True)
class _Boosting:
    """One fold's LightGBM under way. Fitting it again goes on from where a trial ended."""

    member: LightGBM
    booster: Any
    stopping: EarlyStopping
    losses: list[float]

    def fit(self, unit: Unit) -> Fitted:
        hope, rounds = self._boost(unit.on_trial), self.stopping.best
        classes, width = unit.outcome.n_classes, unit.train.bins.shape[1]
        trees = from_lightgbm(self.booster.model_to_string(rounds), width, _output_count(classes))
        return Fitted(
            BoosterPredictor(trees, np.zeros(_output_count(classes)), classes),
            self.booster.feature_importance("gain", rounds),
            hope=hope,
            resume=self.fit if hope < 1 else None,
        )

    def _boost(self, on_trial: bool) -> float:
        """Add rounds, and return the hope."""
        while len(self.losses) < self.member.most_rounds:
            self.booster.update()
            self.losses.append(float(self.booster.eval_valid()[0][2]))
            if self.stopping.ends_at(self.losses[-1]):
                break
            under_review = on_trial and len(self.losses) == self.member.review
            if under_review and (hope := _hope(self.losses)) < 1:
                return hope
        return 1.0


@dataclass(frozen=True)
class XGBoost:
    settings: Mapping[str, Any]
    patience: int = 20
    name: str = "xgboost"
    cost: int = 4

    def fit(self, unit: Unit) -> Fitted:
        booster = self._train(unit)
        classes, width = unit.outcome.n_classes, unit.train.bins.shape[1]
        trees = from_xgboost(booster.save_raw("json"), width, _output_count(classes))
        # How the base score is stored varies by version, so it is read off one prediction.
        row = unit.train.bins[:1]
        own = BoosterPredictor(trees, np.zeros(1), classes).scores(row, 1)
        bias = booster.inplace_predict(BIN_VALUES[row], predict_type="margin").ravel() - own[0]
        gains = np.zeros(width)
        for name, gain in booster.get_score(importance_type="total_gain").items():
            gains[int(name[1:])] = gain
        return Fitted(BoosterPredictor(trees, bias, classes), gains)

    def _train(self, unit: Unit) -> Any:
        """The library's booster, cut at its best round."""
        try:
            import xgboost
        except ValueError as error:
            raise _no_openmp("XGBoost", error) from error

        classes = unit.outcome.n_classes
        objectives = {0: "reg:squarederror", 2: "binary:logistic"}
        parameters = {
            "objective": objectives.get(classes, "multi:softprob"),
            **({"num_class": classes} if classes > 2 else {}),
            # Its own estimate fails on a fold that holds one class.
            **(
                {"base_score": float(unit.outcome.prior()[1].clip(0.01, 0.99))}
                if classes == 2
                else {}
            ),
            "seed": unit.seed,
            "nthread": 1,
            "verbosity": 0,
            **self.settings,
        }

        def matrix(bins: NDArray[np.uint8], labels: NDArray[Any], weights: Any) -> Any:
            return xgboost.DMatrix(BIN_VALUES[bins], labels, weight=weights, nthread=1)

        train = matrix(unit.train.bins, unit.outcome.values, unit.weights)
        valid = matrix(unit.held_out.bins, unit.held_outcome.values, unit.held_outcome.weights)
        stopping = EarlyStopping(unit, self.patience)

        class Watch(xgboost.callback.TrainingCallback):
            def after_iteration(self, model: Any, epoch: int, evals_log: Any) -> bool:
                (losses,) = evals_log["held_out"].values()
                return stopping.ends_at(losses[-1])

        watching: dict[str, Any] = {"evals": [(valid, "held_out")], "callbacks": [Watch()]}
        booster = xgboost.train(parameters, train, MOST_ROUNDS, verbose_eval=False, **watching)
        return booster[: stopping.best]


def _no_openmp(library: str, error: Exception) -> InputError:
    return InputError(
        f"{library} could not be loaded ({str(error).strip()}). It needs OpenMP: install libgomp1 "
        "on Debian or Ubuntu, or run `brew install libomp` on macOS."
    )
