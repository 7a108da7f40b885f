"""Runs an experiment's fits, keeps each result on disk, and writes tables as Markdown."""

import pickle
import sys
from dataclasses import dataclass
from pathlib import Path

import joblib
import pandas as pd

from edutree import Comparison
from edutree.evaluation.compare import make_dataset
from edutree.evaluation.splits import repeated_splits
from edutree.evaluation.step import HitRule, Learner
from edutree.evaluation.trial import ENOUGH_SPLITS, run_trial
from edutree.storage.atomic import writing

# In rows. One split of a larger table has several thousand to test on.
_LARGE = 5000


@dataclass(frozen=True)
class Runner:
    folder: Path
    runs: int | None
    threads: int | None
    only: list[str] | None
    max_rows: int | None
    finished_only: bool = False

    def compare(self, name, makers, X, y, task, test_size, *, groups=None, order=None, **hits):
        """`makers` gives, by label, a function from a seed and a thread count to a model."""
        if self.max_rows and len(X) > self.max_rows:
            rows = X.reset_index().sample(self.max_rows, random_state=0).index
            X, y = X.iloc[rows], y.iloc[rows]
            groups = None if groups is None else groups[rows]
        data = make_dataset(X, y, task, groups=groups, order=order)
        hit_rule = HitRule(**hits).settled(data)
        runs = self.runs or (10 if len(X) < _LARGE else 3)
        splits = repeated_splits(data, runs, test_size, 0)
        trials = {}
        for label, make in makers.items():
            if not self.only or label in self.only:
                done = [
                    self._trial(name, label, make(seed, self.threads), data, hit_rule, split, runs)
                    for seed, split in enumerate(splits)
                ]
                if None not in done:
                    trials[label] = done
        return Comparison(trials)

    def _trial(self, name, label, model, data, hit_rule, split, runs):
        """A fit is not repeated unless its table, split or the model's parameters changed."""
        key = joblib.hash((name, type(model).__name__, repr(model.get_params()), split))
        path = self.folder / "fits" / f"{key}.pickle"
        kept = pickle.loads(path.read_bytes()) if path.exists() else None
        if kept and (runs >= ENOUGH_SPLITS or kept.jackknife is not None):
            return kept
        if self.finished_only:
            return None
        trial = run_trial(Learner(model), data, split, hit_rule, runs)
        result = trial.error or f"{trial.seconds['fit_cpu_seconds']:.1f} s"
        print(f"{name}, {label}: {result}", file=sys.stderr)
        if not trial.error:
            with writing(path, overwrite=True) as draft:
                draft.write_bytes(pickle.dumps(trial))
        return trial


def by_table(results, score):
    """Models by tables."""
    means = {name: result.summary[score] for name, result in results.items()}
    models = [model for result in results.values() for model in result.scores.index.unique("model")]
    return pd.DataFrame(means).reindex(list(dict.fromkeys(models)))


def with_intervals(results, score):
    """Tables by models: each mean, and half the width of its 95% interval."""

    def cells(result):
        table = result.intervals(score)
        text = table["value"].map("{:.3f}".format)
        text = text.where(text != text.max(), "**" + text + "**")
        return text + ((table["high"] - table["low"]) / 2).map(" ± {:.3f}".format)

    table = pd.DataFrame({name: cells(result) for name, result in results.items()})
    return table.reindex(by_table(results, score).index).T.fillna("not run")


def markdown(title, table, digits=3, best=None):
    """A titled table. `best`, max or min, picks the cells of each column that are set in bold."""

    def cells(column):
        if not pd.api.types.is_float_dtype(column):
            return column.astype(str)
        text = column.map(f"{{:.{digits}f}}".format).where(column.notna(), "")
        top = f"{best(column.dropna()):.{digits}f}" if best else None
        return text.where(text != top, "**" + text + "**")

    rows = [["", *map(str, table.columns)], ["---", *["---:"] * table.shape[1]]]
    rows += [[str(name), *row] for name, row in table.apply(cells).iterrows()]
    lines = ("| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in rows)
    return "\n".join([f"### {title}", "", *lines, ""])


def clear_leads(results, score, model):
    """For each table, the models that `model` clearly beats, and those that clearly beat it."""
    rows = {}
    for name, result in results.items():
        if model in result.summary.index:
            clear = result.leads(score, of=model).query("more_than_noise")["lead"]
            sides = clear[clear > 0].index, clear[clear < 0].index
            rows[name] = [", ".join(side) or "none" for side in sides]
    return pd.DataFrame.from_dict(rows, orient="index", columns=["ahead of", "behind"])
