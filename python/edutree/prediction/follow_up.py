"""How an earlier list or table of predictions compares with what happened."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.checks.findings import Finding
from edutree.checks.privacy import SMALLEST_GROUP
from edutree.errors import InputError
from edutree.evaluation import metrics
from edutree.evaluation.bootstrap import LEVEL, Bootstrap, interval
from edutree.evaluation.target import Target, find_class
from edutree.prediction.earlier import Earlier, Match
from edutree.prediction.outcomes import ClassOutcome, Outcome, is_low
from edutree.prediction.summaries import Floats
from edutree.wording import folded, listed

Figures = dict[str, float]

_YES = ("yes", "y", "true", "1", "是")


@dataclass(frozen=True)
class FollowUp:
    """What `edutree.jobs.evaluate` gives. It holds only totals.

    `scores` has a row for each result, under its name, and `by_group` one for each result and
    value of the column `per`. Each has the columns that apply to its kind:

    - all: `students` who have an outcome, and `expected` and `real`, the mean predicted and real
      rate of the `outcome`, or the mean score;
    - lists: `precision`, `recall`, and the `base_rate` among all whom the list was drawn from;
    - predictions: `auc`, the `coverage` of the plausible classes or intervals, and `accuracy`, or
      `rmse` and `mae`.

    A figure's 95% interval is in `<name>_low` and `<name>_high`. `recall_so_far` in `scores`
    counts the cases on a list or on any before it.
    """

    target: str
    outcome: str | None
    per: str | None
    scores: pd.DataFrame
    by_group: pd.DataFrame
    findings: list[Finding]


def judged_rows(
    earlier: Earlier, match: Match, truth: NDArray[Any], target: Target, outcome: Outcome | None
) -> pd.DataFrame:
    """What was said and what happened, under the numbers of the outcomes' rows.

    `source` is the row of the result. A list is followed by those who were not on it.
    """
    real = truth[match.outcome_rows]
    rows = pd.DataFrame({"source": match.rows, "truth": real}, match.outcome_rows)
    if earlier.kind == "list":
        rows["probability"] = earlier.probabilities("probability")[match.rows]
        rows = pd.concat(
            [rows, pd.DataFrame({"source": -1, "truth": truth[match.others]}, match.others)]
        )
    elif earlier.kind == "scores":
        predicted, low, high = (
            earlier.numbers(c)[match.rows] for c in ("prediction", "low", "high")
        )
        rows = rows.assign(predicted=predicted, covered=(low <= real) & (real <= high))
        if outcome is not None:
            rows["urgency"] = -predicted if is_low(outcome) else predicted
    else:
        rows = rows.assign(**_class_columns(earlier, match, real, target, outcome))
    return (
        rows
        if outcome is None
        else rows.assign(happened=outcome.happened(rows["truth"].to_numpy()))
    )


def figures_of(rows: pd.DataFrame) -> Figures:
    """The scores of some of the `judged_rows`."""
    said = rows[rows["source"] >= 0]
    figures: Figures = {"students": len(said)}
    if "covered" not in rows and "urgency" not in rows:
        return figures | _list_figures(said, rows)
    if "urgency" in rows:
        figures |= _auc(said["happened"].to_numpy()[:, None], said[["urgency"]].to_numpy())
    else:
        codes = [code for code in np.unique(said["truth"]) if f"p_{code}" in said]
        chances = said[[f"p_{code}" for code in codes]].to_numpy()
        figures |= _auc(said["truth"].to_numpy()[:, None] == codes, chances)
    if "predicted" in rows:
        scores = metrics.regression_scores(said["truth"], said["predicted"], intervals=False)
        figures |= scores["value"].to_dict()
        bounds = interval(
            Bootstrap(len(said)).mean((said["truth"] - said["predicted"]).to_numpy()), LEVEL
        )
        expected = said["predicted"].mean()
        figures |= {"expected": expected}
        figures |= _with_interval(
            "real", said["truth"].mean(), expected + bounds[0], expected + bounds[1]
        )
    elif "happened" in rows:
        figures |= {"expected": said["urgency"].mean(), **_share("real", said["happened"])}
    for name, column in {"accuracy": "right", "coverage": "covered"}.items():
        figures |= _share(name, said[column]) if column in said else {}
    return figures


def yes_among(classes: Any) -> Any:
    """Of two classes that answer a question, the one that says yes; or None."""
    found = [label for label in classes if folded(str(label)) in _YES]
    return found[0] if len(classes) == 2 and len(found) == 1 else None


def _class_columns(
    earlier: Earlier, match: Match, real: NDArray[Any], target: Target, outcome: Outcome | None
) -> dict[str, Any]:
    place = {
        name: target.classes.index(label)
        for name in earlier.classes
        if (label := find_class(name, target.classes)) is not None
    }

    def chance(name: str) -> Floats:
        return earlier.probabilities(earlier.classes[name])[match.rows]

    if not place:
        # A model of "at risk", judged by the results that this stood for.
        if outcome is not None and (yes := yes_among(earlier.classes)) is not None:
            return {"urgency": chance(yes)}
        raise InputError(
            f"{earlier.name} predicts {listed(earlier.classes)}, and {target.name!r} has "
            f"{target.describe()}. Name the column that was predicted in `target=`, with the same "
            "`bands=` if it was cut into grades."
        )
    labels = [str(label) for label in target.classes]
    spelt = {code: name for name, code in place.items()}
    names = [spelt.get(code, labels[code]) for code in real.tolist()]
    said = earlier.table.iloc[match.rows]
    columns = {
        "right": [
            find_class(p, [n]) is not None for p, n in zip(said["prediction"], names, strict=True)
        ],
        "covered": [
            f" or {n} or " in f" or {s} or " for s, n in zip(said["plausible"], names, strict=True)
        ],
    }
    if not isinstance(outcome, ClassOutcome):
        return columns | {f"p_{code}": chance(name) for name, code in place.items()}
    wanted = [chance(name) for name, code in place.items() if code in outcome.positions]
    if not wanted:
        raise InputError(
            f"{earlier.name} has no probability of {outcome.label}; choose an `outcome=` from "
            f"{listed(earlier.classes)}."
        )
    return columns | {"urgency": np.sum(wanted, axis=0)}


def _list_figures(on_list: pd.DataFrame, everyone: pd.DataFrame) -> Figures:
    figures: Figures = {}
    if len(on_list):
        figures |= _share("precision", on_list["happened"])
        figures |= {
            "expected": on_list["probability"].mean(),
            **_share("real", on_list["happened"]),
        }
    # Outcomes of the listed students alone say nothing of those who were missed.
    if len(everyone) > len(on_list):
        cases = everyone[everyone["happened"]]
        figures |= {"base_rate": everyone["happened"].mean(), "cases": len(cases)}
        if len(cases) >= SMALLEST_GROUP:
            figures |= _share("recall", cases["source"] >= 0)
    return figures


def _auc(happened: NDArray[np.bool_], urgency: Floats) -> Figures:
    """The mean over the columns of both."""
    pairs = [(h, u) for h, u in zip(happened.T, urgency.T, strict=True) if 0 < h.sum() < len(h)]
    if not pairs:
        return {}
    boot = Bootstrap(len(happened))
    draws = np.mean([boot.auc(*pair) for pair in pairs], axis=0)
    value = np.mean([metrics.auc(*pair) for pair in pairs])
    return _with_interval("auc", value, *interval(draws, LEVEL))


def _share(name: str, cases: pd.Series) -> Figures:
    return _with_interval(name, cases.mean(), *metrics.share_interval(cases.sum(), len(cases)))


def _with_interval(name: str, *values: Any) -> Figures:
    return dict(zip((name, f"{name}_low", f"{name}_high"), map(float, values), strict=True))
