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


def traits_block(table: pd.DataFrame, title: str, caption: str) -> list[Block]:
    """The result of `traits_table` for a report, or nothing if it is empty."""
    caption += (
        " Figures are averages, or shares of the students with a value. “Under” and “over” stand "
        f"in where a share would single out fewer than {SMALLEST_GROUP} students."
    )
    return (
        [Table(table, title, caption, dict.fromkeys(table.columns[1:], "{}"))] if len(table) else []
    )
