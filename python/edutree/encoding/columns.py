"""One column of a user's table: its kind, and its values as numbers or category codes."""

from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import repeat
from numbers import Real
from typing import Any, Literal, Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree import _core
from edutree.encoding.dates import ISO, date_format, is_blank
from edutree.errors import InputError
from edutree.runtime import fields_only

Kind: TypeAlias = Literal["number", "boolean", "date", "category"]
_Factors: TypeAlias = tuple[NDArray[np.intp], list[Any]]

MISSING = -1
UNSEEN = -2
# The category that stands for all those too rare to be stored by name.
INFREQUENT = "(rare values)"
# Up to this many rows, plain Python beats the fixed cost of a pandas call.
FEW_ROWS = 16
_LARGEST = float(np.finfo(np.float32).max)
_EXAMPLE_DAY = pd.Timestamp("2024-12-31", tz="UTC")
_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("integer", "floating", "mixed-integer-float", "decimal", "empty"), "number"),
    **dict.fromkeys(("timedelta", "timedelta64"), "number"),
    **dict.fromkeys(("date", "datetime", "datetime64"), "date"),
    "boolean": "boolean",
}


def category_text(value: object) -> str:
    """The text by which a category is matched, so that 3, 3.0 and "3" are the same one."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)


def _category_texts(values: list[Any]) -> Iterable[str]:
    return values if set(map(type, values)) == {str} else map(category_text, values)


@dataclass(frozen=True)
class Column:
    """A column as it was at fitting.

    `categories` run from the commonest down, or in their own order if `ordered`, and `counts`
    gives the rows of each. `n_missing` is the number of rows with no category. Dates that
    come as text are read by `date_format`.
    """

    name: str
    kind: Kind = "number"
    categories: tuple[str, ...] = ()
    counts: tuple[int, ...] = ()
    ordered: bool = False
    n_missing: int = 0
    date_format: str = ISO

    @classmethod
    def of(cls, name: str, values: pd.Series, *, categorical: bool = False) -> Self:
        """Describe a column from its values. If `categorical`, numbers too are categories."""
        return cls._describe(name, values, categorical)[0]

    @classmethod
    def learn(
        cls, name: str, values: pd.Series, *, categorical: bool = False
    ) -> tuple[Self, NDArray[Any]]:
        """`of` and `read` at once, which goes through a column of text only once."""
        column, factors = cls._describe(name, values, categorical)
        return column, column.read(values) if factors is None else column._recode(*factors)

    @classmethod
    def _describe(
        cls, name: str, values: pd.Series, categorical: bool
    ) -> tuple[Self, _Factors | None]:
        inferred = pd.api.types.infer_dtype(values, skipna=True)
        if inferred == "complex":
            raise InputError(f"Complex data not supported: make column {name!r} real numbers.")
        # A fold may hold none of a sparse text column's values, and the next rows may.
        may_be_text = values.dtype == object and inferred in _KINDS and values.isna().all()
        if inferred in _KINDS and not (categorical or may_be_text):
            return cls(name, _KINDS[inferred]), None
        ordered = isinstance(values.dtype, pd.CategoricalDtype) and bool(values.dtype.ordered)
        codes, uniques = factorize(values, sort=ordered)
        if not categorical and values.dtype == object and uniques and all(map(_is_number, uniques)):
            return cls(name), None
        if inferred == "string" and not categorical and (spelling := date_format(uniques)):
            return cls(name, "date", date_format=spelling), None
        tally = np.bincount(codes + 1, minlength=len(uniques) + 1).tolist()
        counts: dict[str, int] = {}
        for text, count in zip(_category_texts(uniques), tally[1:], strict=True):
            if count:
                counts[text] = counts.get(text, 0) + count
        # Ties go by text, so that the order of the rows changes nothing.
        texts = list(counts) if ordered else sorted(sorted(counts), key=lambda t: -counts[t])
        sizes = tuple(map(counts.__getitem__, texts))
        return cls(name, "category", tuple(texts), sizes, ordered, tally[0]), (codes, uniques)

    def read(self, values: "pd.Series | NDArray[Any]") -> NDArray[Any]:
        """Positions in `categories` (or `MISSING`, `UNSEEN`); else floats, NaN if missing.

        Dates are days since 1970, and durations are days.
        """
        if self.kind == "category":
            return self._read_categories(values)
        try:
            return _days(values, self.date_format) if self.kind == "date" else _floats(values)
        except (TypeError, ValueError, OverflowError) as error:
            raise InputError(
                f"Column {self.name!r} held {self.kind}s when the model was fitted, but now "
                f"holds something else ({error}); correct those cells or leave them empty."
            ) from error

    def as_floats(self, read: NDArray[Any]) -> NDArray[np.float64]:
        """What `read` gave, as floats with NaN for missing values, also for categories."""
        return np.where(read == MISSING, np.nan, read) if self.kind == "category" else read

    def _read_categories(self, values: "pd.Series | NDArray[Any]") -> NDArray[np.intp]:
        position = self._positions.get
        if len(values) <= FEW_ROWS:
            return np.array(
                [
                    MISSING if pd.isna(v) is True else position(category_text(v), UNSEEN)
                    for v in values
                ]
            )
        texts = _arrow_texts(values)
        return self._recode(*factorize(values)) if texts is None else self._read_texts(texts)

    def _read_texts(self, texts: Any) -> NDArray[np.intp]:
        _, offsets, letters = texts.buffers()
        ends = np.frombuffer(offsets, np.int64, len(texts) + 1, 8 * texts.offset)
        positions = self._in_core.positions(ends, np.frombuffer(letters or b"", np.uint8), UNSEEN)
        if texts.null_count:
            positions[np.asarray(texts.is_null())] = MISSING
        return positions

    def _recode(self, codes: NDArray[np.intp], uniques: list[Any]) -> NDArray[np.intp]:
        positions = map(self._positions.get, _category_texts(uniques), repeat(UNSEEN))
        return np.array([*positions, MISSING]).take(codes)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {text: position for position, text in enumerate(self.categories)}

    @cached_property
    def _in_core(self) -> _core.Categories:
        return _core.Categories([text.encode(errors="surrogatepass") for text in self.categories])

    __getstate__ = fields_only


def check_finite(name: str, values: NDArray[Any]) -> None:
    """Refuse a column with infinities, or numbers that would be infinite in single precision."""
    beyond = np.flatnonzero(np.abs(values) > _LARGEST)
    if len(beyond):
        raise InputError(
            f"Column {name!r} holds infinity or a number beyond 3e38 ({values[beyond[0]]}); "
            "replace such values with ordinary numbers or leave them empty."
        )


def factorize(values: Any, sort: bool = False) -> _Factors:
    """Each cell's position among the distinct values, or `MISSING`; a value may go unused."""
    if isinstance(values.dtype, pd.CategoricalDtype) and len(values.dtype.categories) < len(values):
        return values.array.codes.astype(np.intp), values.dtype.categories.tolist()
    try:
        codes, uniques = pd.factorize(values, sort=sort)
    except (TypeError, NotImplementedError) as error:
        raise InputError(
            f"Column {getattr(values, 'name', '')!r} holds lists or other compound values; "
            "give one number, date or text a cell."
        ) from error
    return codes, uniques.tolist()


