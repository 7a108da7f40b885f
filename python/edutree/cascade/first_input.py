"""The columns that every layer reads: the encoded ones, the scanned ones and target statistics."""

import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from edutree.cascade.effects import TermRows
from edutree.cascade.features import TrainingFeatures, spread_rows
from edutree.cascade.folds import Fold, Splitter
from edutree.cascade.inputs import LayerInput, Nest
from edutree.cascade.members.forests import trees_a_fold
from edutree.cascade.recipe import Recipe
from edutree.cascade.scheduler import Scheduler
from edutree.cascade.stack import Stack
from edutree.scanning.scan import Scan, ScanSettings

# Of the time that is left under a limit: for the scan, and again for the folds' own scans.
_SCAN_SHARE = 0.15
_ROWS_FOR_MEDIANS = 5000


def first_input(
    recipe: Recipe,
    scanning: ScanSettings,
    terms: TermRows | None,
    splitter: Splitter,
    scheduler: Scheduler,
) -> tuple[Stack, LayerInput]:
    """A stack with no layer yet, and the input of its first one."""
    matrix, threads = splitter.matrix, scheduler.threads
    medians = np.quantile(spread_rows(matrix, _ROWS_FOR_MEDIANS), 0.5, axis=0, method="lower")
    medians = np.where(np.isnan(matrix).any(axis=0), np.nan, medians).astype(np.float32)

    def scanned(
        rows: Splitter, settings: ScanSettings, share: float
    ) -> tuple[Scan, NDArray[np.float32]]:
        scheduler.step("scanning")
        now = time.monotonic()
        deadline = now + share * (scheduler.deadline - now)
        return Scan.fit(rows.matrix, rows.target, settings, rows.seed, threads, deadline=deadline)

    def nested_scans(folds: Sequence[Fold]) -> list[NDArray[np.float32]]:
        smaller = replace(
            scanning, n_estimators=trees_a_fold(scanning.n_estimators, recipe.n_folds)
        )
        share = _SCAN_SHARE / recipe.n_folds
        # A lone training row has no other to be predicted from.
        return [
            scanned(splitter.inside(fold), smaller, share)[1]
            if len(fold.train) > 1
            else np.zeros_like(vectors[:1])
            for fold in folds
        ]

    def nest(folds: Sequence[Fold]) -> list[NDArray[np.float32]]:
        return list(map(np.hstack, zip(*(each(folds) for each in nests), strict=True)))

    scan, effects = None, None
    nests: list[Nest] = []
    if scanning.windows:
        scan, vectors = scanned(splitter, scanning, _SCAN_SHARE)
        matrix = np.concatenate([matrix, vectors], axis=1)
        nests.append(nested_scans)
    if terms is not None:
        held_out, nested = terms.on_folds(splitter.folds(recipe.n_folds), splitter.seed)
        effects, matrix = terms.fit(), np.concatenate([matrix, held_out], axis=1)
        nests.append(lambda folds: [nested[fold.number] for fold in folds])
    features = TrainingFeatures.of(matrix, threads)
    stack = Stack(medians, scan, features.binning, [], recipe.combination.passes_log_odds, effects)
    return stack, LayerInput(features, nest if nests else None)
