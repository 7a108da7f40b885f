"""The parts of a study's report that judge a list of students to help."""

import pandas as pd

from edutree.checks.privacy import SMALLEST_GROUP
from edutree.plots import charts
from edutree.plots.style import FULL
from edutree.prediction.ranking import list_length
from edutree.report.parts import Block, Picture, Section, Table
from edutree.study.study import Study

_SHARES_SHOWN = (0.05, 0.1, 0.2, 0.3, 0.5)


def reach_section(study: Study) -> Section:
    """How many of those at risk each length of list reaches."""
    title = "How long a list to make"
    if (reach := study.assessment.tables.get("reach")) is None:
        return Section(title, [])
    outcomes = dict(list(reach.groupby("outcome", sort=False)))
    prefix = f"{study.target.name} = "
    lines = {
        name.removeprefix(prefix): ([0, *rows["share"]], [0, *rows["recall"]])
        for name, rows in outcomes.items()
    }
    figure = charts.curves(
        lines, "Share of students on the list", "Cases reached", diagonal="random list", width=FULL
    )
    blocks: list[Block] = [
        "The flag command ranks students by an outcome. A longer list reaches more of those who "
        "will have it, and takes in more who will not."
    ]
    blocks += [_reach_table(name, rows) for name, rows in outcomes.items()]
    blocks.append(Picture(figure, "Cases reached by each length of list"))
    return Section(title, [*blocks, *_lists_by_group(study)])


def audit_section(study: Study) -> Section:
    """Each group's size, flag rate, miss rate and calibration."""
    title = "Audit by group"
    assessment = study.assessment
    if (audit := assessment.tables.get("audit")) is None:
        return Section(title, [])
    length = list_length(assessment.top, assessment.n_held_out)
    blocks: list[Block] = [
        f"The model never saw these columns, but others can stand in for them. Take a list of the "
        f"top {length:,} of the {assessment.n_held_out:,} test students. The flag rate is the "
        "share of a group on that list, and the miss rate the share of the group's real cases who "
        "are not on it. A group's calibration is good where the expected rate lies within the "
        "real rate's interval."
    ]
    caption = f"95% intervals are in brackets. A rate needs at least {SMALLEST_GROUP} students."
    for outcome, rows in audit.groupby("outcome", sort=False):
        table = pd.DataFrame(
            {
                "Column": rows["column"].mask(rows["column"].duplicated(), ""),
                "Group": rows["group"],
                "Size": rows["size"],
                "Flag rate": with_interval(rows, "flag_rate"),
                "Miss rate": with_interval(rows, "miss_rate"),
                "Expected rate": rows["expected"],
                "Real rate": with_interval(rows, "real"),
            }
        )
        if "mean_error" in rows:
            table["Predicted minus real"] = with_interval(rows, "mean_error", "{:+z.2f}")
        blocks.append(Table(table, outcome, caption, dict.fromkeys(table.columns[3:], "{:.0%}")))
    return Section(title, blocks)


def with_interval(table: pd.DataFrame, name: str, pattern: str = "{:.0%}") -> list[str | None]:
    """A column as text, each value followed by its `_low` and `_high`."""
    # Unbreakable spaces, so that a narrow cell breaks only before the bracket.
    layout = f"{pattern} ({pattern}\xa0to\xa0{pattern})"
    rows = table[[name, f"{name}_low", f"{name}_high"]].to_numpy(dtype=float)
    return [None if pd.isna(row).any() else layout.format(*row) for row in rows]


def _lists_by_group(study: Study) -> list[Block]:
    if (lists := study.assessment.tables.get("lists")) is None:
        return []
    blocks: list[Block] = []
    for outcome, rows in lists[lists["group"] != ""].groupby("outcome", sort=False):
        table = pd.DataFrame(
            {
                "Group": rows["group"],
                "Students": rows["students"],
                "Real rate": rows["real"],
                "Expected rate": rows["expected"],
                "Real rate on its list": with_interval(rows, "precision"),
                "Expected on its list": rows["stated"],
            }
        )
        formats = dict.fromkeys(table.columns[2:], "{:.0%}") | {"AUC": "{:.2f}"}
        title = f"{outcome}: a list of the top {study.assessment.top} in each group"
        blocks.append(Table(table.assign(AUC=rows["auc"]), title, formats=formats))
    return blocks


def _reach_table(outcome: str, rows: pd.DataFrame) -> Table:
    everyone = rows.iloc[-1]
    rows = rows[rows["share"].isin(_SHARES_SHOWN)]
    table = pd.DataFrame(
        {
            "List": rows["share"].map("top {:.0%}".format),
            "Students": rows["students"],
            "Cases reached": rows["reached"],
            "Share of all cases": rows["recall"],
            "Share of the list who are cases": with_interval(rows, "precision"),
        }
    )
    title = f"{outcome}: {everyone['reached']:,} cases among {everyone['students']:,} test students"
    return Table(table, title, formats=dict.fromkeys(table.columns[3:], "{:.0%}"))
