"""A few rules for an outcome, learnt on some students and checked on the others."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.checks.cohorts import cohort_split
from edutree.checks.findings import Finding
from edutree.checks.preparation import Prepared
from edutree.checks.privacy import SMALLEST_GROUP, are_enough, count_students
from edutree.description.labels import labelled_table
from edutree.description.links import strongest_links
from edutree.description.matches import matches, rows_without_target
from edutree.description.traits import group_traits
from edutree.errors import InputError
from edutree.evaluation.metrics import share_interval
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
# A third is held out, so a leaf of this many students can be checked on about half as many: enough
# that chance seldom leaves fewer than ten.
_FEWEST_IN_A_LEAF = 26
# A rule must raise the outcome's rate by at least this to be worth a reader's time.
_LEAST_GAIN = 0.02

Mask = NDArray[np.bool_]


@dataclass(frozen=True, repr=False, eq=False)
class Rulebook:
    """What `edutree rules` finds.

    `rules` has a row for each rule: its text, `outcome`, the `students` who meet it, how many of
    those were `held_out`, and among these its `confidence`, from `low` to `high`, and the outcome's
    `base_rate`. `matches` has the ID of each row that meets a rule, whether or not its outcome is
    known, with the rule's number from 1. `audit` has the make-up of each rule's students, as
    `Profile.traits` has it, and `associations` the strongest links between the other columns.
    `accuracy` is the tree's on held-out students, and `baseline` that of always guessing the
    commonest outcome. Every count is of different students, not of rows. `columns` gives the
    table's name for each label that the tree uses.
    """

    target: Target
    rules: pd.DataFrame
    matches: pd.DataFrame
    audit: pd.DataFrame
    associations: pd.DataFrame
    reducer: AssociationReducer
    tree: ID3Classifier
    columns: dict[str, str]
    accuracy: float
    baseline: float
    n_rows: int
    n_students: int
    n_covered: int
    n_held_out: int
    latest_cohort: str | None
    findings: list[Finding]

    @classmethod
    def learn(
        cls,
        data: Prepared,
        table: pd.DataFrame,
        *,
        max_rules: int,
        max_depth: int,
        latest: Any,
        seed: int,
        n_jobs: int | None,
    ) -> Self:
        """Reduce the columns, grow the tree and choose the rules, all without the held-out rows.

        `table` is the one that `data` was made from.
        """
        latest_cohort, held_out = _held_out(data, latest, seed)
        columns = list(data.X.columns)
        others = rows_without_target(table, data)
        X_others = labelled_table(others[columns], data.codebook, like=data.X)
        data = _in_labels(data)
        X, y, students = data.X, np.asarray(data.y), data.students
        X_seen, y_seen = X[~held_out], y[~held_out]
        if len(pd.unique(y_seen)) < 2:
            raise InputError(
                f"Nearly every student has the same {data.target.name!r}, so no rule can be both "
                "learnt and checked; gather more students with the other outcomes."
            )
        reducer = AssociationReducer(SMALLEST_GROUP, n_jobs=n_jobs).fit(X_seen, y_seen)
        tree = _grow(reducer.transform(X_seen), y_seen, students[~held_out], max_depth, n_jobs)
        nodes = tree.apply(X).astype(np.intp)
        rules = _choose(_checked_rules(tree, nodes, data, held_out), max_rules, data.target)
        numbers = _rule_numbers(rules, nodes)
        of_others = _rule_numbers(rules, tree.apply(X_others) if len(others) else [])
        audit = group_traits(
            labelled_table(data.table[data.audit], data.codebook), numbers, students, n_jobs
        )
        return cls(
            target=data.target,
            rules=rules[_COLUMNS],
            matches=matches(data, others, rules, np.append(numbers, of_others)),
            audit=audit[audit["group"] > 0],
            associations=strongest_links(X, y, held_out, students, n_jobs),
            reducer=reducer,
            tree=tree,
            columns=dict(zip(X.columns, columns, strict=True)),
            accuracy=float(np.mean(tree.predict(X[held_out]) == y[held_out])),
            baseline=float(np.mean(y[held_out] == pd.Series(y_seen).mode()[0])),
            n_rows=len(X),
            n_students=count_students(students),
            n_covered=count_students(students[numbers > 0]),
            n_held_out=count_students(students[held_out]),
            latest_cohort=latest_cohort,
            findings=data.findings,
        )

    def __repr__(self) -> str:
        return f"<Rulebook: {len(self.rules)} rules for {self.target.name!r}>"


def _rule_numbers(rules: pd.DataFrame, nodes: Any) -> NDArray[np.intp]:
    """For each of the tree's `nodes`, its rule from 1, or 0 if it has none."""
    return np.asarray(pd.Index(rules["node"]).get_indexer(nodes) + 1, dtype=np.intp)


