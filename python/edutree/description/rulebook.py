"""A few rules for an outcome, learnt on some students and checked on the others."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.checks.findings import Finding
from edutree.checks.preparation import Prepared
from edutree.checks.privacy import SMALLEST_GROUP, are_enough
from edutree.description.links import strongest_links
from edutree.errors import InputError
from edutree.evaluation.metrics import classification_scores, share_interval
from edutree.evaluation.target import Target
from edutree.mining.conditions import premise
from edutree.mining.id3 import ID3Classifier
from edutree.mining.reducer import AssociationReducer
from edutree.splits import fold_numbers

_COLUMNS = [
    "rule",
    "conditions",
    "outcome",
    "students",
    "held_out",
    "confidence",
    "low",
    "high",
    "base_rate",
]
# A third is held out, so a leaf of this many rows can be checked on about half as many.
_FEWEST_IN_A_LEAF = 26
_LEAST_GAIN = 0.02


@dataclass(frozen=True, repr=False, eq=False)
class Rulebook:
    """What `edutree rules` finds.

    `rules` has a row for each rule: its text, `outcome`, the `students` who meet it, how many of
    those were `held_out`, and among these its `confidence`, from `low` to `high`, and the outcome's
    `base_rate`. `associations` has the strongest links between the other columns. `accuracy` is
    the tree's on held-out students, and `baseline` that of always guessing the commonest outcome.
    """

    target: Target
    rules: pd.DataFrame
    associations: pd.DataFrame
    reducer: AssociationReducer
    tree: ID3Classifier
    accuracy: float
    baseline: float
    n_students: int
    n_held_out: int
    findings: list[Finding]

    @classmethod
    def learn(
        cls, data: Prepared, max_rules: int, max_depth: int, seed: int, n_jobs: int | None
    ) -> Self:
        """Reduce the columns, grow the tree and choose the rules, all without the held-out rows."""
        X, y = data.X, np.asarray(data.y)
        held_out = (
            fold_numbers(len(X), 3, seed, classes=pd.factorize(y)[0], groups=data.groups) == 0
        )
        X_seen, y_seen = X[~held_out], y[~held_out]
        if len(pd.unique(y_seen)) < 2:
            raise InputError(
                f"Nearly every student has the same {data.target.name!r}, so no rule can be both "
                "learnt and checked; gather more students with the other outcomes."
            )
        reducer = AssociationReducer(SMALLEST_GROUP, n_jobs=n_jobs).fit(X_seen, y_seen)
        students = np.arange(len(X)) if data.groups is None else data.groups
        tree = _grow(reducer.transform(X_seen), y_seen, students[~held_out], max_depth, n_jobs)
        predicted = tree.predict(X[held_out])
        guesses = np.full_like(predicted, pd.Series(y_seen).mode()[0])
        accuracy, baseline = (
            classification_scores(y[held_out], labels, data.target.classes, intervals=False)[
                "value"
            ]["accuracy"]
            for labels in (predicted, guesses)
        )
        rules = _checked_rules(tree, data, held_out, students)
        return cls(
            target=data.target,
            rules=_choose(rules, max_rules, data.target),
            associations=strongest_links(X, y, held_out, n_jobs),
            reducer=reducer,
            tree=tree,
            accuracy=float(accuracy),
            baseline=float(baseline),
            n_students=len(X),
            n_held_out=int(held_out.sum()),
            findings=data.findings,
        )

    def __repr__(self) -> str:
        return f"<Rulebook: {len(self.rules)} rules for {self.target.name!r}>"


def _grow(
    X: pd.DataFrame, y: NDArray[Any], students: NDArray[np.intp], max_depth: int, n_jobs: int | None
) -> ID3Classifier:
    """A small tree. Outcomes are weighted if a sizeable one would otherwise get no leaf."""
    rows_a_student = len(X) / len(pd.unique(students))
    least = int(max(_FEWEST_IN_A_LEAF * rows_a_student, len(X) / 100))
    options: dict[str, Any] = {
        # The gain ratio is slower to fan out over many values, which would use up the students.
        "criterion": "gain_ratio",
        "max_bins": 20,
        "max_depth": max_depth,
        "min_samples_leaf": least,
        "n_jobs": n_jobs,
    }
    tree = ID3Classifier(**options).fit(X, y)
    counts = pd.Series(y).value_counts()
    sizeable = counts[counts >= max(least, len(y) / 50)]
    if sizeable.index.isin(tree.rules_["prediction"]).all():
        return tree
    weights = {
        label: counts.iloc[0] / sizeable.get(label, counts.iloc[0]) for label in counts.index
    }
    return ID3Classifier(class_weight=weights, **options).fit(X, y)


def _checked_rules(
    tree: ID3Classifier, data: Prepared, held_out: NDArray[np.bool_], students: NDArray[np.intp]
) -> pd.DataFrame:
    """The leaves that enough held-out students reach, each with its `merit` on the other rows."""
    nodes, y = tree.apply(data.X), np.asarray(data.y)
    rows = []
    for leaf in tree.rules_.itertuples():
        meets, has_outcome = nodes == leaf.node, y == leaf.prediction
        # Among many leaves some look good by chance, so each is judged by its interval's low end.
        at_least = share_interval(round(leaf.confidence * leaf.count), leaf.count)[0]
        gain = at_least - has_outcome[~held_out].mean()
        checked = meets & held_out
        enough = are_enough(students[checked]) and are_enough(students[has_outcome & held_out])
        if not leaf.conditions or gain < _LEAST_GAIN or not enough:
            continue
        n, right = int(checked.sum()), int((checked & has_outcome).sum())
        conditions = premise(leaf.conditions)
        text = f"IF {conditions} THEN {data.target.name} is {leaf.prediction}"
        figures = (
            int(meets.sum()),
            n,
            right / n,
            *share_interval(right, n),
            has_outcome[held_out].mean(),
        )
        rows.append((text, conditions, leaf.prediction, *figures, gain * leaf.count))
    return pd.DataFrame(rows, columns=[*_COLUMNS, "merit"])


def _choose(rules: pd.DataFrame, max_rules: int, target: Target) -> pd.DataFrame:
    """Each outcome's best rule, then each one's second best, and so on."""
    rules = rules.sort_values("merit", ascending=False, kind="stable")
    turns = rules.groupby("outcome").cumcount().to_numpy()
    chosen = rules.iloc[np.sort(np.argsort(turns, kind="stable")[:max_rules])]
    by_outcome = np.argsort(
        [target.classes.index(label) for label in chosen["outcome"]], kind="stable"
    )
    return chosen.iloc[by_outcome][_COLUMNS].reset_index(drop=True)
