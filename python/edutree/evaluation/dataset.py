"""The rows that models are fitted and tested on."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.encoding import Table
from edutree.evaluation.target import Target

Rows: TypeAlias = NDArray[np.intp] | slice


@dataclass(frozen=True)
class Dataset:
    """A `table`, and for each row its value `y` of the target, as `make_target` gives it.

    Rows with the same number in `groups` belong on one side of a split.
    """

    table: Table
    y: pd.Series
    target: Target
    groups: NDArray[np.intp] | None

    @cached_property
    def truth(self) -> NDArray[Any]:
        """The target as numbers, or as positions among its classes."""
        return self.target.encode(self.y)

    @property
    def units(self) -> NDArray[np.intp]:
        """The `groups`, or else a number for each row: what is split and drawn as a whole."""
        return np.arange(len(self.y)) if self.groups is None else self.groups

    def features(self, rows: Rows, columns: list[Any] | None = None) -> Table:
        """Some rows of the table, with all columns or the named ones."""
        if columns is None and not isinstance(self.table, pd.DataFrame):
            return self.table[rows]
        frame = pd.DataFrame(self.table, copy=False)
        return (frame if columns is None else frame[columns]).iloc[rows]

    def groups_of(self, rows: Rows) -> NDArray[np.intp] | None:
        return None if self.groups is None else self.groups[rows]
