"""Dropping the columns that association rules predict from the others."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags

from edutree.encoding import as_frame
from edutree.errors import InputError
from edutree.estimator import TableEstimator
from edutree.mining.associations import NONE, column_rules
from edutree.mining.coding import Coding
from edutree.mining.conditions import premise
from edutree.mining.itemsets import check_support, least_count
from edutree.notebook import Summary
from edutree.primitives import information_gain
from edutree.runtime import check_number, check_whole, thread_count
from edutree.wording import as_list, find_column

_SOURCES = ["column_1", "column_2"]


class AssociationReducer(SelectorMixin, TableEstimator):
    """Drop each column that strong rules predict from one or two columns that stay.

    Of two columns that predict each other, the one that tells less about `y` goes, or without `y`
    the later one. The columns that stay are passed on unchanged.

    Parameters
    ----------
    min_support, min_confidence
        What makes a rule strong. An int support is a number of rows, and a float a share.
    min_coverage
        The share of a column's rows that the rules must get right: of all rows, and also of those
        without its commonest value. With 0, as published, one strong rule is enough.
    target
        The outcome's name or position, if it is a column of `X`. It is never dropped and never
        replaces another. A column with the name or the values of `y` is treated alike.
    max_sources
        1 or 2 columns in a rule's IF part. None is 2, unless the table is too wide for that. In
        one of hundreds of columns, a rule also needs 4% of the rows.
    max_bins
        Numbers are compared in this many ranges.
    categorical
        Numeric columns that are compared value by value: names, positions, a mask or "all".

    Attributes
    ----------
    dropped_
        For each dropped column, the columns that replace it.
    rules_
        A frame of the rules that do: `column`, `rule`, `count` and `confidence`.
    coverage_
        For each dropped column, the share of rows that those rules get right.
    """

    def __init__(
        self,
        min_support: float = 4,
        min_confidence: float = 0.8,
        *,
        min_coverage: float = 0.8,
        target: str | int | None = None,
        max_sources: int | None = None,
        max_bins: int = 8,
        categorical: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.min_support = min_support
        self.min_confidence = min_confidence
        self.min_coverage = min_coverage
        self.target = target
        self.max_sources = max_sources
        self.max_bins = max_bins
        self.categorical = categorical
        self.n_jobs = n_jobs

    @classmethod
    def published(cls, **parameters: Any) -> Self:
        """As in the paper, one strong rule on plain values drops a column. Keywords override."""
        settings: dict[str, Any] = {"min_coverage": 0, "categorical": "all"}
        return cls(**settings | parameters)

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the rules, and the columns that they make redundant."""
        self._check_parameters()
        coding, codes = Coding.learn(X, self.max_bins, thread_count(self.n_jobs), self.categorical)
        names, n_rows = coding.schema.names, codes.shape[1]
        targets, worth = self._weigh_columns(X, y, names, codes)
        min_count = least_count(self.min_support, n_rows)
        rules = column_rules(codes, min_count, self.min_confidence, self.max_sources, self.n_jobs)
        rules = rules[~rules[["column", *_SOURCES]].isin(targets).any(axis=1)]
        chosen = _choose(self._candidates(rules, codes), worth)

        used = rules.merge(chosen[["column", *_SOURCES]])
        used = used.sort_values(
            ["column", "count", "code_1", "code_2"], ascending=[True, False, True, True]
        )
        self._note_columns(coding.schema)
        self.schema_ = coding.schema
        self.support_ = ~np.isin(np.arange(len(names)), chosen["column"])
        self.dropped_, self.coverage_ = {}, {}
        for column, *sources, right in chosen[["column", *_SOURCES, "right"]].to_numpy().tolist():
            self.dropped_[names[column]] = [names[source] for source in sources if source != NONE]
            self.coverage_[names[column]] = right / n_rows
        self.rules_ = pd.DataFrame(
            {
                "column": [names[column] for column in used["column"]],
                "rule": [_rule_text(rule, coding) for rule in used.itertuples()],
                "count": used["count"].to_numpy(),
                "confidence": used["confidence"].to_numpy(),
            }
        )
        return self

    def transform(self, X: Any) -> Any:
        """The columns that stay: a pandas frame for a frame, and else an array."""
        self._check_fitted()
        table = self.schema_.select(X)
        if isinstance(table, np.ndarray):
            return table.compress(self.support_, axis=1)
        kept = table.loc[:, self.support_]
        return kept if hasattr(X, "columns") else kept.to_numpy()

    def _summary(self) -> Summary:
        sources = [", ".join(names) for names in self.dropped_.values()]
        dropped = pd.DataFrame({"replaced by": sources, "coverage": pd.Series(self.coverage_)})
        return super()._summary() | {"Columns kept": int(self.support_.sum()), "Dropped": dropped}

    def _get_support_mask(self) -> NDArray[np.bool_]:
        self._check_fitted()
        return self.support_

    def _check_parameters(self) -> None:
        check_support(self.min_support)
        # Above a half, no two rules with one IF part can disagree.
        check_number("min_confidence", self.min_confidence, 0.51, 1)
        check_number("min_coverage", self.min_coverage, 0, 1)
        check_whole("max_bins", self.max_bins, 2, 10_000)
        if self.max_sources is not None:
            check_whole("max_sources", self.max_sources, 1, 2)

    def _weigh_columns(
        self, X: Any, y: Any, names: list[str], codes: NDArray[np.uint16]
    ) -> tuple[list[int], NDArray[np.float64]]:
        """The positions of the target, and how much each column tells about it."""
        targets = [_position(column, names) for column in as_list(self.target)]
        if y is None:
            labels = codes[targets[0]] if targets else np.zeros(codes.shape[1], dtype=np.uint16)
            return targets, information_gain(codes.T, labels, n_jobs=self.n_jobs)
        outcome = np.asarray(y).reshape(-1)
        if len(outcome) != codes.shape[1]:
            raise InputError(
                f"y has {len(outcome)} values for {codes.shape[1]} rows; give one a row."
            )
        labels = Coding.learn(outcome[:, None], 32, 1)[1][0]
        gains = information_gain(codes.T, labels, n_jobs=self.n_jobs)
        frame = as_frame(X)
        # The first rows rule out most columns, which spares comparing them in full.
        first = frame.iloc[:16]
        for position, (name, (_, cells)) in enumerate(zip(names, first.items(), strict=True)):
            is_copy = _is_copy(cells, outcome[:16]) and _is_copy(frame.iloc[:, position], outcome)
            if is_copy or name == getattr(y, "name", None):
                targets.append(position)
        return targets, gains

    def _candidates(self, rules: pd.DataFrame, codes: NDArray[np.uint16]) -> pd.DataFrame:
        """The sources whose rules cover enough of a column, with the rows they get `right`."""
        tallies = [np.bincount(column) for column in codes]
        commonest = np.array([tally.argmax() for tally in tallies])
        unusual_rows = codes.shape[1] - np.array([tally.max() for tally in tallies])
        is_unusual = rules["code"].to_numpy() != commonest[rules["column"]]
        counts = rules.assign(right=rules["count"], unusual=rules["count"] * is_unusual)
        totals = counts.groupby(["column", *_SOURCES], as_index=False)[["right", "unusual"]].sum()
        needed = unusual_rows[totals["column"]]
        covers_unusual = (needed == 0) | (totals["unusual"] / needed.clip(1) >= self.min_coverage)
        return totals[(totals["right"] / codes.shape[1] >= self.min_coverage) & covers_unusual]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _position(target: Any, names: list[str]) -> int:
    if isinstance(target, int | np.integer) and 0 <= target < len(names):
        return int(target)
    return names.index(find_column(target, names, "target"))


