"""The target and the rows' weights, checked and as plain arrays."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.exceptions import DataConversionWarning

from edutree.errors import InputError
from edutree.primitives.trees import MAX_CLASSES


def encode_classes(y: Any, n_rows: int) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """The sorted classes, in the caller's own type, and each row's position among them."""
    labels = target_column(y, n_rows)
    try:
        codes, uniques = pd.factorize(labels)
    except TypeError as error:
        raise InputError("y holds lists or other compound values; give one label a row.") from error
    found = np.asarray(uniques)
    if found.dtype == object and pd.api.types.infer_dtype(found) != "string":
        found = pd.Series(found, dtype=object).infer_objects().to_numpy()
    if found.dtype.kind == "f" and not (np.isfinite(found) & (found == found.round())).all():
        raise InputError(
            "Unknown label type: y holds continuous or infinite numbers, not classes. "
            "Use a regressor, or cut the numbers into bands."
        )
    if len(found) < 2:
        raise InputError(
            f"y has only one class, {found.tolist()[0]!r}, so there is nothing to tell apart; "
            "give rows of at least two."
        )
    check_class_count(len(found))
    try:
        classes, positions = np.unique(found, return_inverse=True)
    except TypeError as error:
        raise InputError("y mixes numbers and text; write every label the same way.") from error
    return classes, positions[codes]


def in_declared_order(
    y: Any, classes: NDArray[Any], codes: NDArray[np.intp]
) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """What `encode_classes` gave, rearranged if `y` is an ordered categorical or a polars enum."""
    dtype = getattr(y, "dtype", None)
    is_enum = type(dtype).__name__ == "Enum"
    if dtype is None or not (is_enum or getattr(dtype, "ordered", False)):
        return classes, codes
    order = np.argsort(pd.Index(list(dtype.categories)).get_indexer(classes))
    return classes[order], np.argsort(order)[codes]


def check_class_count(count: int) -> None:
    if count > MAX_CLASSES:
        raise InputError(
            f"y has {count:,} classes, and the limit is {MAX_CLASSES:,}. "
            "If it holds numbers use a regressor; otherwise merge classes."
        )


def encode_numbers(y: Any, n_rows: int) -> NDArray[np.float64]:
    """A regression target as finite floats."""
    column = target_column(y, n_rows)
    if column.dtype.kind in "mM":
        raise InputError("y holds dates or durations; turn them into numbers, such as days.")
    try:
        values = np.asarray(column, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"y is not all numbers ({error}); correct it, or use a classifier."
        ) from error
    if not (np.abs(values) < 1e100).all():
        raise InputError("y holds infinity or a number beyond 1e100; correct or drop those rows.")
    return values


def row_weights(
    sample_weight: Any,
    n_rows: int,
    *,
    class_weight: str | Mapping[Any, float] | None = None,
    classes: NDArray[Any] | None = None,
    codes: NDArray[np.intp] | None = None,
) -> NDArray[np.float64] | None:
    """`sample_weight` times each row's class weight, or None if neither is given."""
    if sample_weight is None and class_weight is None:
        return None
    weights = np.ones(n_rows)
    if sample_weight is not None:
        given = _checked(sample_weight, "sample_weight")
        if given.shape not in ((), (n_rows,)):
            raise InputError(
                f"sample_weight has shape {given.shape} for {n_rows} rows; give one number a row."
            )
        weights *= given
    if class_weight is not None and classes is not None and codes is not None:
        totals = np.bincount(codes, weights, minlength=len(classes))
        weights *= _class_weights(class_weight, classes, totals)[codes]
    if not weights.any():
        raise InputError("Every weight is zero; give at least one row a non-zero weight.")
    return weights


def _class_weights(
    class_weight: object, classes: NDArray[Any], totals: NDArray[Any]
) -> NDArray[np.float64]:
    if isinstance(class_weight, Mapping):
        labels = classes.tolist()
        unknown = [label for label in class_weight if label not in labels]
        # A fold may lack a rare class, so a spare label is a mistake only if one has no weight.
        if unknown and any(label not in class_weight for label in labels):
            raise InputError(
                f"class_weight names {unknown[0]!r}, which is none of the classes {labels}."
            )
        return _checked([class_weight.get(label, 1.0) for label in labels], "class_weight")
    if not isinstance(class_weight, str) or class_weight != "balanced":
        raise InputError(
            f"class_weight={class_weight!r} is not allowed; give None, 'balanced' or a dict."
        )
    mean = totals.sum() / max(np.count_nonzero(totals), 1)
    return np.asarray(mean / np.where(totals > 0, totals, np.inf), dtype=np.float64)


def _checked(given: Any, name: str) -> NDArray[np.float64]:
    try:
        weights = np.asarray(given, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} is not all numbers ({error}); correct it.") from error
    if not ((weights >= 0) & (weights <= 1e100)).all():
        raise InputError(
            f"{name} holds a negative, infinite, huge or missing value; give 0 to 1e100."
        )
    return weights


def target_column(y: Any, n_rows: int) -> Any:
    """`y` as a Series or an array, with a value for every row."""
    if y is None:
        raise InputError("This model requires y to be passed, but the target y is None.")
    if np.ma.is_masked(y):
        raise _missing_error(y.mask)
    try:
        column = y if isinstance(y, pd.Series) else np.asarray(y)
    except ValueError as error:
        raise InputError("y holds lists of different lengths; give one value a row.") from error
    if isinstance(y, list | tuple) and column.dtype.kind == "U":
        # NumPy would spell a missing value among text as "nan".
        column = np.array(y, dtype=object)
    if column.ndim == 2 and column.shape[1] == 1:
        warnings.warn(
            "A column-vector y was passed when a 1d array was expected; it was flattened.",
            DataConversionWarning,
            stacklevel=4,
        )
        column = column[:, 0]
    if column.shape != (n_rows,):
        raise InputError(
            f"y should be a 1d array with one value for each of the {n_rows} rows of X, "
            f"but has shape {column.shape}."
        )
    if column.dtype.kind == "c":
        raise InputError("Complex data not supported: make y real numbers or classes.")
    if (missing := np.asarray(pd.isna(column))).any():
        raise _missing_error(missing)
    return column


def _missing_error(missing: NDArray[np.bool_]) -> InputError:
    return InputError(
        f"y is missing (NaN) in {missing.sum():,} row(s), first at position {missing.argmax()}; "
        "drop those rows or fill in their outcome."
    )
