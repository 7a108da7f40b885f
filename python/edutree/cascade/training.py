"""Fitting one layer's members on the folds."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from edutree.cascade.folds import Fold, Splitter
from edutree.cascade.inputs import LayerInput
from edutree.cascade.members.base import FoldTask, Member, Rows
from edutree.cascade.members.boosters import Booster
from edutree.cascade.members.forests import Forest
from edutree.cascade.predictors import Predictor
from edutree.cascade.scheduler import Batch, Scheduler, Timed
from edutree.cascade.standardiser import Standardiser
from edutree.primitives.trees import EncodedTarget

# The fewest, since every member of a layer is fitted this many times more for the next one.
_INNER_FOLDS = 2


class OutOfTime(Exception):
    """The time limit left no room for a further layer."""


class TrainedMember(NamedTuple):
    """A member over its folds. `outputs` are out of fold, and NaN for a fold that it lacks."""

    name: str
    outputs: NDArray[np.float64]
    importances: NDArray[np.float64] | None
    seconds: float


class LayerTrainer:
    """Members are known by their places in the layer. `active` holds those still in the running."""

    def __init__(
        self,
        members: Sequence[Member],
        inputs: LayerInput,
        splitter: Splitter,
        folds: list[Fold],
        scheduler: Scheduler,
        seed: int,
    ) -> None:
        self.members, self.inputs, self.folds = members, inputs, folds
        self.active = list(range(len(members)))
        self._splitter, self._scheduler, self._seed = splitter, scheduler, seed
        # For each member, by the number of the fold; under None, a fit on all rows.
        self._results: list[dict[int | None, Timed]] = [{} for _ in members]
        features = inputs.features
        plain = Standardiser.of(features.values)
        piecewise = plain.with_piecewise_features(features.values, features.binning.edges)
        self._whole = FoldTask(
            Rows(features, splitter.target), (), plain, piecewise, scheduler.stop
        )

    @property
    def is_first(self) -> bool:
        return self.inputs.base is None

    def fit(self, folds: Sequence[Fold], boosted_folds: Sequence[Fold] = ()) -> None:
        """Fit the active members on those of `folds` that they lack, as far as time allows.

        A booster takes `boosted_folds` instead, if there are any.
        """
        wanted: dict[int, dict[int | None, Any]] = {}
        for place in self.active:
            if self._out_of_bag(place) and self.inputs.nest is None:
                tasks: dict[int | None, Any] = {
                    None: partial(replace, self._whole, seed=self._seed_of(place))
                }
            else:
                own = boosted_folds if isinstance(self.members[place], Booster) else ()
                own = own or folds
                tasks = {
                    fold.number: partial(_outer_task, self._start(place, fold), fold, columns)
                    for fold, columns in zip(own, self.inputs.nested(own), strict=True)
                }
            if missing := {key: tasks[key] for key in tasks if key not in self._results[place]}:
                wanted[place] = missing
        batches = [Batch(self.members[p], list(tasks.values())) for p, tasks in wanted.items()]
        for (place, tasks), done in zip(wanted.items(), self._scheduler.run(batches), strict=True):
            if done is not None:
                self._results[place].update(zip(tasks, done, strict=True))
            elif self.is_first:
                self.active.remove(place)
            else:
                raise OutOfTime

    def give_up(self, place: int, after: Fold) -> None:
        """Take a member out of the running, as if it had been fitted on no fold but `after`."""
        self.active.remove(place)
        results = self._results[place]
        self._results[place] = {key: results[key] for key in results if key in (None, after.number)}

    def outputs(self, place: int) -> NDArray[np.float64]:
        target = self._splitter.target
        outputs = np.full((len(target.values), target.n_outputs), np.nan)
        for number, result in self._results[place].items():
            rows = slice(None) if number is None else self.folds[number].held_out
            outputs[rows] = result.fitted.outputs
        return outputs

    def trained(self) -> dict[int, TrainedMember]:
        """Every member that has been fitted at all."""
        return {place: self._joined(place) for place, done in enumerate(self._results) if done}

    def predictor(self, place: int, share: float) -> Predictor:
        """The member for new rows, with a `share` of its models."""
        parts = [result.fitted.predictor for result in self._results[place].values()]
        return self.members[place].predictor(parts, share, self._start(place, self.folds[0]))

    def nested_outputs(
        self, places: Sequence[int], folds: Sequence[Fold]
    ) -> list[list[NDArray[np.float64]]]:
        """For each fold and member, out-of-fold outputs from within the fold's training rows."""
        nested = self.inputs.nested(folds)
        plans = [
            [
                (fold, columns, inner)
                for fold, columns in zip(folds, nested, strict=True)
                for inner in self._inner_folds(place, fold)
            ]
            for place in places
        ]
        batches = [
            Batch(self.members[place], [self._inner_task(place, *step) for step in plan])
            for place, plan in zip(places, plans, strict=True)
        ]
        width = self._splitter.target.n_outputs
        outputs = {fold: [np.zeros((len(fold.train), width)) for _ in places] for fold in folds}
        for member, results in enumerate(self._scheduler.run(batches)):
            if results is None:
                raise OutOfTime
            for (fold, _, inner), result in zip(plans[member], results, strict=True):
                rows = slice(None) if inner is None else inner.held_out
                outputs[fold][member][rows] = result.fitted.outputs
        return list(outputs.values())

    def _out_of_bag(self, place: int) -> bool:
        """A sampler's rows are near copies of real ones, which would then be in every bag."""
        return isinstance(self.members[place], Forest) and self._splitter.sampler is None

    def _inner_folds(self, place: int, fold: Fold) -> Sequence[Fold | None]:
        if len(fold.train) < _INNER_FOLDS:
            return []
        return (
            [None] if self._out_of_bag(place) else self._splitter.inside(fold).folds(_INNER_FOLDS)
        )

    def _inner_task(
        self, place: int, fold: Fold, nested: NDArray[np.float32] | None, inner: Fold | None
    ) -> "partial[FoldTask]":
        target = self._splitter.inside(fold).target
        return partial(_inner_task, self._start(place, fold), fold, nested, target, inner)

    def _start(self, place: int, fold: Fold) -> FoldTask:
        return replace(self._whole, n_folds=len(self.folds), seed=self._seed_of(place, fold.number))

    def _seed_of(self, place: int, fold: int = 0) -> int:
        return (self._seed + 1009 * place + fold) % 2**31

    def _joined(self, place: int) -> TrainedMember:
        parts = [result.fitted for result in self._results[place].values()]
        known = [part.importances for part in parts if part.importances is not None]
        return TrainedMember(
            self.members[place].name,
            self.outputs(place),
            np.sum(known, axis=0) if known else None,
            sum(result.seconds for result in self._results[place].values()),
        )


def _outer_task(whole: FoldTask, fold: Fold, nested: NDArray[np.float32] | None) -> FoldTask:
    return _on_fold(whole, fold, _training_rows(whole.train, fold, nested))


def _inner_task(
    whole: FoldTask,
    fold: Fold,
    nested: NDArray[np.float32] | None,
    target: EncodedTarget,
    inner: Fold | None,
) -> FoldTask:
    rows = Rows(_training_rows(whole.train, fold, nested).features, target)
    task = replace(whole, train=rows)
    return task if inner is None else _on_fold(task, inner, rows[inner.train])


def _training_rows(rows: Rows, fold: Fold, nested: NDArray[np.float32] | None) -> Rows:
    train = rows[fold.train]
    return train if nested is None else Rows(train.features.with_last_columns(nested), train.target)


def _on_fold(whole: FoldTask, fold: Fold, train: Rows) -> FoldTask:
    if fold.resampled is not None:
        train = Rows(*fold.resampled.apply(train.features, train.target))
    halves = np.split(fold.held_out, [fold.first_half])
    held_out = tuple(whole.train[half] for half in halves if len(half))
    return replace(whole, train=train, held_out=held_out)
