"""The one loop that grows every cascade."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from edutree.cascade.features import TrainingFeatures
from edutree.cascade.folds import Fold, Splitter, cross_fitted
from edutree.cascade.inputs import LayerInput
from edutree.cascade.members.base import Rows
from edutree.cascade.recipe import Outputs, Recipe
from edutree.cascade.scheduler import Scheduler
from edutree.cascade.scores import is_above_zero, loss, row_losses, score
from edutree.cascade.stack import Layer, mixed, passed_on
from edutree.cascade.training import LayerTrainer, OutOfTime, TrainedMember
from edutree.primitives.bins import Bins
from edutree.primitives.trees import EncodedTarget

# With fewer rows, one fold says too little to give up a member on.
_ROWS_FOR_A_TRIAL = 500
# A member without weight on the first fold is given up if this share would clearly do harm.
_TRIAL_SHARE = 0.2


class Stage(NamedTuple):
    """A layer, its members by their places, and the out-of-fold answer of the cascade so far."""

    layer: Layer
    members: dict[int, TrainedMember]
    answer: Outputs


@dataclass(frozen=True)
class Grower:
    """`judged` is the target by which members get their weights, and layers are accepted."""

    recipe: Recipe
    splitter: Splitter
    judged: EncodedTarget
    scheduler: Scheduler
    history: list[dict[str, Any]] = field(default_factory=list)

    def grow(self, base: LayerInput, min_layers: int, max_layers: int) -> list[Stage]:
        """The layers to keep. `history` gets a record for each member of each layer tried."""
        acceptance = self.recipe.acceptance
        trainer = self._trainer(base, depth=1)
        self._try_members(trainer)
        stages, kept = [self._complete(trainer, None, [])], 1
        with suppress(OutOfTime):
            for depth in range(2, max_layers + 1):
                inputs, bins = self._next_inputs(base, trainer, stages[-1])
                trainer, best = self._trainer(inputs, depth), stages[kept - 1].answer
                is_last_chance = depth > min_layers and depth - kept >= acceptance.patience
                self._try_members(trainer)
                if is_last_chance and self._falls_short(trainer, stages, best):
                    break
                stages.append(self._complete(trainer, bins, stages))
                if depth <= min_layers or acceptance.accepts(stages[-1].answer, best, self.judged):
                    kept = depth
                elif is_last_chance:
                    break
        for record in self.history:
            record["kept"] = record["layer"] <= kept and record["weight"] != 0
        return stages[:kept]

    @property
    def folds(self) -> list[Fold]:
        return self.splitter.folds(self.recipe.n_folds)

    def _trainer(self, inputs: LayerInput, depth: int) -> LayerTrainer:
        members, seed = self.recipe.later, self.splitter.seed + 100_003 * depth
        if depth == 1:
            rows = Rows(inputs.features, self.splitter.target)
            helpful = [member for member in self.recipe.optional if member.may_help(rows, seed)]
            members = [*self.recipe.first, *helpful]
        return LayerTrainer(members, inputs, self.splitter, self.folds, self.scheduler, seed)

    def _try_members(self, trainer: LayerTrainer) -> None:
        """Fit on the first fold, and give up the members that cannot earn weight."""
        trial = self.folds[0]
        if len(trial.held_out) < _ROWS_FOR_A_TRIAL:
            return
        if not trainer.is_first:
            trainer.fit([trial])
        elif self.scheduler.has_limit:
            # A member is finished before the next one starts.
            trainer.fit(self.folds)
        else:
            # The other threads would only wait for a booster, which is seldom given up.
            trainer.fit([trial], boosted_folds=self.folds[: self.scheduler.threads])
        target, places = self.judged[trial.held_out], list(trainer.active)
        outputs = [trainer.outputs(place)[trial.held_out] for place in places]
        blend = self.recipe.combination.blend(outputs, target)
        losses = row_losses(blend(outputs), target)
        for member in np.flatnonzero(blend.weights == 0):
            weights = blend.weights * (1 - _TRIAL_SHARE)
            weights[member] = _TRIAL_SHARE
            harm = row_losses(replace(blend, weights=weights)(outputs), target) - losses
            if is_above_zero(harm, target, margin=1.0):
                trainer.give_up(places[member], after=trial)

    def _falls_short(self, trainer: LayerTrainer, stages: list[Stage], best: Outputs) -> bool:
        """Fit fold by fold, and end as soon as the layer is not on course to be accepted."""
        combination = self.recipe.combination
        for count in range(1, len(self.folds)):
            trainer.fit(self.folds[:count])
            rows = np.concatenate([fold.held_out for fold in self.folds[:count]])
            outputs = [trainer.outputs(place)[rows] for place in trainer.active]
            blend, answer = combination.blend(outputs, self.judged[rows]), best.copy()
            answer[rows] = mixed(stages[-1].answer[rows], blend(outputs), combination.later_share)
            share = len(rows) / len(best)
            if not self.recipe.acceptance.accepts(
                answer[rows], best[rows], self.judged[rows], share
            ):
                weights = dict(zip(trainer.active, blend.weights, strict=True))
                self._record(len(stages) + 1, trainer.trained(), weights, answer)
                return True
        return False

    def _complete(self, trainer: LayerTrainer, bins: Bins | None, stages: list[Stage]) -> Stage:
        """Fit on the other folds, and combine the members. Those without weight are left out."""
        trainer.fit(self.folds)
        trained, combination = trainer.trained(), self.recipe.combination
        outputs = [trained[place].outputs for place in trainer.active]
        blend = combination.blend(outputs, self.judged)
        # The rows that a blend is fitted on would flatter it.
        own_answer = cross_fitted(
            lambda rows: combination.blend([each[rows] for each in outputs], self.judged[rows]),
            lambda fitted, rows: fitted([each[rows] for each in outputs]),
            self.folds,
            self.scheduler.threads,
        )
        share = combination.later_share if stages else 1.0
        answer = mixed(stages[-1].answer if stages else None, own_answer, share)
        weights = dict(zip(trainer.active, blend.weights, strict=True))
        self._record(len(stages) + 1, trained, weights, answer)
        members = {place: trained[place] for place, weight in weights.items() if weight}
        blend = replace(blend, weights=blend.weights[blend.weights > 0])
        predictors = [trainer.predictor(p, combination.share_to_keep(weights[p])) for p in members]
        return Stage(Layer(bins, predictors, blend, share), members, answer)

    def _next_inputs(
        self, base: LayerInput, trainer: LayerTrainer, stage: Stage
    ) -> tuple[LayerInput, Bins]:
        """The base columns beside what `stage` passes on, and the bins of the latter."""
        if time.monotonic() >= self.scheduler.deadline:
            raise OutOfTime
        log_odds = self.recipe.combination.passes_log_odds

        def nest(folds: Sequence[Fold]) -> list[NDArray[np.float32]]:
            nested = trainer.nested_outputs(list(stage.members), folds)
            return [passed_on(outputs, log_odds=log_odds) for outputs in nested]

        outputs = [member.outputs for member in stage.members.values()]
        added = TrainingFeatures.of(passed_on(outputs, log_odds=log_odds), self.scheduler.threads)
        return base.extended(added, nest), added.binning

    def _record(
        self,
        depth: int,
        trained: dict[int, TrainedMember],
        weights: dict[int, Any],
        answer: Outputs,
    ) -> None:
        """A record for each member, and one for the cascade up to this layer."""
        entries = [(m.name, m.outputs, weights.get(p, 0), m.seconds) for p, m in trained.items()]
        entries.append(("all", answer, 1, sum(member.seconds for member in trained.values())))
        for name, outputs, weight, seconds in entries:
            rows = np.flatnonzero(~np.isnan(outputs[:, 0]))
            scored = outputs[rows], self.splitter.target[rows]
            figures = {"loss": loss(*scored), "score": score(*scored), "weight": float(weight)}
            self.history.append(
                {"layer": depth, "member": name, **figures, "seconds": seconds, "rows": len(rows)}
            )
