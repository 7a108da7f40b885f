"""The one loop that grows every cascade."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from edutree.cascade.blend import Blend
from edutree.cascade.features import TrainingFeatures, by_row, spread_rows
from edutree.cascade.folds import Folds
from edutree.cascade.members.forests import Forest
from edutree.cascade.recipe import Recipe
from edutree.cascade.scores import hits, loss, score
from edutree.cascade.stack import Layer, Stack, mixed, passed_on
from edutree.cascade.workshop import Trained, Workshop
from edutree.primitives.bins import Bins
from edutree.primitives.trees import EncodedTarget
from edutree.scanning.scan import Scan
from edutree.splits import fold_numbers

# A blended layer's inputs have seen the labels that judge it, so its share is fixed, not fitted.
_LATER_SHARE = 0.4
# Blended layers past the second must prove themselves on rows that no layer has seen.
_UNGUARDED_LAYERS = 2
_ROWS_TO_SPARE = 20_000
_GUARD_FOLDS = 10
# Of the time that is left, under a limit.
_SCAN_SHARE = 0.25


class Result(NamedTuple):
    """`outputs` are the out-of-fold answers for `rows`; `history` has a record for each member."""

    stack: Stack
    history: list[dict[str, Any]]
    importances: NDArray[np.float64]
    rows: NDArray[np.intp]
    outputs: NDArray[np.float64]


@dataclass(frozen=True)
class Grower:
    recipe: Recipe
    seed: int
    threads: int
    deadline: float
    step: Callable[[str], None]

    def grow(
        self, matrix: NDArray[np.float32], discrete: NDArray[np.bool_], outcome: EncodedTarget
    ) -> Result:
        rows, guard = self._set_aside(outcome)
        matrix = by_row(matrix, self.threads)
        guard_matrix, guard_outcome = matrix[guard], outcome[guard]
        if len(rows) < len(matrix):
            matrix, outcome = matrix[rows], outcome[rows]
        recipe = self.recipe
        folds = Folds.of(
            matrix, discrete, outcome, recipe.folds, recipe.sampler, self.seed, self.threads
        )
        workshop = Workshop(outcome, folds, self.threads, self.deadline, self.step)
        stack, base = self._base(matrix, outcome)
        history: list[dict[str, Any]] = []
        features, bins = base, None
        answer = best = importances = None
        kept, guard_loss, earlier_loss = 0, math.inf, math.inf
        most = recipe.max_layers if len(guard) or not recipe.blended else _UNGUARDED_LAYERS
        last = min(most, recipe.max_layers)
        for depth in range(1, last + 1):
            members = recipe.first if depth == 1 else recipe.later
            trained = workshop.train(members, features, self.seed + 100_003 * depth)
            if depth > 1 and len(trained) < len(members):
                break
            layer, outputs, weights = self._layer(trained, bins, outcome)
            stack.layers.append(layer)
            answer = mixed(answer, layer.blend(outputs), layer.share)
            history += _records(depth, trained, weights, answer, outcome)
            if importances is None:
                importances = self._importances(trained, weights, matrix, workshop)
            if len(guard):
                earlier_loss = guard_loss
                guard_loss = loss(stack.predict(guard_matrix, self.threads), guard_outcome)
            if best is None:
                gained = True
            elif recipe.blended and depth > _UNGUARDED_LAYERS:
                gained = guard_loss < earlier_loss
            else:
                gained = self._leads(answer, best, outcome)
            if gained:
                kept, best = depth, answer
            if depth - kept >= recipe.patience or time.monotonic() >= self.deadline:
                break
            if depth < last:
                added = TrainingFeatures.of(passed_on(outputs, stack.log_odds), self.threads)
                features, bins = base.extended(added), added.binning
        assert best is not None and importances is not None
        for record in history:
            record["kept"] = record["layer"] <= kept and record["weight"] != 0
        return Result(replace(stack, layers=stack.layers[:kept]), history, importances, rows, best)

    def _set_aside(self, outcome: EncodedTarget) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The rows to learn from, and the guard rows. Those without weight are in neither."""
        count = len(outcome.values)
        rows = np.arange(count) if outcome.weights is None else np.flatnonzero(outcome.weights)
        deep = self.recipe.blended and self.recipe.max_layers > _UNGUARDED_LAYERS
        if not deep or len(rows) < _ROWS_TO_SPARE:
            return rows, rows[:0]
        used = outcome[rows]
        classes = used.values if used.n_classes else None
        folds = fold_numbers(
            len(rows), _GUARD_FOLDS, self.seed, classes=classes, groups=used.groups
        )
        return rows[folds > 0], rows[folds == 0]

    def _base(
        self, matrix: NDArray[np.float32], outcome: EncodedTarget
    ) -> tuple[Stack, TrainingFeatures]:
        """A stack with no layer yet, and the columns that every layer reads."""
        medians = np.quantile(spread_rows(matrix, 5000), 0.5, axis=0, method="lower")
        usual = np.where(np.isnan(matrix).any(axis=0), np.nan, medians).astype(np.float32)
        scan = None
        if self.recipe.windows:
            self.step("scanning")
            plans, now = list(self.recipe.windows), time.monotonic()
            # With the folds' own seed and count, the scan's blocks are the folds.
            scan, vectors = Scan.fit(
                matrix,
                outcome,
                plans,
                self.seed,
                self.threads,
                n_blocks=self.recipe.folds,
                deadline=now + _SCAN_SHARE * (self.deadline - now),
            )
            matrix = np.concatenate([matrix, vectors], axis=1)
        base = TrainingFeatures.of(matrix, self.threads)
        return Stack(usual, scan, base.binning, [], log_odds=self.recipe.blended), base

    def _layer(
        self, trained: list[Trained], bins: Bins | None, outcome: EncodedTarget
    ) -> tuple[Layer, list[NDArray[np.float64]], NDArray[np.float64]]:
        """The layer without its members of no weight, the others' outputs, and all weights."""
        blended = self.recipe.blended
        outputs = [member.outputs for member in trained]
        blend = Blend.fit(outputs, outcome) if blended else Blend.equal(len(trained))
        used = np.flatnonzero(blend.weights)
        layer = Layer(
            bins,
            [trained[place].predictor for place in used],
            replace(blend, weights=blend.weights[used]),
            _LATER_SHARE if blended and bins is not None else 1.0,
        )
        return layer, [outputs[place] for place in used], blend.weights

    def _leads(
        self, new: NDArray[np.float64], old: NDArray[np.float64], outcome: EncodedTarget
    ) -> bool:
        if self.recipe.blended:
            # This judge favours the new layer, so only a loss is believed: one that is larger
            # than the edge that the first layer has from its weights being fitted on these rows.
            return loss(new, outcome) <= (1.003 + 10 / len(new)) * loss(old, outcome)
        noise = np.std(hits(new, outcome) - hits(old, outcome)) / math.sqrt(len(new))
        return bool(score(new, outcome) - score(old, outcome) > self.recipe.margin * noise)

    def _importances(
        self,
        trained: list[Trained],
        weights: NDArray[np.float64],
        matrix: NDArray[np.float32],
        workshop: Workshop,
    ) -> NDArray[np.float64]:
        """The first layer's importances, mixed by weight; where it has none, a forest's."""
        shares = [
            weight * member.importances / member.importances.sum()
            for member, weight in zip(trained, weights, strict=True)
            if weight and member.importances is not None and member.importances.any()
        ]
        # Scanned columns would take the credit from the user's own.
        if shares and not self.recipe.windows:
            return np.asarray(np.sum(shares, axis=0))
        raw = TrainingFeatures.of(matrix, self.threads)
        plain = replace(workshop, folds=Folds([], resampled=False), deadline=math.inf)
        (forest,) = plain.train([Forest(False, 40, most_rows=20_000)], raw, self.seed)
        return np.asarray(forest.importances)


def _records(
    depth: int,
    trained: list[Trained],
    weights: NDArray[np.float64],
    answer: NDArray[np.float64],
    outcome: EncodedTarget,
) -> list[dict[str, Any]]:
    """One for each member, and one for the cascade up to this layer."""
    rows = [(m.name, m.outputs, w, m.seconds) for m, w in zip(trained, weights, strict=True)]
    rows.append(("all", answer, 1.0, sum(member.seconds for member in trained)))
    return [
        {
            "layer": depth,
            "member": name,
            "loss": loss(outputs, outcome),
            "score": score(outputs, outcome),
            "weight": float(weight),
            "seconds": seconds,
        }
        for name, outputs, weight, seconds in rows
    ]
