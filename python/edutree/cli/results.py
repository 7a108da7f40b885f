"""Reading back what `flag` or `predict` wrote."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

_NUMBERS = ("rank", "probability", "low", "high")


def read_result(path: Path) -> "pd.DataFrame":
    """IDs stay as written. Figures are numbers, also if staff saved them with decimal commas."""
    from edutree.tables import read_table

    table = read_table(path, header=True, other_columns="text")
    names = list(table.columns)
    start = next((n for n, name in enumerate(names) if name in ("rank", "prediction")), len(names))
    numbers = [name for name in names[start:] if name in _NUMBERS or name.startswith("p_")]
    types: dict[str, Any] = dict.fromkeys(numbers + ["prediction"] * ("low" in numbers), "number")
    return read_table(path, header=True, types=types, other_columns="text") if types else table
