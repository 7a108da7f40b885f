"""`check` on records: what was joined, what did not match, and what each table adds."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from edutree.checks.cohorts import cohort_split
from edutree.checks.findings import Finding
from edutree.checks.preparation import Prepared, prepare
from edutree.evaluation.models import make_model
from edutree.evaluation.splits import held_out_splits
from edutree.evaluation.step import HeldOut, HitRule, Learner, evaluate
from edutree.records.past import Past
from edutree.records.records import Records
from edutree.records.timeline import Timeline
from edutree.wording import as_list

# Eight weeks in, most courses have set some work.
_USUAL_DAY = 56


@dataclass(frozen=True)
class CheckedRecords:
    """`tables` has the rows read and used of each table, and `columns` what each one gives.

    With a target, `uses` says what becomes of the roster's columns, and `scores` has a quick
    model's held-out score on each day: from the roster alone, with each table, and with all.
    """

    tables: pd.DataFrame
    columns: dict[str, list[str]]
    uses: dict[str, str]
    scores: pd.DataFrame
    findings: list[Finding]

    def __str__(self) -> str:
        frames = [f.to_string(index=False) for f in (self.tables, self.scores) if len(f)]
        return "\n".join([*frames, *map(str, self.findings)])


def check_records(
    records: Records,
    target: str | None = None,
    day: Any = None,
    *,
    n_jobs: int | None = None,
    **roles: Any,
) -> CheckedRecords:
    """Check records as `fit_records` would, on one or more days. `roles` are those of `fit`.

    By default the day is 56, or the middle of shorter records.
    """
    roster = records.roster
    timeline = Timeline(roster, records.logs, np.ones(len(roster), dtype=bool))
    days = as_list(day) or [min(_USUAL_DAY, timeline.span.last // 2)]
    *_, snapshot = timeline.on_days(days)
    names = [figure.name for figure in snapshot.figures]
    columns = dict(roster.files) | {
        log.name: [name.removeprefix(f"{log.name}: ") for name in _from_table(log.name, names)]
        for log in records.logs
    }
    tables, findings = _tables(records), list(records.findings)
    if target is None:
        findings += [
            *snapshot.findings,
            *timeline.span.lacking_tables(snapshot.rows, snapshot.days),
        ]
        return CheckedRecords(tables, columns, {}, pd.DataFrame(), findings)

    past, scores = Past(records, target, days, "relative", roles), {}
    for table in past.tables():
        keywords = {key: value for key, value in table.keywords.items() if key != "per"}
        data = prepare(table.frame, past.target, n_jobs=n_jobs, **keywords)
        score = "auc" if data.target.classes else "r2"
        held_out = _by_table(data, records, keywords.get("latest"), n_jobs)
        scores[f"{score} on day {table.day}"] = {
            name: part.scores(HitRule().settled(data), intervals=False).at[score, "value"]
            for name, part in held_out.items()
        }
    uses = {name: data.uses.get(name, "not used") for name in roster.table}
    findings += [*past.findings, *data.findings]
    return CheckedRecords(
        tables, columns, uses, pd.DataFrame(scores).reset_index(names="predictors"), findings
    )


def _tables(records: Records) -> pd.DataFrame:
    rows = []
    for log in records.logs:
        has_events = np.isfinite(log.last_day)
        span = f"{log.first_day.min():.0f} to {log.last_day.max():.0f}" if has_events.any() else ""
        rows.append((log.name, log.table, log.n_rows, log.n_used, int(has_events.sum()), span))
    return pd.DataFrame(rows, columns=["events", "file", "rows", "used", "students", "days"])


def _from_table(table: str, columns: list[str]) -> list[str]:
    return [name for name in columns if name.startswith(f"{table}: ")]


def _by_table(
    data: Prepared, records: Records, latest: Any, n_jobs: int | None
) -> dict[str, HeldOut]:
    """A random forest's held-out predictions from each choice of tables."""
    everything = list(data.X.columns)
    given = [name for name in everything if name in records.roster.table]
    choices = {"students": given} | {
        f"students and {log.name}": given + _from_table(log.name, everything)
        for log in records.logs
    }
    if len(records.logs) > 1:
        choices["all"] = everything
    if data.cohort is None:
        splits = held_out_splits(data, 0)
    else:
        splits = [cohort_split(data.table[data.cohort], latest)[1]]
    forest = make_model("random-forest", data.target.task, random_state=0, n_jobs=n_jobs)
    # Fully grown trees would learn a roster's few columns by heart, and understate what it tells.
    forest.set_params(min_samples_leaf=10)
    return {
        name: HeldOut.joined([evaluate(Learner(forest, columns), data, s).held_out for s in splits])
        for name, columns in choices.items()
        if columns
    }
