"""`flag`: the students to contact first, and why."""

import json
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.checks.findings import Finding, warn
from edutree.checks.roles import Names
from edutree.checks.spellings import usual_spellings
from edutree.prediction.cautions import cautions_for
from edutree.prediction.drift import TOO_LITTLE_DATA
from edutree.prediction.fitted import FittedStudy
from edutree.prediction.new_students import Classmates, NewStudents
from edutree.prediction.outcomes import read_outcome
from edutree.prediction.parts import Part, gathered, parts_of
from edutree.prediction.previous import compare_lists, refuse_other_outcome
from edutree.prediction.ranking import Ranking, Top, draw_lots
from edutree.prediction.reasons import N_REASONS, reasons
from edutree.runtime import RandomState, draw_seed
from edutree.wording import as_list, counted, listed

# A draw or a doubt over this share of a list's places needs a decision, and else only a mention.
_MANY_PLACES = 0.2


def flag(
    study: FittedStudy,
    data: Any,
    outcome: Any,
    *,
    top: Top = "10%",
    per: str | None = None,
    previous: Any = None,
    labels: Any = None,
    include: Names = None,
    keep: Names = None,
    classmates: Classmates | None = None,
    random_state: RandomState = 0,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """The students likeliest to have `outcome`: ID, `rank`, `probability` and their reasons.

    `caution`, `attrs["findings"]` and the parameters not listed here are as in `predict`.

    Parameters
    ----------
    outcome
        A class, several classes, or for a number words such as "below 60".
    top
        A share or a number of students.
    per
        A column. The top is taken from each of its groups.
    previous
        An earlier list, as a frame. It adds the column `status`, which is "new" or "still
        listed", and `attrs["dropped_off"]`, which has a record for each who is listed no more.
    labels
        A codebook, as a frame of `column`, `value` and `label`, for the wording of reasons. It
        adds to the one that the study was fitted with.
    random_state
        Seeds the draw among students with equal probabilities.
    """
    wanted = read_outcome(outcome, study.target)
    refuse_other_outcome(previous, wanted, study.target)
    students = NewStudents.of(data, study, classmates, n_jobs, labels)
    table = students.table
    per = None if per is None else students.column(per, "per")
    parts = parts_of(students)
    urgency, probabilities = gathered(parts, lambda part: _risks(part.students, outcome)).T
    lots = draw_lots(urgency, _identities(students), draw_seed(random_state))
    groups = None if per is None else usual_spellings(table[per])
    ranking = Ranking.of(urgency, top, groups, lots)
    rows = ranking.order[ranking.on_list]
    findings, cautions = _cautions(parts, keep, rows)
    results: dict[str, Any] = {
        "rank": ranking.ranks[ranking.on_list],
        "probability": probabilities[rows],
    }
    attrs = {"outcome": wanted.label, "per": per, "n_students": len(table)}
    if previous is not None:
        results["status"], dropped, changes = compare_lists(previous, students, rows, probabilities)
        # pandas writes `attrs` into a Parquet file as JSON, so they hold only plain values.
        attrs["dropped_off"] = json.loads(dropped.to_json(orient="records", date_format="iso"))
        findings += changes

    texts = _reasons(parts, outcome, rows, np.lexsort((lots, -urgency)), per)
    results |= {f"reason_{n + 1}": [text[n] for text in texts] for n in range(N_REASONS)}
    results["caution"] = cautions[rows]
    findings += [*_tie_at_the_cut(ranking), *_without_reason(results["reason_1"])]
    findings += _doubted(cautions[rows])
    findings += _passed_over(
        students, np.setdiff1d(np.flatnonzero(cautions == TOO_LITTLE_DATA), rows)
    )
    contacts = students.labelled(results, rows, [*as_list(per), *as_list(include)], findings)
    contacts.attrs |= attrs
    warn(contacts.attrs["findings"])
    return contacts


def _risks(students: NewStudents, outcome: Any) -> NDArray[np.float64]:
    """Each student's urgency and probability."""
    wanted, predictions = read_outcome(outcome, students.study.target), students.predictions
    chances = wanted.chance(predictions, students.study.uncertainty)
    return np.column_stack([wanted.urgency(predictions), chances])


def _cautions(
    parts: list[Part], keep: Names, rows: NDArray[np.intp]
) -> tuple[list[Finding], NDArray[np.object_]]:
    findings, cautions = [], np.empty(sum(len(part.rows) for part in parts), dtype=object)
    for part in parts:
        found, cautions[part.rows] = cautions_for(part.students, keep, part.places(rows))
        findings += found
    return list(dict.fromkeys(findings)), cautions


def _reasons(
    parts: list[Part],
    outcome: Any,
    rows: NDArray[np.intp],
    order: NDArray[np.intp],
    per: str | None,
) -> list[list[str]]:
    texts: dict[int, list[str]] = {}
    for part in parts:
        if len(own := part.places(rows)):
            wanted = read_outcome(outcome, part.students.study.target)
            found = reasons(part.students, wanted, own, part.places(order), per)
            texts.update(zip(part.rows[own].tolist(), found, strict=True))
    return [texts[row] for row in rows.tolist()]


def _identities(students: NewStudents) -> pd.DataFrame:
    """What tells each row from the others: its keys or, where they do not, all of its cells."""
    keys = students.table[students.keys]
    return keys if students.keys and not keys.duplicated().any() else students.table


def _tie_at_the_cut(ranking: Ranking) -> list[Finding]:
    if not ranking.at_cut.any():
        return []
    places = int((ranking.at_cut & ranking.on_list).sum())
    text = (
        f"The list ends inside a tie. The model cannot tell {ranking.at_cut.sum():,} students "
        f"apart, and a random draw put {places:,} of them on it. The others need help as much; a "
        "larger `top=` takes them in."
    )
    return [Finding("tie", text, warning=bool(places >= _MANY_PLACES * ranking.on_list.sum()))]


def _doubted(cautions: NDArray[np.object_]) -> list[Finding]:
    if not (count := np.count_nonzero(cautions != "")):
        return []
    text = (
        f"Of the {len(cautions):,} listed, {count:,} {'has' if count == 1 else 'have'} a caution: "
        "their probability, and so their place on the list, may be far off."
    )
    return [Finding("cautions", text, warning=bool(count >= _MANY_PLACES * len(cautions)))]


def _without_reason(first_reasons: list[str]) -> list[Finding]:
    if not (count := first_reasons.count("")):
        return []
    text = (
        f"No reason is given for {counted(count, 'student')}: nothing in their own values raises "
        "their risk clearly above that of their group, or of past students."
    )
    return [Finding("no_reason", text)]


def _passed_over(students: NewStudents, rows: NDArray[np.intp]) -> list[Finding]:
    """Name those whom the list may have missed only for lack of data."""
    if not len(rows):
        return []
    labels = students.labels()
    text = (
        f"Not on the list, but with {TOO_LITTLE_DATA}: {counted(len(rows), 'student')} "
        f"({labels.name} {listed(labels.iloc[rows], 20, quoted=False)}). Ask after them too."
    )
    return [Finding("passed_over", text, warning=True)]
