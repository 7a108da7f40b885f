"""What the caller of `read_table` has settled."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

from edutree.runtime import check_choice

Kind: TypeAlias = Literal["number", "boolean", "date", "category", "text"]


@dataclass(frozen=True)
class Options:
    sheet: str | Sequence[str] | None
    encoding: str | None
    header: bool | None
    types: Mapping[str, Kind]
    other_columns: Kind | None
    decimal: str | None
    day_first: bool | None

    def __post_init__(self) -> None:
        for name, kind in self.types.items():
            check_choice(f"types[{name!r}]", kind, get_args(Kind))
        check_choice("other_columns", self.other_columns, [None, *get_args(Kind)])
        check_choice("decimal", self.decimal, [None, ".", ","])
        for name in ("header", "day_first"):
            # By their text, because pandas' `header=0` equals False and means the opposite.
            check_choice(name, repr(getattr(self, name)), ["None", "True", "False"])

    def kind_of(self, name: str) -> Kind | None:
        return self.types.get(name, self.other_columns)

    def respell(self, names: list[str], notes: list[str]) -> list[str]:
        """Rename a column that differs from one in `types` only by case, spaces or underscores."""
        keys = [_loosely(name) for name in names]
        present, respelled = set(names), list(names)
        for wanted in self.types:
            if wanted not in present and keys.count(_loosely(wanted)) == 1:
                place = keys.index(_loosely(wanted))
                if respelled[place] not in self.types:
                    respelled[place] = wanted
                    notes.append(f"Column {names[place]!r} was taken to be {wanted!r}.")
        return respelled


def _loosely(name: object) -> str:
    return re.sub(r"[\s_]+", " ", str(name)).strip().casefold()
