"""Whatever the primitives take, as plain lists."""

from typing import Any


def as_values(values: Any) -> list[Any]:
    """A list, array or column as a list."""
    for method in ("to_list", "tolist", "to_pylist"):
        if hasattr(values, method):
            return list(getattr(values, method)())
    return list(values)


def as_rows(table: Any) -> list[Any]:
    """A list of rows, an array or a frame as a list of rows."""
    if hasattr(table, "columns"):
        columns = [as_values(table[name]) for name in table.columns]
        return list(zip(*columns, strict=True))
    return as_values(table)


def is_missing(value: Any) -> bool:
    """Whether `value` is None, NaN, NaT or pandas' NA."""
    try:
        return value is None or bool(value != value)
    except TypeError:  # NA is neither equal nor unequal to itself.
        return True
