"""The report and the figures of `evaluate`."""

import json
from typing import Any

import pandas as pd

from edutree.checks.privacy import SMALLEST_GROUP
from edutree.plots import charts
from edutree.prediction.follow_up import FollowUp
from edutree.report.list_sections import with_interval
from edutree.report.parts import Block, Bullets, Picture, Section, Table, render
from edutree.wording import counted, listed

_SHARE, _SCORE, _AMOUNT = "{:.0%}", "{:.3f}", "{:,.2f}"
# For each kind of result: its title, and each figure's heading and format.
_COLUMNS = {
    "list": (
        "Lists",
        {
            "expected": ("Stated probability", _SHARE),
            "precision": ("Had the outcome", _SHARE),
            "base_rate": ("Rate among all", _SHARE),
            "recall": ("Share of all cases reached", _SHARE),
            "recall_so_far": ("Reached by any list so far", _SHARE),
        },
    ),
    "classes": (
        "Predicted classes",
        {
            "auc": ("AUC", _SCORE),
            "accuracy": ("Accuracy", _SHARE),
            "expected": ("Expected rate", _SHARE),
            "real": ("Real rate", _SHARE),
            "coverage": ("Among the plausible", _SHARE),
        },
    ),
    "scores": (
        "Predicted scores",
        {
            "rmse": ("RMSE", _AMOUNT),
            "auc": ("AUC", _SCORE),
            "expected": ("Mean prediction", _AMOUNT),
            "real": ("Real mean", _AMOUNT),
            "coverage": ("Within the interval", _SHARE),
        },
    ),
}
_IN_TIME = {
    "list": ("precision", "expected", "recall_so_far"),
    "classes": ("auc",),
    "scores": ("rmse",),
}
# A stated rate is called wrong if it is off beyond chance and by this much; a mean score, if by
# this share of the typical error.
_RATE_OFF, _SCORE_OFF = 0.05, 0.2
_HELP_CHANGES_OUTCOMES = (
    "Help changes outcomes: a listed student who was helped and then did well counts here as a "
    "false alarm."
)


def follow_up_report(follow_up: FollowUp, source: str) -> str:
    """The HTML page."""
    notes = [finding.text for finding in follow_up.findings if not finding.warning]
    opening: list[Block] = [Bullets(summary(follow_up))]
    if doubts := cautions(follow_up):
        opening.append(Bullets(doubts, "Where they were wrong, or are hard to judge", warning=True))
    sections = [
        Section("In short", opening),
        Section("Overall and over time", _over_time(follow_up)),
        Section(f"By {follow_up.per}", _by_group(follow_up)),
        Section("Notes", [Bullets([*notes, _HELP_CHANGES_OUTCOMES])]),
    ]
    return render(f"What happened: {follow_up.outcome or follow_up.target}", source, sections)


def follow_up_figures(follow_up: FollowUp) -> dict[str, Any]:
    """For each result's name, the figures that it has, and those of its `groups`."""
    figures = {
        name: {
            "target": follow_up.target,
            "outcome": follow_up.outcome,
            **row,
            "per": follow_up.per,
            "groups": {},
        }
        for name, row in zip(follow_up.scores.index, _records(follow_up.scores), strict=True)
    }
    for (name, group), row in zip(
        follow_up.by_group.index, _records(follow_up.by_group), strict=True
    ):
        figures[name]["groups"][group] = row
    return figures


def summary(follow_up: FollowUp) -> list[str]:
    """A sentence for each result."""
    return [
        f"{name}: {_in_words(row.dropna(), follow_up.outcome)}"
        for name, row in follow_up.scores.iterrows()
    ]


def cautions(follow_up: FollowUp) -> list[str]:
    """Where what was stated did not hold, overall and in groups."""
    found = [finding.text for finding in follow_up.findings if finding.warning]
    for name, row in follow_up.scores.iterrows():
        row = row.dropna()
        if row["students"] < SMALLEST_GROUP:
            found.append(f"{name} has too few students with an outcome to judge it by.")
        elif _no_better_than_chance(row):
            found.append(f"{name} was not clearly better than choosing students at random.")
        groups = _groups_of(follow_up, name).iterrows()
        off = {group: part for group, part in groups if _is_off(part)}
        if _is_off(row):
            found.append(f"{name} {_error(row)}.")
        if off:
            worst, *others = sorted(off, key=lambda g: -abs(off[g]["expected"] - off[g]["real"]))
            also = f" It was also off in {listed(others, 5)}." if others else ""
            found.append(f"Where {follow_up.per} is {worst!r}, {name} {_error(off[worst])}.{also}")
    return found


