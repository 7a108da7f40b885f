"""The ID3 decision tree."""

from collections.abc import Mapping, Sequence
from statistics import NormalDist
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin

from edutree import _core
from edutree.encoding import encode_classes, row_weights
from edutree.estimator import TableEstimator
from edutree.explanation import Explanation
from edutree.mining import export
from edutree.mining.coding import Coding
from edutree.mining.tree import LEAF, ID3Tree
from edutree.mining.tree_shap import tree_shap
from edutree.notebook import Summary
from edutree.runtime import check_choice, check_number, check_whole, thread_count

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class ID3Classifier(ClassifierMixin, TableEstimator):
    """A decision tree with one branch for each value of a category (Quinlan, 1986).

    Numbers are cut at round values, and missing values have a branch of their own. A row with a
    value that a node never saw stops there, and gets that node's class distribution. Nothing is
    random.

    Parameters
    ----------
    criterion
        "entropy", "gain_ratio", or "taylor": entropy with ln p replaced by p - 1.
    max_depth
        The most tests on the way to a leaf.
    min_samples_leaf
        The fewest rows in a branch. Rarer values share one.
    pruning
        C4.5's confidence factor, up to 0.5: the lower, the smaller the tree. None keeps it whole.
        "auto" is 0.25, and then 0.08 (less above 25,000 rows) if that tree still gets over 3% of
        its rows wrong.
    penalize_many_values
        Take off the gain that more than five branches would have by chance, so that a column like
        an ID does not win.
    categorical
        Numeric columns that get one branch for each value: names, positions, a mask or "all".
    max_bins
        A numeric column offers one cut fewer than this.
    class_weight
        "balanced", or a weight for each class.

    Attributes
    ----------
    rules_
        A frame with a row for each leaf: `rule` (IF-THEN text), `conditions`, `prediction`,
        `count`, `confidence` (on the training rows) and `node`.
    n_leaves_, feature_importances_, classes_
        As in scikit-learn's trees.
    """

    def __init__(
        self,
        criterion: str = "entropy",
        *,
        max_depth: int | None = None,
        min_samples_leaf: int = 2,
        pruning: float | str | None = "auto",
        penalize_many_values: bool = True,
        categorical: Any = None,
        max_bins: int = 32,
        class_weight: str | Mapping[Any, float] | None = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.criterion = criterion
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.pruning = pruning
        self.penalize_many_values = penalize_many_values
        self.categorical = categorical
        self.max_bins = max_bins
        self.class_weight = class_weight
        self.random_state = random_state
        self.n_jobs = n_jobs

    @classmethod
    def published(cls, **parameters: Any) -> Self:
        """Quinlan's tree: plain gain, a branch for each value, no pruning. Keywords override."""
        settings: dict[str, Any] = {
            "pruning": None,
            "min_samples_leaf": 1,
            "penalize_many_values": False,
            "categorical": "all",
        }
        return cls(**settings | parameters)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grow the tree and prune it."""
        max_bins = check_whole("max_bins", self.max_bins, 2, 10_000)
        threads = thread_count(self.n_jobs)
        coding, codes = Coding.learn(X, max_bins, threads, self.categorical)
        n_rows = codes.shape[1]
        classes, labels = encode_classes(y, n_rows)
        weights, class_factors = self._weigh(sample_weight, classes, labels)
        if not weights.all():
            kept = weights > 0
            codes, labels, weights = codes.compress(kept, axis=1), labels[kept], weights[kept]
        arrays = _core.grow_id3(
            codes,
            coding.sizes,
            coding.ordered,
            labels.astype(np.uint32),
            len(classes),
            weights / weights.mean(),
            self._options(len(labels)),
            threads,
        )
        arrays["class_weights"] = arrays["class_weights"].reshape(-1, len(classes))
        self._note_columns(coding.schema)
        self.classes_, self.class_factors_ = classes, class_factors
        self.coding_, self.tree_ = coding, ID3Tree(**arrays)
        return self

    def apply(self, X: Any) -> NDArray[np.uint32]:
        """The node at which each row stops."""
        self._check_fitted()
        threads = thread_count(self.n_jobs)
        values = self.coding_.schema.read(X, threads)
        return _core.apply_id3(self.tree_, values.T, self.coding_.packed, threads)

    def predict(self, X: Any) -> NDArray[Any]:
        """The commonest class at each row's node."""
        nodes = self.apply(X)
        return np.asarray(self.classes_[self.tree_.class_weights.argmax(axis=1)].take(nodes))

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """The class distribution at each row's node."""
        nodes = self.apply(X)
        return self.tree_.shares().take(nodes, axis=0)

    def predict_real_proba(self, X: Any) -> NDArray[np.float64]:
        """As `predict_proba`, with `class_weight` undone."""
        nodes = self.apply(X)
        return self._real_shares().take(nodes, axis=0)

    def explain(self, X: Any) -> Explanation:
        """Exact path-dependent Shapley values, which add up to `predict_proba`."""
        self._check_fitted()
        codes = self.coding_.encode(X, thread_count(self.n_jobs))
        values = tree_shap(self.tree_, codes, self.coding_.sizes)
        method = "exact path-dependent TreeSHAP"
        return Explanation.of(self, X, values, self.tree_.shares()[0], method=method)

    @property
    def rules_(self) -> pd.DataFrame:
        return export.rules(self._view())

    @property
    def n_leaves_(self) -> int:
        self._check_fitted()
        return int(np.count_nonzero(self.tree_.columns == LEAF))

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        self._check_fitted()
        return self.tree_.importances(self.n_features_in_)

    def to_text(self) -> str:
        """The IF-THEN rules, one a line."""
        return export.text(self._view())

    def to_dot(self) -> str:
        """The tree in Graphviz's DOT language."""
        return export.dot(self._view())

    def plot(self, max_nodes: int = 45, *, classes: Sequence[Any] | None = None) -> "Figure":
        """A matplotlib picture of the tree. A larger tree shows its splits of most rows.

        `classes` gives the order in which to show the classes, such as from lowest to highest.
        """
        first = [] if classes is None else list(classes)
        return export.picture(self._view(), check_whole("max_nodes", max_nodes, 1), first)

    def _summary(self) -> Summary:
        rules = self.rules_.sort_values("count", ascending=False, ignore_index=True)
        largest = rules[["rule", "count", "confidence"]]
        return super()._summary() | {"Leaves": len(rules), "Rules of the largest leaves": largest}

    def _view(self) -> export.View:
        self._check_fitted()
        return export.View(self.tree_, self.coding_, self.classes_, self._real_shares())

    def _real_shares(self) -> NDArray[np.float64]:
        weights = self.tree_.class_weights / self.class_factors_
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    def _weigh(
        self, sample_weight: Any, classes: NDArray[Any], labels: NDArray[np.intp]
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Each row's weight, and by how much `class_weight` multiplied each class's."""
        weights = row_weights(
            sample_weight,
            len(labels),
            class_weight=self.class_weight,
            classes=classes,
            codes=labels,
        )
        factors = np.ones(len(classes))
        if weights is None:
            return np.ones(len(labels)), factors
        before = np.bincount(labels, row_weights(sample_weight, len(labels)))
        after = np.bincount(labels, weights)
        return weights, np.divide(after, before, out=factors, where=after > 0)

    def _options(self, n_rows: int) -> SimpleNamespace:
        check_choice("criterion", self.criterion, ("entropy", "gain_ratio", "taylor"))
        depth = 2**31 if self.max_depth is None else self.max_depth
        # The more rows, the more subtrees pass any fixed test by chance.
        first, second = (
            (0.25, min(0.08, 2_000 / n_rows)) if self.pruning == "auto" else (self.pruning, None)
        )
        return SimpleNamespace(
            criterion=self.criterion,
            max_depth=check_whole("max_depth", depth, 1, 2**31),
            min_leaf_rows=check_whole("min_samples_leaf", self.min_samples_leaf, 1, 2**31),
            penalize_many_values=bool(self.penalize_many_values),
            pruning=_with_quantile(first),
            pruning_if_noisy=_with_quantile(second),
        )


def _with_quantile(pruning: Any) -> tuple[float, float] | None:
    if pruning is None:
        return None
    chance = check_number("pruning", pruning, 1e-9, 0.5)
    return chance, NormalDist().inv_cdf(1 - chance)
