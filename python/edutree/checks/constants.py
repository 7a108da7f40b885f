"""Columns that never vary."""

import pandas as pd

from edutree.checks.table import CheckedTable

_TEXT = "Left out {}: empty, or the same in every row."


def leave_out_constants(checked: CheckedTable) -> CheckedTable:
    """Leave out the columns that are empty, or the same for every student."""
    names = checked.examine(_is_constant, checked.optional)
    return checked.set_aside(names, "left out: never varies").noting("constant", _TEXT, names)


def _is_constant(cells: pd.Series) -> bool:
    # A column of ticks and empty cells does vary. Most columns show that in their first rows.
    return all(len(part.unique()) <= 1 for part in (cells.array[:100], cells.array))
