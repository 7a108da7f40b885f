"""The report of `edutree fit` on records."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import pandas as pd

from edutree.checks.privacy import SMALLEST_GROUP
from edutree.plots.days import by_day
from edutree.records.study import RecordsStudy
from edutree.report.doubts import doubts as study_doubts
from edutree.report.figures_file import figures as study_figures
from edutree.report.list_sections import with_interval
from edutree.report.parts import Block, Bullets, Picture, Section, Table, render
from edutree.report.study_report import study_sections
from edutree.study.study import Study
from edutree.wording import listed, percent

# A number, unless it is part of a name in quotes.
_NUMBER = re.compile(r"('[^']*')|\d[\d.,]*")
_GROUP = "Group"
_COLUMNS_EXPLAINED = (
    "Only students still enrolled on the day are counted. 'Stated' is the mean probability that "
    "the model gave. AUC is the chance that a student with the outcome is ranked above one "
    "without. 95% intervals are in brackets."
)


def page(study: RecordsStudy, source: str = "") -> str:
    """The HTML page. `source` names the records."""
    day = _first_useful_day(study.lists) or max(study.studies)
    details = study_sections(study.studies[day])[1:]
    notes = [finding.text for finding in study.findings if not finding.warning]
    sections = [
        _opening(study),
        _groups(study),
        Section("The records", [Bullets(notes)] if notes else []),
        *(replace(section, title=f"Day {day}: {section.title.lower()}") for section in details),
    ]
    days = f"day{'s' * (len(study.studies) > 1)} {listed(study.studies, 12, quoted=False)}"
    return render(
        f"Predicting {study.target.name}", " · ".join(filter(None, [source, days])), sections
    )


def figures(study: RecordsStudy) -> dict[str, Any]:
    """For metrics.json: under `days`, each day's figures as for a single table."""
    return {
        "target": study.target.name,
        "days": {str(day): study_figures(one) for day, one in study.studies.items()},
        "findings": [finding._asdict() for finding in study.findings],
    }


def summary(study: RecordsStudy) -> list[str]:
    """From which day on a list is useful, and how that was tested."""
    outcomes = _overall(study)
    lines = [_how_early(outcome, rows) for outcome, rows in outcomes.items()]
    if len(outcomes) != 1:
        lines.append(
            "Name the outcome that you want to prevent with `outcome=`, to judge its list."
        )
    cohort = study.studies[max(study.studies)].assessment.latest_cohort
    test = (
        "tested on random students that it had not seen"
        if cohort is None
        else f"trained on the earlier cohorts and tested on the latest finished one, {cohort}"
    )
    return [*lines, f"Each day's model was {test}. It was then fitted again on all of them."]


def doubts(study: RecordsStudy) -> list[str]:
    """Where not to trust the models."""
    return [f.text for f in study.findings if f.warning] + _of_days(study, study_doubts)


def notes(study: RecordsStudy) -> list[str]:
    """What was joined and left out."""
    of_days = _of_days(study, lambda one: (f.text for f in one.findings if not f.warning))
    return [f.text for f in study.findings if not f.warning] + of_days


def day_tables(study: RecordsStudy) -> dict[str, pd.DataFrame]:
    """For each outcome, a row for each day."""
    return {outcome: _list_table(rows) for outcome, rows in _overall(study).items()}


def _of_days(study: RecordsStudy, texts: Callable[[Study], Iterable[str]]) -> list[str]:
    """Each remark once: the first day's, where several days' differ only in their numbers."""
    alike: dict[str, dict[int, str]] = {}
    for day, one in study.studies.items():
        for text in texts(one):
            alike.setdefault(_NUMBER.sub(r"\1", text), {})[day] = text
    remarks = []
    for of_day in alike.values():
        (first, text), *others = of_day.items()
        if len(of_day) == len(study.studies) and len(set(of_day.values())) == 1:
            remarks.append(text)
        else:
            also = f", and likewise {listed(dict(others), quoted=False)}" if others else ""
            remarks.append(f"Day {first}{also}: {text}")
    return remarks