def _arrow_texts(values: Any) -> Any:
    """The cells as one Arrow array of `large_string`, if pandas holds them as Arrow's text."""
    cells = getattr(values, "array", None)
    if not isinstance(cells, pd.arrays.ArrowExtensionArray):
        return None
    chunks = cells.__arrow_array__()
    if chunks.type not in ("string", "large_string"):
        return None
    return chunks.cast("large_string").combine_chunks()


def _is_number(value: object) -> bool:
    return isinstance(value, Real | Decimal) and not isinstance(value, bool)


def _floats(values: Any) -> NDArray[np.float64]:
    if values.dtype.kind in "Mc":
        return _only_missing(values, f"values of type {values.dtype}")
    if values.dtype.kind == "m":
        return np.asarray(pd.Series(values) / pd.Timedelta(days=1), dtype=np.float64)
    try:
        return np.asarray(values, dtype=np.float64)
    except TypeError:
        # pandas' own missing value and durations held as objects.
        cells = [np.nan if pd.isna(value) else value for value in values]
        day = pd.Timedelta(days=1)
        return np.array([c / day if hasattr(c, "days") else c for c in cells], dtype=np.float64)


def _days(values: Any, spelling: str) -> NDArray[np.float64]:
    if pd.api.types.infer_dtype(values) in ("integer", "floating", "mixed-integer-float"):
        return _only_missing(values, "numbers")
    # The format is never guessed anew: 01/02/2024 could be either of two days.
    cells = pd.Series(values)
    dates = pd.to_datetime(cells, utc=True, format=spelling, errors="coerce")
    for text in map(str, cells[dates.isna()].dropna() if dates.hasnans else ()):
        if not is_blank(text):
            example = _EXAMPLE_DAY.strftime("%Y-%m-%d" if spelling == ISO else spelling)
            raise ValueError(f"{text!r} is not a date written like {example}")
    return _floats(dates - pd.Timestamp(0, unit="s", tz="UTC"))


def _only_missing(values: Any, otherwise: str) -> NDArray[np.float64]:
    """An empty column may come as any type."""
    if not pd.isna(values).all():
        raise TypeError(otherwise)
    return np.full(len(values), np.nan)
