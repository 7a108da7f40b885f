"""A column as the writers in Rust take it."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from edutree.tables.text import Texts, bytes_of, offsets_of


class WrittenCells(NamedTuple):
    """Each cell is in one of the parts or is empty. `offsets` cut `text` into cells."""

    numbers: NDArray[np.float64] = np.empty(0)
    integers: NDArray[np.int64] = np.empty(0, np.int64)
    offsets: NDArray[np.int64] = np.empty(0, np.int64)
    text: NDArray[np.uint8] = np.empty(0, np.uint8)

    @classmethod
    def of_texts(cls, texts: Texts) -> Self:
        texts = texts.fill_null("") if texts.null_count else texts
        offsets = offsets_of(texts)
        return cls(offsets=offsets - offsets[0], text=bytes_of(texts)[offsets[0] : offsets[-1]])


def as_arrow(column: "pd.Series | pd.Index") -> Texts:
    """Text or numbers as Arrow spells them, in one piece."""
    values = pa.array(column).cast(pa.large_string())
    return values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values
