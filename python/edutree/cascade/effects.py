"""Target statistics: what each school, teacher or word adds to the target, by a linear model."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from edutree.cascade.features import spread_rows
from edutree.cascade.folds import Fold
from edutree.cascade.standardiser import Standardiser
from edutree.encoding.terms import HASHES, NO_TERM, TermColumn, TermEncoder
from edutree.primitives.trees import EncodedTarget
from edutree.splits import fold_numbers

# A rarer word teaches little, and its weight would tell of the few students whom it describes.
_FEWEST_ROWS_A_WORD = 5
_TEXT_PENALTY = 2.0
_INNER_FOLDS = 5
# Enough for the few weights of the other features.
_ROWS_FOR_OTHER_FEATURES = 20_000


@dataclass(frozen=True, eq=False)
class Effects:
    """For each term column, its width and a table of each term's effect on each output.

    Of two classes, one tells all. A term that a table lacks has no effect.
    """

    widths: tuple[int, ...]
    tables: list[NDArray[np.float32]]

    def transform(self, terms: NDArray[np.float32]) -> NDArray[np.float32]:
        """For each row, every column's effects."""
        blocks = _blocks(terms, self.widths)
        effects = [
            _indicators(block, len(table)) @ table
            for block, table in zip(blocks, self.tables, strict=True)
        ]
        return np.concatenate(effects, axis=1, dtype=np.float32)


@dataclass(frozen=True, eq=False)
class TermRows:
    """Rows' `terms`, beside the `others` features whose part in the target is taken out first.

    A school's effect is then what it adds for students who are otherwise alike, which is also
    measured with less noise than its plain mean.
    """

    columns: Sequence[TermColumn]
    terms: NDArray[np.float32]
    others: NDArray[np.float32]
    target: EncodedTarget

    @classmethod
    def of(
        cls, encoder: TermEncoder, matrix: NDArray[np.float32], target: EncodedTarget
    ) -> Self | None:
        """From the encoder's matrix, if it has any terms."""
        if not (columns := encoder.term_columns):
            return None
        is_other = ~np.isin(encoder.sources, [column.place for column in columns])
        terms = matrix[:, len(encoder.without_terms.sources) :]
        return cls(columns, terms, matrix.compress(is_other, axis=1), target)

    def on_folds(
        self, folds: Sequence[Fold], seed: int
    ) -> tuple[NDArray[np.float32], list[NDArray[np.float32]]]:
        """Every row's effects when it is held out, and each fold's for its own training rows."""
        held_out, nested = [], []
        for fold in folds:
            train = self[fold.train]
            held_out.append(train.fit().transform(self.terms[fold.held_out]))
            nested.append(train._cross_fitted(held_out[-1].shape[1], seed))
        order = np.argsort(np.concatenate([fold.held_out for fold in folds]))
        return np.concatenate(held_out)[order], nested

    def _cross_fitted(self, width: int, seed: int) -> NDArray[np.float32]:
        """Each row's effects as the rows of other groups give them, or none if there are none."""
        effects, groups = np.zeros((len(self.terms), width), np.float32), self.target.groups
        if len(effects) > 1 and (groups is None or groups.any()):
            numbers = fold_numbers(len(effects), _INNER_FOLDS, seed, groups=groups)
            for own in numbers == np.unique(numbers)[:, None]:
                effects[own] = self.fit(~own).transform(self.terms[own])
        return effects

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(self.columns, self.terms[rows], self.others[rows], self.target[rows])

    def fit(self, rows: Any = slice(None)) -> Effects:
        """The effects among `rows`, by backfitting: each column on what the others leave."""
        widths = tuple(column.width for column in self.columns)
        left, weights = self._residuals[rows].copy(), self._weights[rows]
        designs = [
            _indicators(block, HASHES if column.is_text else max(block.max(), 0) + 1)
            for block, column in zip(_blocks(self.terms[rows], widths), self.columns, strict=True)
        ]
        tables = [np.zeros((design.shape[1], left.shape[1])) for design in designs]
        for _ in range(min(len(designs), 2)):
            for place, (design, column) in enumerate(zip(designs, self.columns, strict=True)):
                left += design @ tables[place]
                solve = _ridge_weights if column.is_text else _shrunk_means
                tables[place] = solve(design, left, weights)
                left -= design @ tables[place]
        return Effects(widths, [table.astype(np.float32) for table in tables])

    @cached_property
    def _weights(self) -> NDArray[np.float64]:
        weights = self.target.weights
        return np.ones(len(self.terms)) if weights is None else weights / weights.mean()

    @cached_property
    def _residuals(self) -> NDArray[np.float64]:
        from sklearn.linear_model import Ridge

        y = self.target.as_outputs()
        if not self.others.shape[1]:
            return np.asarray(y - np.average(y, axis=0, weights=self._weights))
        x = Standardiser.of(self.others)(self.others)
        rows = spread_rows(np.arange(len(x)), _ROWS_FOR_OTHER_FEATURES)
        # A row's worth of penalty for each feature keeps a wide table from being fitted exactly.
        ridge = Ridge(x.shape[1]).fit(x[rows].astype(np.float64), y[rows], self._weights[rows])
        return np.asarray(y - ridge.predict(x).reshape(y.shape))


def _blocks(terms: NDArray[np.float32], widths: Sequence[int]) -> list[NDArray[np.intp]]:
    known = np.nan_to_num(terms, nan=NO_TERM).astype(np.intp)
    return np.hsplit(known, np.cumsum(widths)[:-1])


def _indicators(block: NDArray[np.intp], n_terms: int) -> Any:
    """A sparse row of unit length for each row's terms, so that long texts count no more."""
    present = (block >= 0) & (block < n_terms)
    counts = present.sum(axis=1)
    values = np.repeat(1 / np.sqrt(np.maximum(counts, 1)), counts)
    starts = np.concatenate([[0], counts.cumsum()])
    return sparse.csr_array((values, block[present], starts), shape=(len(block), n_terms))


def _shrunk_means(
    design: Any, residuals: NDArray[np.float64], weights: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Each category's mean, shrunk as a random effect is: by how much of its spread is noise."""
    sizes, sums = (design.T @ weights)[:, None], design.T @ (weights[:, None] * residuals)
    means, n_seen = sums / np.maximum(sizes, 1e-12), np.count_nonzero(sizes)
    between = (means * sums).sum(axis=0)
    total = (design.sum(axis=1) * weights) @ residuals**2
    noise = (total - between).clip(1e-12) / max(design.nnz - n_seen, 1)
    spread = ((between - n_seen * noise) / max(sizes.sum(), 1)).clip(1e-3 * noise)
    return np.asarray(sums / (sizes + noise / spread))


def _ridge_weights(
    design: Any, residuals: NDArray[np.float64], weights: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Ridge regression on the words, of which rare ones are penalised less, as under TF-IDF."""
    from sklearn.linear_model import Ridge

    table = np.zeros((design.shape[1], residuals.shape[1]))
    n_rows = np.bincount(design.indices, minlength=design.shape[1])
    if len(words := np.flatnonzero(n_rows >= _FEWEST_ROWS_A_WORD)):
        idf = 1 + np.log(design.shape[0] / n_rows[words])
        idf /= np.average(idf, weights=n_rows[words])
        ridge = Ridge(_TEXT_PENALTY, solver="lsqr", tol=1e-3)
        ridge.fit(design[:, words] * idf, residuals, weights)
        table[words] = (np.atleast_2d(ridge.coef_) * idf).T
    return table
