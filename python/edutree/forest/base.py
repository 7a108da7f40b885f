"""What the four forests share."""

import copy
import math
import warnings
import zlib
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags

from edutree.encoding.encoder import OrdinalEncoder
from edutree.encoding.frames import is_sparse
from edutree.errors import InputError
from edutree.estimator import SupervisedEstimator, join_batches
from edutree.forest import export
from edutree.forest.parameters import ForestParameters
from edutree.forest.sparse import check_sparse, dense_batches, learn_sparse
from edutree.notebook import Summary
from edutree.primitives.bins import Bins
from edutree.primitives.trees import EncodedTarget, Growth, Trees, grow_forest, predict_out_of_bag
from edutree.runtime import draw_seed, progress_bar, thread_count
from edutree.wording import counted, listed

if TYPE_CHECKING:
    from edutree.explanation import Explanation


class _Rows(NamedTuple):
    """The training rows as trees see them, those of weight zero included."""

    bins: NDArray[np.uint8]
    centres: NDArray[np.float32]
    target: EncodedTarget

    def counted(self) -> "_Rows":
        kept = self.target.counted_rows()
        return self if kept is None else _Rows(self.bins[kept], self.centres, self.target[kept])

    def checksum(self, growth: Growth) -> int:
        """A number that changes with anything that decides which rows are in which bag."""
        total = zlib.crc32(repr((growth.seed, growth.bootstrap)).encode())
        for array in (self.bins, self.target.values.astype(np.float32), self.target.groups):
            total = total if array is None else zlib.crc32(np.ascontiguousarray(array).data, total)
        return total