def _overall(study: RecordsStudy) -> dict[str, pd.DataFrame]:
    lists = study.lists
    return dict(list(lists[lists["group"] == ""].groupby("outcome", sort=False)))


def _first_useful_day(lists: pd.DataFrame) -> int | None:
    """The first day from which every list is clearly better than a random one."""
    if (rows := lists[lists["group"] == ""]).empty:
        return None
    # A list too short to show has no precision, and then the ranking decides.
    is_useful = (rows["auc_low"] > 0.5) & ~(rows["precision_low"] <= rows["real"])
    useful_on = is_useful.groupby(rows["day"]).all()
    from_then_on = useful_on[::-1].cummin()[::-1]
    return int(from_then_on.idxmax()) if from_then_on.any() else None


def _how_early(outcome: str, rows: pd.DataFrame) -> str:
    last = rows.iloc[-1]
    if (day := _first_useful_day(rows)) is None:
        return (
            f"Even on day {last['day']}, a list for {outcome} is not clearly better than a random "
            "one. Try later days, or add tables of events."
        )
    first = rows[rows["day"] == day].iloc[0]
    earliest = ", the first that was tried" if day == rows["day"].min() else ""
    text = f"A list for {outcome} is clearly better than a random one from day {day}{earliest}."
    if pd.isna(first["precision"]):
        return f"{text} Its AUC is then {first['auc']:.2f}."
    text += (
        f" Of the {first['listed']:,} students on that day's list, {percent(first['precision'])} "
        f"had the outcome, against {percent(first['real'])} of all."
    )
    if last["day"] > day and pd.notna(last["precision"]):
        text += f" On day {last['day']}, {percent(last['precision'])} had."
    return text


def _opening(study: RecordsStudy) -> Section:
    caption = (
        "The list is the students whom the model ranks highest on that day. The bars are 95% "
        "intervals. A later list is surer, but leaves less time to help."
    )
    blocks: list[Block] = [*summary(study)]
    for outcome, rows in _overall(study).items():
        blocks += [
            Picture(by_day(rows), outcome, caption),
            _shown(_list_table(rows), "", _COLUMNS_EXPLAINED),
        ]
    blocks.append(Bullets(doubts(study), "Where not to trust it", warning=True))
    return Section("How early a list becomes useful", blocks)


def _groups(study: RecordsStudy) -> Section:
    lists = study.lists
    blocks: list[Block] = []
    for outcome, rows in lists[lists["group"] != ""].groupby("outcome", sort=False):
        rows = rows.sort_values(["group", "day"])
        table = _list_table(rows)
        table.insert(0, _GROUP, rows["group"].mask(rows["group"].duplicated(), ""))
        caption = (
            "Each group has a list of its own here. A figure needs at least "
            f"{SMALLEST_GROUP} students."
        )
        blocks.append(_shown(table, str(outcome), caption))
    return Section(f"For each {study.per}", blocks)


def _list_table(rows: pd.DataFrame) -> pd.DataFrame:
    def shares(name: str) -> pd.Series:
        return rows[name].map(percent, na_action="ignore")

    return pd.DataFrame(
        {
            "Day": rows["day"],
            "Students": rows["students"].map("{:,}".format),
            "Had the outcome": shares("real"),
            "Stated for all": shares("expected"),
            "AUC": with_interval(rows, "auc", "{:.2f}"),
            "Listed": rows["listed"].map("{:,}".format),
            "Of the list, had it": with_interval(rows, "precision"),
            "Stated for the list": shares("stated"),
        }
    )


def _shown(table: pd.DataFrame, title: str, caption: str) -> Table:
    return Table(
        table, title, caption, dict.fromkeys(table.columns.drop(_GROUP, errors="ignore"), "{}")
    )
