"""`evaluate`: earlier lists and predictions against what happened."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.checks.findings import Finding, warn
from edutree.checks.names import named_as_groups
from edutree.checks.privacy import SMALLEST_GROUP
from edutree.checks.roles import Bands
from edutree.checks.spellings import usual_spellings
from edutree.checks.table import named_frame
from edutree.checks.target import target_of
from edutree.errors import InputError
from edutree.evaluation.target import Target
from edutree.prediction.earlier import Earlier, Match, match_outcomes
from edutree.prediction.follow_up import FollowUp, figures_of, judged_rows, yes_among
from edutree.prediction.outcomes import Outcome, labelled_outcome, read_outcome, usual_outcomes
from edutree.storage import atomic
from edutree.study.audit import audit_groups
from edutree.wording import column_like, find_column, listed

if TYPE_CHECKING:
    from edutree.records.records import Records

FILES = ("report.html", "metrics.json")
_WORDS_AND_MARK = re.compile(r"\s*[a-zA-Z<>=].*\d\s*")


def evaluate(
    results: Mapping[str, Any] | Any,
    outcomes: Any,
    target: str,
    *,
    outcome: Any = None,
    per: str | None = None,
    id: str | None = None,
    bands: Bands | None = None,
) -> FollowUp:
    """Score what `flag` and `predict` gave against what happened: overall, by group and in turn.

    Parameters
    ----------
    results
        One list or table of predictions, or several by name, the oldest first.
    outcomes, target
        A table with the students' IDs, and its column that says what happened. It also needs the
        course and cohort if a student has several rows. With `Records` in its place, a list that
        tells its day is judged among those who were enrolled then.
    outcome
        What the lists were made for, as in `flag`; by default what they tell themselves.
    per
        A column of the results or of `outcomes`, whose groups are each scored. By default the
        course or school, if the results have one.
    id
        The ID column of `outcomes`, if it has another name there.
    bands
        As in `fit`, for a model of grades that were cut from marks.
    """
    named = results if isinstance(results, Mapping) else {"results": results}
    earlier = [Earlier.of(str(name), frame) for name, frame in named.items()]
    if not earlier:
        raise InputError("There is nothing to evaluate; give a list or a table of predictions.")
    # Told by its method, since importing `Records` would load polars for a plain table.
    records = outcomes if hasattr(type(outcomes), "final_outcomes") else None
    table = named_frame(outcomes if records is None else records.final_outcomes(target))
    table = table.reset_index(drop=True)
    name = find_column(target, table.columns, "target")
    goal, y = _read_target(table[name], earlier, outcome, bands)
    truth = goal.encode(y)
    wanted, findings = _read_outcome(outcome, truth[y.notna()], goal, earlier)
    per = _group_column(per, earlier, table)

    scores, by_group = {}, {}
    reached = pd.Index([], dtype=np.intp)
    for result in earlier:
        match = match_outcomes(result, table, y, id)
        if result.kind == "list" and len(match.others):
            match = _among_enrolled(match, result, records)
        findings += [finding for finding in match.findings if finding not in findings]
        rows = judged_rows(result, match, truth, goal, wanted)
        figures = figures_of(rows)
        if "recall" in figures:
            cases = rows[rows["happened"]]
            reached = reached.union(cases.index[cases["source"] >= 0])
            figures["recall_so_far"] = float(cases.index.isin(reached).mean())
        scores[result.name] = {"kind": result.kind, **figures}
        for group, part in _groups(rows, result, table, per).items():
            by_group[result.name, group] = _shown(figures_of(part))
    warn(findings)
    return FollowUp(
        target=name,
        outcome=None if wanted is None else wanted.label,
        per=per,
        scores=pd.DataFrame(list(scores.values()), pd.Index(list(scores), name="result")),
        by_group=pd.DataFrame(
            list(by_group.values()), pd.MultiIndex.from_tuples(by_group, names=["result", "group"])
        ),
        findings=findings,
    )


def write_evaluate(
    follow_up: FollowUp, folder: atomic.PathLike, *, source: str = "", overwrite: bool = False
) -> list[Path]:
    """Write `report.html` and `metrics.json`: both or none.

    `source` names the outcomes under the report's title. A file that exists is replaced only with
    `overwrite`.
    """
    from edutree.report.follow_up_report import follow_up_figures, follow_up_report

    paths = [Path(folder) / name for name in FILES]
    with atomic.writing_all(paths, overwrite=overwrite) as (report, metrics):
        report.write_text(follow_up_report(follow_up, source), encoding="utf-8")
        text = json.dumps(follow_up_figures(follow_up), indent=2)
        metrics.write_text(text + "\n", encoding="utf-8")
    return paths


def _among_enrolled(match: Match, result: Earlier, records: "Records | None") -> Match:
    """A list cannot have missed those who had already left."""
    enrolled = None
    if records is not None and result.when is not None:
        from edutree.records.present import enrolled_on

        enrolled = enrolled_on(records.roster, result.when)
    if enrolled is None:
        others = match.others
        text = (
            "The rate among all and the cases reached also count any who had left before a list "
            "was made, unless it is an .xlsx list from records and `outcomes=` is records with "
            "'left'."
        )
    else:
        others = match.others[enrolled[match.others]]
        text = f"{result.name} is judged among those who were enrolled on {result.when}."
    return replace(match, others=others, findings=[*match.findings, Finding("counted", text)])


def _read_target(
    cells: pd.Series, earlier: list[Earlier], outcome: Any, bands: Bands | None
) -> tuple[Target, pd.Series]:
    """The target, and its value for each row, which is missing where none is known yet."""
    known = cells[cells.notna() & (cells.astype(str).str.strip() != "")]
    if known.empty:
        raise InputError(f"The target {cells.name!r} is empty; give a table of what happened.")
    if outcome is None:
        outcome = next((r.outcome for r in earlier if r.outcome and " = " not in r.outcome), None)
    names_a_mark = isinstance(outcome, str) and _WORDS_AND_MARK.fullmatch(outcome)
    is_score = any(result.kind == "scores" for result in earlier) or (
        names_a_mark and cells.dtype.kind in "iuf"
    )
    target, y = target_of(known, "regression" if is_score and bands is None else None, bands)
    return target, (y.astype(object) if target.classes else y).reindex(cells.index)


def _read_outcome(
    given: Any, truth: NDArray[Any], target: Target, earlier: list[Earlier]
) -> tuple[Outcome | None, list[Finding]]:
    wanted = None if given is None else read_outcome(given, target)
    for result in earlier:
        # A list for another target, such as "at risk", may be judged by what that stood for.
        own = labelled_outcome(result.outcome, target) if result.outcome else None
        wanted = wanted or own
        if wanted and own and own != wanted:
            raise InputError(
                f"{result.name} was made for {result.outcome}, so it cannot be judged by "
                f"{wanted.label}. Give lists for one outcome, and leave out `outcome=`."
            )
    if wanted is not None:
        return wanted, []
    if len(target.classes) != 2 and any(result.kind == "list" for result in earlier):
        choices = listed(target.classes, 30) if target.classes else "words such as 'below 60'"
        raise InputError(f"Say in `outcome=` what the list was made for; choose from {choices}.")
    if len(target.classes) > 2:
        return None, []
    yes = yes_among(target.classes)
    outcome = usual_outcomes(truth, target)[0] if yes is None else read_outcome([yes], target)
    text = f"The outcome was taken to be {outcome.label}; `outcome=` names another."
    return outcome, [Finding("outcome", text, (target.name,))]


def _group_column(per: str | None, earlier: list[Earlier], outcomes: pd.DataFrame) -> str | None:
    copied = [name for result in earlier for name in result.labels if name != result.ids[0]]
    if per is None:
        return next(iter(named_as_groups(copied)), None)
    own = [name for name in dict.fromkeys(copied) if not column_like(name, outcomes.columns)]
    return find_column(per, [*own, *outcomes.columns], "per")


def _groups(
    rows: pd.DataFrame, result: Earlier, outcomes: pd.DataFrame, per: str | None
) -> dict[str, pd.DataFrame]:
    """The outcomes' column is preferred, since it also has those who were not listed."""
    if per is not None and (name := column_like(per, outcomes.columns)):
        cells = outcomes[name].iloc[rows.index]
    elif per is not None and (name := column_like(per, result.labels)):
        rows = rows[rows["source"] >= 0]
        cells = result.table[name].iloc[rows["source"]]
    else:
        return {}
    if named_as_groups([name]) and cells.dtype.kind in "iuf":
        cells = cells.astype("category")  # Or many numbered schools would be cut into quarters.
    found = audit_groups(usual_spellings(cells), np.arange(len(rows)))
    return {group: rows.iloc[members] for group, members in found.items()}


def _shown(figures: dict[str, float]) -> dict[str, float]:
    """Of a group with few on the list, no figure that tells what became of those few."""
    if figures["students"] >= SMALLEST_GROUP:
        return figures
    return {name: figures[name] for name in ("students", "base_rate", "cases") if name in figures}
