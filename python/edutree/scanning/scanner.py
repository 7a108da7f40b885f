"""Scanning as a scikit-learn transformer."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import TransformerMixin
from sklearn.utils import Tags, TransformerTags

from edutree.errors import InputError
from edutree.estimator import SupervisedEstimator
from edutree.forest.parameters import MAX_TREES
from edutree.primitives.trees import Sliding
from edutree.runtime import (
    RandomState,
    check_choice,
    check_whole,
    draw_seed,
    progress_bar,
    thread_count,
)
from edutree.scanning.scan import Scan, ScanSettings
from edutree.scanning.windows import Windows, plan_windows, pool_count


@dataclass(eq=False, repr=False)
class MultiGrainedScanner(TransformerMixin, SupervisedEstimator):
    """Slides windows along each row, and describes each slice by two forests' predictions for it.

    `fit_transform` gives out-of-bag vectors, which are safe to train on; `transform` of the same
    rows would leak their labels. The output holds only the vectors, so for a table keep the raw
    columns beside it, as the cascades do. Where "auto" finds the rows too narrow to scan, the
    output is the encoded input.

    Parameters
    ----------
    windows
        A size, a list of sizes, or "auto" for a sixteenth, an eighth and a quarter of the row.
        With `shape`, a size is the side of a square or a pair (height, width).
    stride
        The step between slices. None is 1, or is chosen if the windows are.
    pool
        The neighbouring slices averaged along each axis. None is as for `stride`.
    shape
        (height, width) to read each row as an image.
    n_estimators
        The trees of each forest.
    max_depth
        The trees' greatest depth.
    min_samples_split
        The fewest slices that a node needs to be split.
    task
        "classification", "regression", or "auto", which takes floats with fractions as regression.

    Attributes
    ----------
    windows_
        The (height, width), stride and pool of each window.
    """

    windows: Windows = "auto"
    stride: int | None = None
    pool: int | None = None
    shape: tuple[int, int] | None = None
    _: KW_ONLY
    n_estimators: int = 40
    max_depth: int | None = None
    min_samples_split: int = 20
    task: str = "auto"
    n_jobs: int | None = None
    random_state: RandomState = None
    verbose: int = 0

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None) -> Self:
        """Grow the forests on all slices of all rows."""
        self._fit(X, y, sample_weight, groups)
        return self

    def fit_transform(
        self, X: Any, y: Any = None, sample_weight: Any = None, *, groups: Any = None
    ) -> NDArray[np.float32]:
        """Fit, and give each row the vectors of the trees that saw nothing of it or its group."""
        return self._fit(X, y, sample_weight, groups)

    def transform(self, X: Any) -> NDArray[np.float32]:
        """The vectors of new rows: by window, then forest, then position, then class."""
        self._check_fitted()
        if (scan := self.scan_) is None:
            return np.array(self.encoder_.transform(X))
        return self._in_units(self._in_batches(X, scan.transform, scan.width))

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Names such as `window5_random_3_low`: window, forest, position and class."""
        self._check_fitted()
        if input_features is not None and len(input_features) != self.n_features_in_:
            raise InputError(f"input_features should have length equal to {self.n_features_in_}.")
        if self.scan_ is None:
            return np.array([f"x{n}" for n in range(len(self.encoder_.sources))], dtype=object)
        names = []
        for number, (plan, _) in enumerate(self.scan_.forests):
            sliding = Sliding(*plan)
            size = "x".join(map(str, sliding.window[sliding.shape[0] == 1 :]))
            forest = f"window{size}_{'completely_random' if number % 2 else 'random'}"
            outputs = getattr(self, "classes_", ["value"])
            names += [f"{forest}_{n}_{o}" for n in range(pool_count(sliding)) for o in outputs]
        return np.array(names, dtype=object)

    def _fit(self, X: Any, y: Any, sample_weight: Any, groups: Any) -> NDArray[np.float32]:
        check_choice("task", self.task, ["auto", "classification", "regression"])
        classes = not _has_fractions(y) if self.task == "auto" else self.task == "classification"
        matrix, target = self._encode(X, y, sample_weight, groups, classification=classes)
        plans = plan_windows(
            self.windows, self.stride, self.pool, self.shape, matrix.shape, target.n_outputs
        )
        self.windows_ = [(plan.window, plan.stride, plan.pool) for plan in plans]
        self.scan_: Scan | None
        if not plans:
            self.scan_ = None
            return matrix.copy()
        settings = ScanSettings(
            plans,
            check_whole("n_estimators", self.n_estimators, 1, MAX_TREES),
            None if self.max_depth is None else check_whole("max_depth", self.max_depth, 1, 2**31),
            check_whole("min_samples_split", self.min_samples_split, 2, 2**31),
        )
        with progress_bar(self.verbose, None) as step:
            step(f"scanning with {len(plans)} window(s)")
            self.scan_, vectors = Scan.fit(
                matrix, target, settings, draw_seed(self.random_state), thread_count(self.n_jobs)
            )
        return self._in_units(vectors)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "scan_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.transformer_tags = TransformerTags(preserves_dtype=["float32"])
        return tags


def _has_fractions(y: Any) -> bool:
    values = pd.Series(np.asarray(y).ravel()).infer_objects()
    if pd.api.types.infer_dtype(values) == "decimal":
        values = values.astype(float)
    return bool(values.dtype.kind == "f" and (values % 1 != 0).any())
