"""The result of a comparison: tables, intervals, and which leads are more than noise."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.stats import t as student_t

from edutree.errors import InputError
from edutree.evaluation.bootstrap import LEVEL
from edutree.evaluation.metrics import LOWER_IS_BETTER, TITLES
from edutree.evaluation.step import HeldOut
from edutree.evaluation.trial import ENOUGH_SPLITS, Trial
from edutree.notebook import summary_html
from edutree.runtime import check_choice
from edutree.wording import counted

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_ERRORS = ("log_loss", "rmse", "mae")
_RANGES = {
    **dict.fromkeys(_ERRORS, (0, np.inf)),
    "r2": (-np.inf, 1),
    "quadratic_kappa": (-1, 1),
}
# A lead is too small to matter under half a point of a share or an AUC, or 1% of an error.
_LEAST_LEAD, _LEAST_SHARE_OF_ERROR = 0.005, 0.01


class Comparison:
    """Models scored on the same splits.

    Attributes
    ----------
    score : str
        The score that ranks the models: by default RMSE, log loss, or macro F1 where a model has
        no probabilities.
    summary : DataFrame
        A row a model, the best first: each score's mean over the splits, and the median times.
    scores : DataFrame
        The same for every split, indexed by model and split.
    class_sizes : dict
        How many different students of each class were tested.
    failures : dict
        The error of each model that failed on any split. Such a model is in no table.
    """

    def __init__(self, trials: Mapping[str, Sequence[Trial]], score: str | None = None) -> None:
        errors = {name: [run.error for run in runs if run.error] for name, runs in trials.items()}
        self.failures = {name: found[0] for name, found in errors.items() if found}
        sound = {name: runs for name, runs in trials.items() if name not in self.failures}
        self._students, self.class_sizes = {}, {}
        for name, runs in sound.items():
            if labels := [run.labels for run in runs if run.labels]:
                tested = HeldOut.joined(labels)
                self._students[name] = tested.confusion_students()
                self.class_sizes = tested.class_sizes()
        self._trials = {
            name: [replace(run, labels=None) for run in runs] for name, runs in sound.items()
        }
        if not self._trials:
            causes = "".join(f"\n  {name}: {error}" for name, error in self.failures.items())
            raise InputError(f"Every model failed; mend the first cause.{causes}")
        scores, seconds = self._stack("scores"), self._stack("seconds")
        scores = scores[[name for name in TITLES if name in scores]]
        usual = (name for name in ("rmse", "log_loss", "macro_f1") if name in scores)
        self.score = score or next(name for name in usual if scores[name].notna().all())
        check_choice("score", self.score, scores.columns)
        self.scores = scores.join(seconds)
        summary = scores.groupby("model", sort=False).mean().join(seconds.groupby("model").median())
        self.summary = summary.loc[_best_first(summary[self.score])]
        self.n_splits = len(scores) // len(summary)
        self.test_share = float(np.mean([run.test_share for run in self._trials[self.best]]))

    @property
    def best(self) -> str:
        """The name of the model with the best mean `score`."""
        return str(self.summary.index[0])

    def intervals(self, score: str | None = None) -> pd.DataFrame:
        """Each model's mean `value` of a score, with its 95% interval from `low` to `high`."""
        score = self._checked(score)
        table = self._estimate(score, lambda scores: scores[self.summary.index])
        return table.drop(columns="p_value").clip(*_RANGES.get(score, (0, 1)))

    def leads(self, score: str | None = None, *, of: str | None = None) -> pd.DataFrame:
        """How far one model, by default the best, is ahead of each other one.

        `lead` is positive where it is ahead, with its 95% interval from `low` to `high`. `p_value`
        is from a paired test, raised by Holm's method for the number of models. A lead is
        `more_than_noise` if that is under 0.05, unless it is `too_small` to matter: under 0.005,
        or for an error or a loss under 1%.
        """
        score = self._checked(score)
        means = self.summary[score].dropna()
        leader = self._known(of or _best_first(self.summary[score])[0])
        others = [name for name in _best_first(means) if name != leader]
        sign = -1 if score in LOWER_IS_BETTER else 1
        table = self._estimate(score, lambda each: sign * each[others].rsub(each[leader], axis=0))
        ascending = table["p_value"].sort_values()
        table["p_value"] = (ascending * np.arange(len(table), 0, -1)).cummax().clip(upper=1)
        least = _LEAST_SHARE_OF_ERROR * means[others] if score in _ERRORS else _LEAST_LEAD
        table["too_small"] = table["value"].abs() < least
        table["more_than_noise"] = (table["p_value"] < 1 - LEVEL) & ~table["too_small"]
        return table.rename(columns={"value": "lead"})

    def per_class(self, model: str | None = None) -> pd.DataFrame:
        """A model's test rows, precision, recall, F1 and AUC by class, as means over the splits."""
        return self._parts(model, "per_class").mean()

    def confusion(self, model: str | None = None) -> pd.DataFrame:
        """A model's counts of real (rows) and predicted classes, summed over the splits."""
        return self._parts(model, "confusion").sum()

    def confusion_students(self, model: str | None = None) -> pd.DataFrame:
        """How many different students stand behind each count of `confusion`."""
        self._parts(model, "confusion")
        return self._students[model or self.best]

    def roc(self, model: str | None = None) -> pd.DataFrame:
        """A model's mean ROC curves: each class's recall, indexed by the false-alarm rate."""
        return self._parts(model, "roc").mean()

    def plot(self, score: str | None = None) -> "Figure":
        """Each model's mean, interval and single splits."""
        from edutree.plots.comparison import intervals

        score = self._checked(score)
        direction = "lower" if score in LOWER_IS_BETTER else "higher"
        return intervals(
            self.intervals(score).loc[_best_first(self.summary[score].dropna())],
            self.scores[score].unstack("model"),
            f"{TITLES[score]} ({direction} is better)",
        )

    def _repr_html_(self) -> str:
        return summary_html(
            f"Comparison of {counted(len(self.summary), 'model')}",
            {
                "Best": f"{self.best}, by {self.score}",
                "Splits": self.n_splits,
                **{f"{name} failed": error for name, error in self.failures.items()},
                "Mean scores": self.summary.drop(columns="fit_cpu_seconds"),
                f"The lead of {self.best}": self.leads(),
            },
        )

    def __repr__(self) -> str:
        shown = self.summary.drop(columns="fit_cpu_seconds")
        failures = [f"{name} failed: {error}" for name, error in self.failures.items()]
        return "\n".join([shown.to_string(float_format="{:.3f}".format, na_rep=""), *failures])

    def _stack(self, part: str) -> pd.DataFrame:
        tables = {
            name: pd.DataFrame([getattr(run, part) for run in runs])
            for name, runs in self._trials.items()
        }
        return pd.concat(tables, names=["model", "split"])

    def _estimate(
        self, score: str, contrast: Callable[[pd.DataFrame], pd.DataFrame]
    ) -> pd.DataFrame:
        """Means, intervals and p-values of `contrast`, a function of the models' columns."""
        by_split = contrast(self.scores[score].unstack("model"))
        values, variance, freedom = by_split.mean(), by_split.var(), self.n_splits - 1
        if self.n_splits < ENOUGH_SPLITS:
            samples = {
                name: pd.concat(dict(enumerate(run.jackknife for run in runs))).get(score, np.nan)
                for name, runs in self._trials.items()
            }
            each = contrast(pd.DataFrame(samples)).groupby(level=0)
            count = each.count().where(lambda count: count > 1)
            variance = np.fmax(variance, (each.var() * (count - 1) ** 2 / count).mean())
            freedom = count.mean() - 1
        if self.n_splits == 1:
            by_seed = {
                name: pd.DataFrame(run.by_seed).get(score, np.nan)
                for name, (run,) in self._trials.items()
            }
            variance += contrast(pd.DataFrame(by_seed)).var()
        else:
            # Splits share rows, so more of them cannot remove all doubt (Nadeau and Bengio, 2003).
            variance *= 1 / self.n_splits + self.test_share / (1 - self.test_share)
        error = np.sqrt(variance).astype(float)
        reach = error * student_t.ppf((1 + LEVEL) / 2, freedom)
        p_value = 2 * student_t.sf(values.abs() / error.clip(lower=1e-12), freedom)
        columns = {"low": values - reach, "high": values + reach, "p_value": p_value}
        return values.to_frame("value").assign(**columns)

    def _parts(self, model: str | None, part: str) -> Any:
        name = self._known(model or self.best)
        tables = [getattr(run, part) for run in self._trials[name]]
        if tables[0] is None:
            needs = "class probabilities" if part == "roc" else "classes"
            raise InputError(f"{part} needs a model that predicts {needs}, and {name!r} does not.")
        return pd.concat(tables).groupby(level=0, sort=False)

    def _checked(self, score: str | None) -> str:
        check_choice("score", score or self.score, self.summary.columns.intersection(TITLES))
        return score or self.score

    def _known(self, model: str) -> str:
        check_choice("model", model, self._trials)
        return model


def _best_first(means: pd.Series) -> pd.Index:
    return means.sort_values(ascending=means.name in LOWER_IS_BETTER, kind="stable").index
