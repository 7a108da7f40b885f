"""What the caller of `read_table` has settled."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

from edutree.runtime import check_choice

Kind: TypeAlias = Literal["number", "boolean", "date", "duration", "category", "text"]


@dataclass(frozen=True, kw_only=True)
class Options:
    sheet: str | int | Sequence[str] | None
    encoding: str | None
    header: bool | None
    columns: Collection[str] | None
    types: Mapping[str, Kind]
    other_columns: Kind | None
    decimal: str | None
    day_first: bool | None
    threads: int

    def __post_init__(self) -> None:
        for name, kind in self.types.items():
            check_choice(f"types[{name!r}]", kind, get_args(Kind))
        check_choice("other_columns", self.other_columns, [None, *get_args(Kind)])
        check_choice("decimal", self.decimal, [None, ".", ","])
        for name in ("header", "day_first"):
            # By their text, because pandas' `header=0` equals False and means the opposite.
            check_choice(name, repr(getattr(self, name)), ["None", "True", "False"])

    @property
    def named_columns(self) -> list[str]:
        return list(dict.fromkeys([*self.types, *(self.columns or ())]))

    def wants(self, name: str) -> bool:
        return self.columns is None or name in self.columns

    def kind_of(self, name: str) -> Kind | None:
        return self.types.get(name, self.other_columns) if self.wants(name) else "text"
