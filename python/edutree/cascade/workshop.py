"""Running a layer's units of work: on threads, on a cluster, or against the clock."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from joblib import Parallel, delayed
from joblib.parallel import get_active_backend
from numpy.typing import NDArray

from edutree.cascade.features import TrainingFeatures
from edutree.cascade.folds import Fold, Folds
from edutree.cascade.libraries import single_threaded_libraries
from edutree.cascade.members.base import Fitted, Member, Stop, Unit
from edutree.cascade.members.forests import Forest
from edutree.cascade.predictors import Predictor
from edutree.cascade.scores import loss
from edutree.cascade.standardiser import Standardiser
from edutree.primitives.trees import EncodedTarget

Fit: TypeAlias = Callable[[Unit], Fitted]


class Trained(NamedTuple):
    """A member over all folds. No row's `outputs` come from a model that learnt from it."""

    name: str
    predictor: Predictor
    outputs: NDArray[np.float64]
    importances: NDArray[np.float64] | None
    seconds: float
    hope: float
    resumes: list[Fit | None]


@dataclass
class Workshop:
    outcome: EncodedTarget
    folds: Folds
    threads: int
    deadline: float
    step: Callable[[str], None]
    quickest: float | None = None
    """The least time that a member has taken, once there is one."""

    def train(
        self, members: Sequence[Member], features: TrainingFeatures, seed: int
    ) -> list[Trained]:
        """Fit the members: all of them, or as many as the time allows, cheapest first."""
        standardiser = Standardiser.of(features.values)
        ramped = standardiser.with_ramps(features.values, features.binning.edges)
        whole = (features, self.outcome)
        unit = Unit(*whole, *whole, standardiser, ramped, seed, self.threads, Stop(), math.inf)
        numbered = list(enumerate(members))
        try:
            if math.isinf(self.deadline):
                done = self._run_with_trials(numbered, unit)
            else:
                done = self._run_in_time(numbered, unit)
        finally:
            unit.stop.requested = True
        return [done[number] for number in sorted(done)]

    def _run_with_trials(self, members: list[tuple[int, Member]], unit: Unit) -> dict[int, Trained]:
        """A member with far to go is taken all the way only if it may end up as the best."""
        done = self._run(members, replace(unit, on_trial=True), math.inf)
        if all(member.hope == 1 for member in done.values()):
            return done
        losses = {number: loss(member.outputs, self.outcome) for number, member in done.items()}
        hopeful = [
            (number, member)
            for number, member in members
            if done[number].hope * losses[number] < min(losses.values())
        ]
        for number, member in self._run(hopeful, unit, math.inf, done).items():
            done[number] = member._replace(seconds=member.seconds + done[number].seconds)
        return {number: member._replace(resumes=[]) for number, member in done.items()}

    def _run_in_time(self, members: list[tuple[int, Member]], unit: Unit) -> dict[int, Trained]:
        done: dict[int, Trained] = {}
        for member in sorted(members, key=lambda member: member[1].cost):
            started = time.monotonic()
            left = self.deadline - started
            if self.quickest is not None and left < 1.5 * self.quickest:
                break
            # No member may take all that is left, unless it is the last.
            done |= self._run(
                [member], unit, left * (0.7 if len(done) + 1 == len(members) else 0.5)
            )
            self.quickest = min(self.quickest or math.inf, time.monotonic() - started)
        return done

    def _run(
        self,
        members: list[tuple[int, Member]],
        unit: Unit,
        seconds: float,
        tried: Mapping[int, Trained] | None = None,
    ) -> dict[int, Trained]:
        backend, _ = get_active_backend(prefer="threads")
        local = getattr(backend, "supports_sharedmem", False)
        results: dict[int, list[tuple[Fitted, float]]] = {number: [] for number, _ in members}
        queue = []
        # The dearest go first, so that no thread is left alone with one at the end.
        for number, member in sorted(members, key=lambda member: -member[1].cost):
            folds = self._folds_of(member)
            resumes = tried[number].resumes if tried else [None] * len(folds)
            for place, fold in enumerate(folds):
                own = replace(unit, seed=(unit.seed + 1009 * number + place) % 2**31)
                fit = resumes[place] or member.fit
                if local and isinstance(member, Forest):
                    # It brings its own threads, and hears Ctrl-C only on the calling one.
                    results[number].append(_fit(fit, own, fold, seconds / len(folds), local))
                    self.step(member.name)
                else:
                    share = seconds / math.ceil(len(folds) / self.threads)
                    job = delayed(_fit)(fit, replace(own, threads=1), fold, share, local)
                    queue.append((number, member, job))
        pool = Parallel(
            self.threads if local else -1, prefer="threads", return_as="generator", batch_size=1
        )
        finished = pool(job for *_, job in queue) if queue else []
        for (number, member, _), result in zip(queue, finished, strict=True):
            results[number].append(result)
            self.step(member.name)
        return {number: self._join(member, results[number]) for number, member in members}

    def _folds_of(self, member: Member) -> Sequence[Fold | None]:
        out_of_bag = isinstance(member, Forest) and not self.folds.resampled
        return [None] if out_of_bag else self.folds.folds

    def _join(self, member: Member, results: list[tuple[Fitted, float]]) -> Trained:
        parts = [fitted for fitted, _ in results]
        outputs = np.empty((len(self.outcome.values), self.outcome.n_outputs))
        for fold, part in zip(self._folds_of(member), parts, strict=True):
            outputs[slice(None) if fold is None else fold.held_out] = part.outputs
        predictors: list[Any] = [part.predictor for part in parts]
        predictor = predictors[0] if len(parts) == 1 else predictors[0].mean_of(predictors)
        known = [part.importances for part in parts if part.importances is not None]
        importances = np.sum(known, axis=0) if known else None
        seconds, hope = sum(s for _, s in results), sum(part.hope for part in parts) / len(parts)
        resumes = [part.resume for part in parts]
        return Trained(member.name, predictor, outputs, importances, seconds, hope, resumes)


def _fit(
    fit: Fit, unit: Unit, fold: Fold | None, seconds: float, local: bool
) -> tuple[Fitted, float]:
    started = time.monotonic()
    unit = replace(unit, deadline=started + seconds)
    if fold is not None:
        train, outcome = fold.training_rows(unit.train, unit.outcome)
        held = unit.train[fold.held_out], unit.outcome[fold.held_out]
        unit = replace(unit, train=train, outcome=outcome, held_out=held[0], held_outcome=held[1])
    # The caller's limits do not reach another process, nor all of them another thread.
    with single_threaded_libraries():
        fitted = fit(unit)
    if fitted.outputs is None:
        fitted = fitted._replace(outputs=fitted.predictor.predict(unit.held_out, unit.threads))
    # A booster under way cannot be sent from a cluster, which starts it again instead.
    return fitted if local else fitted._replace(resume=None), time.monotonic() - started
