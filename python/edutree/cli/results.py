"""Reading back what `flag` or `predict` wrote."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd


def read_result(path: Path) -> "pd.DataFrame":
    """IDs stay as written. Figures are numbers, also if staff saved them with decimal commas."""
    from edutree.prediction.layout import Layout
    from edutree.tables import read_table

    columns = read_table(path, 0, header=True, other_columns="text").columns
    layout = Layout.of(columns, f"The first table in {path.name}")
    types: dict[str, Any] = dict.fromkeys(layout.numbers, "number")
    return read_table(path, 0, header=True, types=types, other_columns="text")
