"""Reading back what `flag` or `predict` wrote."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from edutree.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


def read_result(path: Path) -> "pd.DataFrame":
    """IDs stay as written. Figures are numbers, also if staff saved them with decimal commas.

    A workbook's notes give back the `attrs` that tell a list's outcome and day.
    """
    from edutree.prediction.layout import Layout
    from edutree.prediction.list_notes import OUTCOME_NOTE, stated_in
    from edutree.tables import read_table

    columns = read_table(path, 0, header=True, other_columns="text").columns
    layout = Layout.of(columns, f"The first table in {path.name}")
    types: dict[str, Any] = dict.fromkeys(layout.numbers, "number")
    table = read_table(path, 0, header=True, types=types, other_columns="text")
    if path.suffix.lower() == ".xlsx":
        with suppress(InputError):  # Staff may have removed the sheet.
            notes = read_table(path, "Notes", header=False, other_columns="text").iloc[:, 0]
            table.attrs |= {"outcome": stated_in(notes, OUTCOME_NOTE), "findings": list(notes)}
    return table