class Forest(ForestParameters, SupervisedEstimator):
    """A forest grown in Rust on at most 255 bins a feature."""

    _encoder_class = OrdinalEncoder

    bins_: Bins
    trees_: Trees
    # What a warm start goes on from. The checksum is None once trees have seen different rows.
    seed_: int
    rows_checksum_: int | None

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None) -> Self:
        """Grow the trees. Rows that share a value of `groups` are in or out of a bag together."""
        threads = thread_count(self.n_jobs)
        with progress_bar(self.verbose, None) as step:
            step(f"growing {self.n_estimators} trees")
            if self.warm_start and self.__sklearn_is_fitted__():
                self._add_trees(self._bin_as_before(X, y, sample_weight, groups, threads), threads)
            else:
                self._grow(self._learn_bins(X, y, sample_weight, groups, threads), threads)
        return self

    def encode(self, X: Any) -> NDArray[np.float32]:
        """The features that the trees split on, which `encoder_.feature_names` names."""
        return np.require(join_batches(self._encoded_batches(X)), requirements=["C", "O"])

    def apply(self, X: Any) -> NDArray[np.int64]:
        """A number for the leaf that each row reaches in each tree, as rows by trees."""
        threads = thread_count(self.n_jobs)
        return join_batches(self.trees_.apply(b, threads) for b in self._binned_batches(X, threads))

    def explain(self, X: Any, *, background: Any = None) -> "Explanation":
        """What each column adds to each row's prediction, by exact path-dependent TreeSHAP.

        A column that is not known sends a row both ways, as the tree's training rows went, or as
        the rows of `background` go. A forest from a file that kept no node counts needs those
        rows, and takes `X` for them if there are none.
        """
        from edutree.explanation import Explanation
        from edutree.explanation.background import FEWEST_ROWS_FOR_EACH

        threads = thread_count(self.n_jobs)
        bins = self._binned(X, threads)
        if background is not None:
            covering, origin = self._binned(background, threads), "the given background"
        elif self.trees_.has_covers():
            covering, origin = None, "the training rows"
        elif len(bins) >= FEWEST_ROWS_FOR_EACH:
            covering, origin = bins, "the rows explained"
        else:
            raise InputError(
                "This forest keeps no counts of its training rows, and "
                f"{counted(len(bins), 'row')} cannot stand in for them. Give rows to compare with "
                "as `background=`."
            )
        values, base = self.trees_.shap_values(bins, self.encoder_.sources, threads, covering)
        if not isinstance(self, ClassifierMixin):
            values, base = values[:, :, 0] * self.target_scale_, self._in_units(base)[0]
        method = f"exact path-dependent TreeSHAP, against {origin}"
        return Explanation.of(self, X, values, base, method=method)

    def to_treelite(self) -> Any:
        """The forest as a `treelite.Model` over `encode(X)`, with each node's count of rows."""
        self._check_fitted()
        return export.to_treelite(self.trees_, self.bins_, self._in_units)

    @cached_property
    def estimators_(self) -> list[Any]:
        """Copies of the trees as scikit-learn's, over `encode(X)`. They need Treelite installed."""
        try:
            return export.to_scikit_learn(self.to_treelite(), self.get_params())
        except ImportError as error:
            # Other libraries probe for this attribute with `hasattr`.
            raise AttributeError(str(error)) from error

    def __dir__(self) -> list[str]:
        """Without `estimators_`: a notebook reads what is listed, and would copy every tree."""
        return [name for name in object.__dir__(self) if name != "estimators_"]

    def __len__(self) -> int:
        """The number of trees."""
        self._check_fitted()
        return len(self.trees_)

    def __bool__(self) -> bool:
        """True, fitted or not; `__len__` would otherwise decide."""
        return True

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _summary(self) -> Summary:
        score = {"Out-of-bag score": self.oob_score_} if hasattr(self, "oob_score_") else {}
        return super()._summary() | {"Trees": len(self)} | score

    def _outputs(self, X: Any) -> NDArray[np.float64]:
        threads = thread_count(self.n_jobs)
        batches = self._binned_batches(X, threads)
        return self._in_units(join_batches(self.trees_.predict(bins, threads) for bins in batches))

    def _encoded_batches(self, X: Any) -> Iterator[NDArray[np.float32]]:
        self._check_fitted()
        if is_sparse(X):
            return map(self.encoder_.transform, dense_batches(X))
        return self.encoder_.batches(X)

    def _binned_batches(self, X: Any, threads: int) -> Iterator[NDArray[np.uint8]]:
        return (self.bins_.apply(matrix, threads) for matrix in self._encoded_batches(X))

    def _binned(self, X: Any, threads: int) -> NDArray[np.uint8]:
        return join_batches(self._binned_batches(X, threads))

    def _learn_bins(self, X: Any, y: Any, sample_weight: Any, groups: Any, threads: int) -> _Rows:
        """Forget any earlier fit, and learn how to encode the table and the target."""
        classification = isinstance(self, ClassifierMixin)
        if not is_sparse(X):
            matrix, target = self._encode(
                X, y, sample_weight, groups, classification=classification
            )
            kept = target.counted_rows()
            self.bins_, centres = Bins.learn(matrix if kept is None else matrix[kept], threads)
            return _Rows(self.bins_.apply(matrix, threads), centres, target)
        if self.categorical is not None:
            raise InputError("`categorical=` does not work on a sparse matrix; pass X.toarray().")
        self._forget_fit()
        X = check_sparse(X)
        target = self._encode_target(
            y, X.shape[0], sample_weight, groups, classification=classification
        )
        kept = target.counted_rows()
        self.encoder_, self.bins_, centres, bins = learn_sparse(
            X if kept is None else X[kept], threads
        )
        self._note_columns(self.encoder_.schema)
        if kept is not None:
            matrices = map(self.encoder_.transform, dense_batches(X))
            bins = join_batches(self.bins_.apply(matrix, threads) for matrix in matrices)
        return _Rows(bins, centres, target)

    def _bin_as_before(
        self, X: Any, y: Any, sample_weight: Any, groups: Any, threads: int
    ) -> _Rows:
        """The rows in the columns, bins and units of the first fit, which all trees must share."""
        bins, fresh = self._binned(X, threads), copy.copy(self)
        _, centres, target = fresh._learn_bins(X, y, sample_weight, groups, threads)
        if not np.array_equal(fresh.bins_.edges, self.bins_.edges):
            centres = self.bins_.middles()
        if not target.is_classification:
            values = (fresh._in_units(target.values) - self.target_centre_) / self.target_scale_
            target = replace(target, values=values)
        elif not np.array_equal(fresh.classes_, self.classes_):
            raise InputError(
                f"`warm_start=True` needs the classes of the first fit, {listed(self.classes_)}, "
                f"but y has {listed(fresh.classes_)}."
            )
        return _Rows(bins, centres, target)

    def _growth_for(self, rows: _Rows, seed: int) -> Growth:
        n_rows, n_features = rows.bins.shape
        return self._growth(n_rows, n_features, seed, getattr(self, "target_scale_", 1.0))

    def _grow(self, rows: _Rows, threads: int) -> None:
        used = rows.counted()
        growth = self._growth_for(used, draw_seed(self.random_state))
        self.trees_, importances, out_of_bag = grow_forest(*used, growth, threads)
        self.seed_, self.rows_checksum_ = growth.seed, used.checksum(growth)
        if out_of_bag is not None:
            self._score_out_of_bag(out_of_bag, rows, threads)
        self.feature_importances_ = self.encoder_.by_column(importances)

    def _add_trees(self, rows: _Rows, threads: int) -> None:
        used, n_old = rows.counted(), len(self.trees_)
        seed = self.seed_ if hasattr(self, "seed_") else draw_seed(self.random_state)
        growth = self._growth_for(used, seed)
        same_bags = getattr(self, "rows_checksum_", None) == used.checksum(growth)
        if growth.n_trees < n_old:
            raise InputError(
                f"`n_estimators={growth.n_trees}` is below the {n_old} trees that "
                "`warm_start=True` keeps; raise it, or set `warm_start=False`."
            )
        if growth.out_of_bag and not same_bags:
            raise InputError(
                "`oob_score=` with `warm_start=True` needs the rows, groups and `max_samples=` of "
                "every earlier fit; without them, nobody can tell which trees saw a row."
            )
        if growth.n_trees == n_old:
            # In scikit-learn's words, which users' warning filters match.
            message = "Warm-start fitting without increasing n_estimators does not fit new trees."
            warnings.warn(message, stacklevel=3)
        else:
            n_new = growth.n_trees - n_old
            more = replace(growth, n_trees=n_new, first_tree=n_old, out_of_bag=False)
            trees, importances, _ = grow_forest(*used, more, threads)
            total = n_old * self.feature_importances_ + n_new * self.encoder_.by_column(importances)
            self.trees_ = Trees.joined([self.trees_, trees])
            self.feature_importances_ = total / (total.sum() or 1.0)
            self.seed_, self.rows_checksum_ = seed, self.rows_checksum_ if same_bags else None
            for name in ("estimators_", "oob_score_", "oob_decision_function_", "oob_prediction_"):
                self.__dict__.pop(name, None)
        if growth.out_of_bag:
            out_of_bag = predict_out_of_bag(self.trees_, *used, growth, threads)
            self._score_out_of_bag(out_of_bag, rows, threads)

    def _score_out_of_bag(self, of_counted: NDArray[np.float64], rows: _Rows, threads: int) -> None:
        from sklearn.metrics import accuracy_score, r2_score

        target, outputs = rows.target, of_counted
        if (kept := target.counted_rows()) is not None:
            # No tree saw a row of weight zero, so all of them judge it.
            outputs = self.trees_.predict(rows.bins, threads)
            outputs[kept] = of_counted
        scored = ~np.isnan(outputs[:, 0])
        if not scored.all():
            outputs[~scored] = target.prior()
            warnings.warn(
                "Some inputs do not have OOB scores: every tree saw "
                f"{counted(int((~scored).sum()), 'row')}, which `oob_score_` leaves out. "
                "Raise `n_estimators=`.",
                stacklevel=4,
            )
        if target.weights is not None:
            scored &= target.weights > 0
        if target.is_classification:
            self.oob_decision_function_ = outputs
            truth, guess = target.values, outputs.argmax(axis=1)
            # scikit-learn's accuracy refuses some labels, such as the intervals of `pandas.cut`.
            if callable(self.oob_score):
                truth, guess = self.classes_[truth], self.classes_[guess]
        else:
            self.oob_prediction_ = self._in_units(outputs[:, 0])
            truth, guess = self._in_units(target.values), self.oob_prediction_
        usual = accuracy_score if target.is_classification else r2_score
        score = self.oob_score if callable(self.oob_score) else usual
        self.oob_score_ = float(score(truth[scored], guess[scored])) if scored.any() else math.nan
