"""pandas objects as lists and NumPy arrays, so that a file outlives pandas' own layouts."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa


def split_values(values: Any) -> dict[str, Any]:
    """The values of a Series or an Index."""
    dtype = values.dtype
    if isinstance(dtype, np.dtype):
        return {"type": "numpy", "values": values.to_numpy()}
    if isinstance(dtype, pd.CategoricalDtype):
        return {
            "type": "category",
            "values": values.array.codes,
            "categories": dtype.categories,
            "ordered": bool(dtype.ordered),
        }
    if isinstance(dtype, pd.ArrowDtype):
        return {"type": "arrow", "values": pa.array(values.array).to_pylist()}
    return {"type": str(dtype), "values": values.to_numpy(dtype=object, na_value=None).tolist()}


def join_values(parts: dict[str, Any]) -> Any:
    """The array that `split_values` took apart."""
    match parts["type"]:
        case "numpy":
            return parts["values"]
        case "category":
            return pd.Categorical.from_codes(parts["values"], parts["categories"], parts["ordered"])
        case "arrow":
            return pd.arrays.ArrowExtensionArray(pa.array(parts["values"]))
        case dtype:
            return pd.Series(parts["values"], dtype=dtype).array


def split(value: Any) -> tuple[str, list[Any]]:
    """The tag and the parts of a DataFrame, a Series or an Index."""
    if isinstance(value, pd.DataFrame):
        columns = [split_values(column) for _, column in value.items()]
        return "frame", [columns, value.columns, value.index]
    if isinstance(value, pd.Series):
        return "series", [split_values(value), value.name, value.index]
    levels = [split_values(value.get_level_values(level)) for level in range(value.nlevels)]
    return "index", [levels, list(value.names)]


def _join_series(parts: dict[str, Any], name: Any, index: Any) -> Any:
    values = join_values(parts)
    return pd.Series(values, index=index, name=name, dtype=values.dtype)


def _join_frame(columns: list[dict[str, Any]], names: Any, index: Any) -> Any:
    rows = pd.RangeIndex(len(index))
    series = {place: _join_series(parts, None, rows) for place, parts in enumerate(columns)}
    return pd.DataFrame(series, index=rows).set_axis(names, axis=1).set_axis(index)


def _join_index(levels: list[dict[str, Any]], names: list[Any]) -> Any:
    arrays = [join_values(level) for level in levels]
    if len(arrays) > 1:
        return pd.MultiIndex.from_arrays(arrays, names=names)
    return pd.Index(arrays[0], name=names[0], dtype=arrays[0].dtype, tupleize_cols=False)


JOINERS = {"frame": _join_frame, "series": _join_series, "index": _join_index}