def _is_copy(cells: pd.Series, outcome: NDArray[Any]) -> bool:
    values = np.asarray(cells)
    # Numbers of different types are never equal to pandas, so the slow test can be spared.
    if values.dtype.kind in "biuf" and values.dtype != outcome.dtype:
        return False
    return bool(pd.Series(outcome).equals(pd.Series(values)))


def _choose(candidates: pd.DataFrame, worth: NDArray[np.float64]) -> pd.DataFrame:
    """One candidate for each column that goes, such that all of their sources stay."""
    # The least telling column goes first, replaced by as few and as telling sources as will do.
    rank = np.argsort(np.lexsort((-np.arange(len(worth)), worth.round(12))))
    keys = (
        -rank[candidates["column_1"]],
        -candidates["right"],
        candidates["column_2"] != NONE,
        rank[candidates["column"]],
    )
    candidates = candidates.iloc[np.lexsort(keys)]
    dropped: dict[int, int] = {}
    needed: set[int] = set()
    for row, (column, *sources) in enumerate(candidates[["column", *_SOURCES]].to_numpy().tolist()):
        if column not in dropped and column not in needed and dropped.keys().isdisjoint(sources):
            dropped[column] = row
            needed.update(sources)
    return candidates.iloc[list(dropped.values())].sort_values("column")


def _rule_text(rule: Any, coding: Coding) -> str:
    sources = (rule.column_1, rule.code_1), (rule.column_2, rule.code_2)
    conditions = [coding.condition(column, [code]) for column, code in sources if column != NONE]
    return f"IF {premise(conditions)} THEN {coding.condition(rule.column, [rule.code])}"
