"""Some traits of groups of students, side by side."""

import pandas as pd

from edutree.checks.privacy import SMALLEST_GROUP
from edutree.report.parts import Block, Table

# As many as fit across a page.
_MOST_ACROSS = 10


def traits_table(traits: pd.DataFrame, heading: str, group_word: str) -> pd.DataFrame:
    """From `group_traits`: a row for each trait, and a column for each group and for all."""
    traits = traits.drop_duplicates(["trait", "group"])
    levels = traits.pivot(index="trait", columns="group", values="level").iloc[:, :_MOST_ACROSS]
    levels = levels.reindex(traits["trait"].unique()).rename(columns=f"{group_word} {{}}".format)
    levels = levels.assign(All=traits.groupby("trait")["overall"].first())
    return levels.rename_axis(index=heading, columns=None).reset_index()


def audit_table(traits: pd.DataFrame, group_word: str) -> pd.DataFrame:
    """`traits_table` without the rows that add nothing.

    Those are a value too rare for most groups to have a figure, and the second of two values.
    """
    if traits.empty:
        return traits
    has_figure = traits["level"].str.match(r"[-\d]").groupby(traits["trait"]).transform("mean")
    of_column = traits.groupby("column")["trait"]
    is_second = (of_column.transform("nunique") == 2) & ~traits["trait"].str.endswith("missing")
    is_second &= traits["trait"] != of_column.transform("first")
    return traits_table(traits[(has_figure >= 0.5) & ~is_second], "Audited column", group_word)


def traits_block(table: pd.DataFrame, title: str, caption: str) -> list[Block]:
    """The result of `traits_table` for a report, or nothing if it is empty."""
    caption += (
        " Figures are averages, or shares of the students with a value. “Under” and “over” stand "
        f"in where a share would single out fewer than {SMALLEST_GROUP} students."
    )
    return (
        [Table(table, title, caption, dict.fromkeys(table.columns[1:], "{}"))] if len(table) else []
    )
