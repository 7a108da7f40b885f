"""SPSS, Stata and SAS files, read with pyreadstat."""

import io
from collections import Counter
from collections.abc import Mapping
from functools import partial
from typing import Any

import pandas as pd
import pyarrow as pa
import pyreadstat

from edutree.errors import InputError
from edutree.tables import limits
from edutree.tables.formats.source import Statistical
from edutree.tables.formats.typed_columns import typed_grid
from edutree.tables.grid import Grid, number_text
from edutree.tables.notes import Notes
from edutree.tables.options import Options
from edutree.tables.values.remarks import Remarks, as_notes
from edutree.wording import listed

_PROGRAMS = {"sav": "SPSS", "por": "SPSS", "dta": "Stata", "sas7bdat": "SAS", "xport": "SAS"}


def read_statistical(data: bytes, kind: Statistical, options: Options, notes: Notes) -> Grid:
    frame, about = _read(data, kind, options.encoding)
    columns, remarks = [], {}
    labelled: list[str] = []
    partly: list[str] = []
    for name, values in frame.items():
        labels = about.variable_value_labels.get(name, {})
        declared = _declared_missing(name, values, about)
        remarks[name] = Remarks(missing=_count_codes(values[declared], labels))
        values = values.mask(declared).infer_objects()
        present = values.dropna()
        has_label = present.isin(list(labels))
        if has_label.any() and options.kind_of(name) != "number":
            # A scale that is labelled only at its ends is an amount.
            if has_label.all() or options.kind_of(name) == "category":
                values = values.map(partial(_label, labels), na_action="ignore")
                labelled.append(name)
            else:
                partly.append(name)
        elif values.dtype.kind == "f" and (values.abs() < 2**53).all() and not (values % 1).any():
            values = values.astype("int64")  # SPSS and SAS store every number as a float.
        columns.append(pa.array(values))
    if labelled:
        notes.add(f"The codes in {listed(labelled)} were replaced by their value labels.")
    if partly:
        notes.add(f"The codes in {listed(partly)} were kept, because only some have a label.")
    notes.texts += as_notes(remarks)
    notes.questions |= {name: text for name, text in about.column_names_to_labels.items() if text}
    return typed_grid(list(frame.columns), columns, options, notes)


def _read(data: bytes, kind: Statistical, encoding: str | None) -> tuple[pd.DataFrame, Any]:
    settings: dict[str, Any] = {}
    if kind in ("sav", "dta", "sas7bdat"):
        settings["user_missing"] = True  # So that they can be counted before they are removed.
    if encoding and kind != "por":
        settings["encoding"] = encoding
    read = partial(getattr(pyreadstat, f"read_{kind}"), **settings)
    try:
        _, about = read(io.BytesIO(data), metadataonly=True)
        width = max(about.number_columns, 1)
        # A file that does not state its rows stores them uncompressed, at about 8 bytes a cell.
        limits.check_shape(about.number_rows or len(data) // (8 * width), width)
        frame, about = read(io.BytesIO(data))
    except InputError:
        raise
    except (
        pyreadstat.ReadstatError,
        pyreadstat.PyreadstatError,
        ValueError,
        OverflowError,
    ) as error:
        about_text = isinstance(error, UnicodeError) or any(
            word in str(error) for word in ("encoding", "character set")
        )
        remedy = "Name its encoding with `encoding=`" if about_text else "Export it again"
        raise InputError(
            f"it cannot be read as a file from {_PROGRAMS[kind]} ({str(error)[:100]}). {remedy}."
        ) from error
    return frame, about


def _declared_missing(name: str, values: pd.Series, about: Any) -> pd.Series:
    """SPSS declares ranges of values, and Stata and SAS have letters such as `.a`."""
    declared = values.isin(about.missing_user_values.get(name, []))
    for span in about.missing_ranges.get(name, []):
        is_one = span["lo"] == span["hi"]
        declared |= values == span["lo"] if is_one else values.between(span["lo"], span["hi"])
    return declared


def _count_codes(codes: pd.Series, labels: Mapping[Any, str]) -> Counter[str]:
    return Counter(_label(labels, code) for code in codes.tolist())


def _label(labels: Mapping[Any, str], code: Any) -> str:
    return labels.get(code) or (number_text(code) if isinstance(code, float) else str(code))
