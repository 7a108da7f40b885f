"""The columns of a list or of predictions, found again after staff have worked in the file."""

from dataclasses import dataclass
from typing import Literal, Self, TypeAlias

import pandas as pd

from edutree.errors import InputError
from edutree.prediction.reasons import N_REASONS
from edutree.wording import listed, matching_columns

Kind: TypeAlias = Literal["list", "classes", "scores"]

# For each kind of result, the columns that it must have, and its others.
_COLUMNS: dict[Kind, tuple[list[str], list[str]]] = {
    "list": (["rank", "probability"], ["status", *(f"reason_{n + 1}" for n in range(N_REASONS))]),
    "scores": (["prediction", "low", "high"], []),
    "classes": (["prediction", "plausible"], ["review"]),
}


@dataclass(frozen=True)
class Layout:
    """`renamed` has our name for each column whose capitals have changed.

    `classes` have a column of probabilities each. `labels` are the user's own columns.
    """

    kind: Kind
    renamed: dict[str, str]
    classes: dict[str, str]
    labels: list[str]

    @classmethod
    def of(cls, columns: pd.Index, name: str) -> Self:
        """`name` says which table this is, in an error."""
        for kind, (needed, others) in _COLUMNS.items():
            own = [*needed, *others, "caution", "row"]
            renamed = matching_columns(own, columns)
            names = [renamed.get(column, column) for column in columns]
            if set(needed) <= set(names):
                classes = _class_columns(names) if kind == "classes" else {}
                labels = [column for column in names if column not in [*own, *classes.values()]]
                return cls(kind, renamed, classes, labels)
        raise InputError(
            f"{name} is neither a list nor predictions: it has {listed(columns)}, but not 'rank' "
            "and 'probability', or 'prediction' and its companions. Give what `flag` or `predict` "
            "made."
        )

    @property
    def numbers(self) -> list[str]:
        """The columns of figures."""
        return list(self.classes.values()) if self.kind == "classes" else _COLUMNS[self.kind][0]


def _class_columns(names: list[str]) -> dict[str, str]:
    """A copied column such as `p_email` stands before the prediction, unless staff moved it."""
    found = [name for name in names if name[:2].lower() == "p_"]
    after = [name for name in found if names.index(name) > names.index("prediction")]
    return {name[2:]: name for name in (after if len(after) > 1 else found)}