def _no_better_than_chance(row: pd.Series) -> bool:
    if "base_rate" in row:
        return bool(row["precision_low"] <= row["base_rate"])
    return bool(row.get("auc_low", 1) <= 0.5)


def _error(row: pd.Series) -> str:
    shown = (_AMOUNT if pd.notna(row.get("rmse")) else _SHARE).format
    return f"expected {shown(row['expected'])} on average, and the truth was {shown(row['real'])}"


def _is_off(row: pd.Series) -> bool:
    if pd.isna(row.get("expected")):
        return False
    least = _SCORE_OFF * row["rmse"] if pd.notna(row.get("rmse")) else _RATE_OFF
    beyond_chance = not row["real_low"] <= row["expected"] <= row["real_high"]
    return bool(beyond_chance and abs(row["expected"] - row["real"]) > least)


def _in_words(row: pd.Series, outcome: str | None) -> str:
    students = counted(int(row["students"]), "student")
    if row["kind"] == "list":
        text = (
            f"{row['precision']:.0%} of the {students} listed had {outcome}, where the list said "
            f"{row['expected']:.0%}."
        )
        if "base_rate" in row:
            text += f" Of all students counted, {row['base_rate']:.0%} did."
        return text + (f" It reached {row['recall']:.0%} of the cases." if "recall" in row else "")
    words = {
        "auc": "AUC {:.3f}",
        "accuracy": "accuracy {:.0%}",
        "rmse": "RMSE {:,.2f}",
        "coverage": "{:.0%} within their " + ("interval" if "rmse" in row else "plausible classes"),
    }
    figures = [pattern.format(row[name]) for name, pattern in words.items() if name in row]
    return f"{', '.join(figures) or 'no score can be given'} for {students}."


def _over_time(follow_up: FollowUp) -> list[Block]:
    blocks: list[Block] = []
    for kind, rows in follow_up.scores.groupby("kind", sort=False):
        title, columns = _COLUMNS[kind]
        caption = "95% intervals are in brackets."
        if kind == "list":
            caption += (
                " All students are those in the table of outcomes, of the same course or cohort "
                "where the list has only one. The notes say whether those who had left count."
            )
        blocks.append(_table(rows, kind, "File", title, caption))
        lines = {columns[name][0]: rows[name] for name in _IN_TIME[kind] if name in rows}
        if len(rows) > 1 and lines:
            label = "Share" if kind == "list" else next(iter(lines))
            figure = charts.trends(list(rows.index), lines, label, percent=kind == "list")
            blocks.append(Picture(figure, f"{title} over time"))
    return blocks


def _by_group(follow_up: FollowUp) -> list[Block]:
    blocks: list[Block] = [
        _table(groups, kind, str(follow_up.per), name, "")
        for name, kind in follow_up.scores["kind"].items()
        if len(groups := _groups_of(follow_up, name))
    ]
    rule = (
        f"A figure needs at least {SMALLEST_GROUP} students. Smaller groups are pooled or left out."
    )
    return [rule, *blocks] if blocks else []


def _groups_of(follow_up: FollowUp, name: str) -> pd.DataFrame:
    groups = follow_up.by_group
    return groups[groups.index.get_level_values("result") == name].droplevel("result")


def _table(rows: pd.DataFrame, kind: str, label: str, title: str, caption: str) -> Table:
    rows = rows.dropna(axis=1, how="all")
    table = {label: rows.index, "Listed" if kind == "list" else "Students": rows["students"].array}
    formats = {}
    for name, (heading, pattern) in _COLUMNS[kind][1].items():
        if name in rows:
            has_interval = f"{name}_low" in rows
            table[heading] = (
                with_interval(rows, name, pattern) if has_interval else rows[name].array
            )
            formats[heading] = pattern
    return Table(pd.DataFrame(table), title, caption, formats)


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    counts = dict.fromkeys(table.columns.intersection(["students", "cases"]), "Int64")
    rows = json.loads(table.astype(counts).to_json(orient="records"))
    return [{name: value for name, value in row.items() if value is not None} for row in rows]
