"""The stored form of `edutree.encoding`."""

from operator import attrgetter
from typing import Any, Literal

import numpy as np

from edutree.storage.field_types import Array, Vector
from edutree.storage.kinds import ABSENT, Fields, Kind, TableEstimator, class_of, stated_fields
from edutree.storage.migration import Record, from_version_1


class Column(Kind, at="edutree.encoding:Column"):
    name: str
    kind: Literal["number", "boolean", "date", "category"]
    categories: tuple[str, ...]
    counts: tuple[int, ...]
    ordered: bool
    n_missing: int
    date_format: str = "ISO8601"


@from_version_1("Column")
def _rename_gaps(column: Record) -> None:
    column.rename(gaps="n_missing")


class Schema(Kind, at="edutree.encoding:Schema"):
    """A column of plain numbers is only its name, as a table may have thousands."""

    columns: tuple[Column | str, ...]
    named: bool

    @classmethod
    def to_fields(cls, instance: Any) -> Fields:
        details = attrgetter(*stated_fields(Column).keys() - {"name"})
        plain = details(class_of(Column)(""))
        columns = (each.name if details(each) == plain else each for each in instance.columns)
        return super().to_fields(instance) | {"columns": tuple(columns)}

    @classmethod
    def from_fields(cls, fields: Fields) -> Any:
        plain = class_of(Column)
        columns = (plain(each) if isinstance(each, str) else each for each in fields["columns"])
        return super().from_fields(fields | {"columns": tuple(columns)})


class Shift(Kind, at="edutree.encoding.shifts:Shift"):
    feature: int
    knots: Vector[np.float64]
    offsets: Vector[np.float64]


class TermColumn(Kind, at="edutree.encoding.terms:TermColumn"):
    place: int
    width: int
    is_text: bool


class Encoder(Kind, at="edutree.encoding:Encoder"):
    schema: Schema
    shifts: tuple[Shift, ...] = ()


class TermEncoder(Encoder, at="edutree.encoding.terms:TermEncoder"):
    term_columns: tuple[TermColumn, ...]


class OrdinalEncoder(Encoder, at="edutree.encoding.encoder:OrdinalEncoder"): ...


class Scaler(Kind, at="edutree.encoding:Scaler"):
    centre: Array[np.floating[Any]]
    factor: Array[np.floating[Any]]


class Supervised(TableEstimator):
    """A classifier has classes, and a regressor the centre and scale of its target."""

    encoder_: Encoder
    classes_: Vector[Any] = ABSENT
    target_centre_: float = ABSENT
    target_scale_: float = ABSENT