def _held_out(data: Prepared, latest: Any, seed: int) -> tuple[str | None, Mask]:
    """The latest cohort and its rows; without cohorts, a random third of the students."""
    if data.cohort is None:
        return None, fold_numbers(len(data.X), 3, seed, classes=data.truth, groups=data.groups) == 0
    name, (_, rows) = cohort_split(data.table[data.cohort], latest)
    return name, np.isin(np.arange(len(data.X)), rows)


def _in_labels(data: Prepared) -> Prepared:
    """The predictors and the target in the codebook's words."""
    target, codebook = data.target, data.codebook
    X, y = labelled_table(data.X, codebook), data.y
    if target.name in codebook.values and not target.bands:
        labels = {label: codebook.value(target.name, label) for label in target.classes}
        y = y.astype(object).map(labels)
        target = replace(target, classes=tuple(dict.fromkeys(labels.values())))
    return replace(data, X=X, y=y, target=replace(target, name=codebook.name(target.name)))


def _grow(
    X: pd.DataFrame, y: NDArray[Any], students: NDArray[np.intp], max_depth: int, n_jobs: int | None
) -> ID3Classifier:
    """A small tree, with enough different students in each leaf to show its figures."""
    rows_a_student = len(X) / count_students(students)
    # In a large table, a rule about under 1% of the students is a detail.
    least = int(max(_FEWEST_IN_A_LEAF * rows_a_student, len(X) / 100))
    while True:
        tree = _fit_tree(X, y, least, max_depth, n_jobs)
        # Some students have many more rows than the average.
        fewest = pd.Series(students).groupby(tree.apply(X)).nunique().min()
        if fewest >= SMALLEST_GROUP or tree.n_leaves_ == 1:
            return tree
        least *= 2


def _fit_tree(
    X: pd.DataFrame, y: NDArray[Any], least: int, max_depth: int, n_jobs: int | None
) -> ID3Classifier:
    """Outcomes are weighted if one that 2% of students have would otherwise get no leaf."""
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
    tree: ID3Classifier, nodes: NDArray[np.intp], data: Prepared, held_out: Mask
) -> pd.DataFrame:
    """The leaves that enough held-out students reach, each with its `merit` on the other rows."""
    y, students = np.asarray(data.y), data.students
    rows = []
    for leaf in tree.rules_.itertuples():
        meets, has_outcome = nodes == leaf.node, y == leaf.prediction
        checked = meets & held_out
        enough = are_enough(students[checked]) and are_enough(students[has_outcome & held_out])
        if not leaf.conditions or not enough:
            continue
        # Among many leaves some look good by chance, so each is judged by its interval's low end.
        n_seen, _, at_least, _ = _rate(has_outcome, students, meets & ~held_out)
        if (gain := at_least - has_outcome[~held_out].mean()) < _LEAST_GAIN:
            continue
        conditions = premise(leaf.conditions)
        text = f"IF {conditions} THEN {data.target.name} is {leaf.prediction}"
        figures = (
            count_students(students[meets]),
            *_rate(has_outcome, students, checked),
            has_outcome[held_out].mean(),
        )
        rows.append((text, conditions, leaf.prediction, *figures, leaf.node, gain * n_seen))
    return pd.DataFrame(rows, columns=[*_COLUMNS, "node", "merit"])


def _rate(cases: Mask, students: NDArray[np.intp], rows: Mask) -> tuple[int, float, float, float]:
    """The students in `rows`, and the share of `cases` there with its interval.

    A student's rows tend to agree, so together they count as one piece of evidence.
    """
    n, share = count_students(students[rows]), float(cases[rows].mean())
    low, high = share_interval(round(share * n), n)
    return n, share, min(low, share), max(high, share)


def _choose(rules: pd.DataFrame, max_rules: int, target: Target) -> pd.DataFrame:
    """Each outcome's best rule, then each one's second best, and so on."""
    rules = rules.sort_values("merit", ascending=False, kind="stable")
    turns = rules.groupby("outcome").cumcount().to_numpy()
    chosen = rules.iloc[np.sort(np.argsort(turns, kind="stable")[:max_rules])]
    by_outcome = np.argsort(
        [target.classes.index(label) for label in chosen["outcome"]], kind="stable"
    )
    return chosen.iloc[by_outcome].reset_index(drop=True)
