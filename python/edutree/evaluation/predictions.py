"""Any estimator's answers in one form."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from edutree.encoding import Table
from edutree.errors import InputError
from edutree.evaluation.target import Target
from edutree.wording import listed

# Without a floor, one outcome that a model called impossible would decide its log loss.
_LEAST_PROBABILITY = 1e-15


@dataclass(frozen=True)
class Predictions:
    """`predicted` holds numbers within the scale, or positions in the target's classes.

    `probabilities` has a column for each class. It has none for regression, or for a classifier
    that gives labels only. They are real-world ones, also from a model that rebalances the classes.
    With `only_ranks` they come from a decision function, and serve to rank the rows only.

    A study adds, for regression, where each real score is likely to lie and how widely: `centres`
    and `spreads`.
    """

    predicted: NDArray[Any]
    probabilities: NDArray[np.float64]
    only_ranks: bool = False
    centres: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))
    spreads: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))

    @classmethod
    def of(cls, estimator: Any, X: Table, target: Target, answers: Any = None) -> Self:
        """`answers` is the result of `estimator.predict(X)`, if the caller has it already."""
        if target.scale:
            answers = estimator.predict(X) if answers is None else answers
            numbers = np.asarray(answers, dtype=np.float64).reshape(len(X))
            return cls(numbers.clip(*target.scale), np.empty((len(X), 0)))
        probabilities = _probabilities(estimator, X, target)
        if answers is None and _predicts_the_likeliest(estimator):
            return cls(probabilities.argmax(axis=1), probabilities)
        answers = estimator.predict(X) if answers is None else answers
        positions = target.positions(answers)
        if (positions < 0).any():
            raise InputError(
                f"The model predicted {np.ravel(answers).tolist()[positions.argmin()]!r}, which is "
                f"none of the classes {listed(target.classes)}; choose a classifier."
            )
        return cls(positions, probabilities, only_ranks=not hasattr(estimator, "predict_proba"))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        each = [part._arrays() for part in parts]
        joined: dict[str, Any] = {name: np.concatenate([a[name] for a in each]) for name in each[0]}
        return replace(parts[0], **joined)

    def take(self, rows: NDArray[Any]) -> Self:
        return replace(self, **{name: array[rows] for name, array in self._arrays().items()})

    def standardised(self, scores: Any) -> NDArray[np.float64]:
        """How many spreads `scores` lie above the centres."""
        return np.asarray((scores - self.centres) / self.spreads)

    def _arrays(self) -> dict[str, Any]:
        names = [
            "predicted",
            "probabilities",
            *(["centres", "spreads"] if len(self.spreads) else []),
        ]
        return {name: getattr(self, name) for name in names}


def log_losses(truth: NDArray[np.intp], probabilities: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each row's log loss."""
    given = probabilities[np.arange(len(truth)), truth]
    return np.asarray(-np.log(given.clip(_LEAST_PROBABILITY)))


def _probabilities(estimator: Any, X: Table, target: Target) -> NDArray[np.float64]:
    if hasattr(estimator, "predict_proba"):
        own = getattr(estimator, "predict_real_proba", estimator.predict_proba)(X)
    elif hasattr(estimator, "decision_function"):
        margins = np.asarray(estimator.decision_function(X))
        own = softmax(margins if margins.ndim == 2 else np.outer(margins, [0, 1]), axis=1)
    else:
        return np.empty((len(X), 0))
    # The estimator's classes are sorted, and lack any that its training rows lacked.
    probabilities = np.zeros((len(X), len(target.classes)))
    probabilities[:, target.positions(estimator.classes_)] = own
    return probabilities


def _predicts_the_likeliest(estimator: Any) -> bool:
    """Whether `predict` is known to follow the probabilities, which saves calling it."""
    from edutree.estimator import TableEstimator

    return (
        isinstance(estimator, TableEstimator)
        and getattr(estimator, "prior_correction_", None) is None
    )
