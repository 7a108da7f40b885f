"""A fitted cascade, on plain matrices."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edutree.cascade.blend import Blend
from edutree.cascade.effects import Effects
from edutree.cascade.features import Features, by_row
from edutree.cascade.predictors import Predictor
from edutree.primitives.bins import Bins
from edutree.scanning.scan import Scan

# Added before the logarithm, as a forest may give a class no vote at all.
_LOG_FLOOR = 1e-3


@dataclass(frozen=True, eq=False)
class Layer:
    """Members and their blend, which makes up `share` of the answer; earlier layers give the rest.

    `bins` are those of the columns that this layer adds to the base: the layer before's vectors.
    """

    bins: Bins | None
    predictors: list[Predictor]
    blend: Blend
    share: float


def passed_on(outputs: list[NDArray[np.float64]], *, log_odds: bool) -> NDArray[np.float32]:
    """A layer's outputs as the next one's new columns. Of two classes, one tells all."""
    if log_odds and outputs[0].shape[1] > 1:
        logs = [np.log(output + _LOG_FLOOR) for output in outputs]
        outputs = [log - log.mean(axis=1, keepdims=True) for log in logs]
    first = int(outputs[0].shape[1] == 2)
    joined = np.concatenate([output[:, first:] for output in outputs], axis=1, dtype=np.float32)
    return np.ascontiguousarray(joined)


def mixed(
    earlier: NDArray[np.float64] | None, latest: NDArray[np.float64], share: float
) -> NDArray[np.float64]:
    return latest if earlier is None else earlier * (1 - share) + latest * share


@dataclass(frozen=True, eq=False)
class Stack:
    """The base columns are the encoded ones, any scanned ones and any `effects`, with their `bins`.

    `medians` holds the median of each encoded column that had no missing value in training, and
    NaN for the others. It fills that column's missing values, as no member has learnt where they
    belong.
    """

    medians: NDArray[np.float32]
    scan: Scan | None
    bins: Bins
    layers: list[Layer]
    log_odds: bool
    effects: Effects | None = None

    def predict(self, matrix: NDArray[np.float32], threads: int) -> NDArray[np.float64]:
        """For each row, the classes' probabilities or the standardised target."""
        *_, (_, answer) = self.stages(matrix, threads)
        return answer

    def stages(
        self, matrix: NDArray[np.float32], threads: int
    ) -> Iterator[tuple[list[NDArray[np.float64]], NDArray[np.float64]]]:
        """For each layer, its members' outputs and the answer so far."""
        matrix, terms = np.hsplit(matrix, [len(self.medians)])
        matrix = by_row(matrix, threads)
        if (missing := np.isnan(matrix)).any():
            matrix = np.where(missing, self.medians, matrix)
        if self.scan is not None:
            matrix = np.concatenate([matrix, self.scan.transform(matrix, threads)], axis=1)
        if self.effects is not None:
            matrix = np.concatenate([matrix, self.effects.transform(terms)], axis=1)
        features = base = Features(matrix, self.bins.apply(matrix, threads))
        answer = None
        outputs: list[NDArray[np.float64]] = []
        for layer in self.layers:
            if layer.bins is not None:
                added = passed_on(outputs, log_odds=self.log_odds)
                features = base.beside(Features(added, layer.bins.apply(added, threads)))
            outputs = [predictor.predict(features, threads) for predictor in layer.predictors]
            answer = mixed(answer, layer.blend(outputs), layer.share)
            yield outputs, answer
