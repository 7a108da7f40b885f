"""The model and the students that `predict`, `flag` and `check` work on."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from edutree.cli.reading import Source, is_records, load_study
from edutree.cli.records import When, read_records, refuse_without_records
from edutree.errors import InputError

if TYPE_CHECKING:
    from edutree.records.study import RecordsStudy
    from edutree.study.study import Study


@dataclass(frozen=True)
class Inputs:
    """`data` is a table or records, with these `columns`. Records also need the `keywords`.

    `origin` names the file for a workbook's notes, with any warning about reading it.
    """

    study: "Study | RecordsStudy"
    data: Any
    columns: Collection[str]
    keywords: dict[str, Any]
    origin: str


def read_new_students(model: Path, source: Source, when: When) -> Inputs:
    """The study, and the students as the study needs them."""
    from edutree.study.study import Study

    if source.file.suffix == ".edutree" and model.suffix != ".edutree":
        raise InputError(f"{source.file.name} is the model and {model.name} is not; swap the two.")
    study = load_study(model)
    if isinstance(study, Study) == is_records(source.file):
        raise InputError(
            f"{model.name} was fitted on a table, so it needs one, and not records. Fit it on "
            f"{source.file.name}, or write that day's table with `edutree snapshot`."
            if isinstance(study, Study)
            else f"{model.name} was fitted on records, so it needs their .toml file, and not "
            f"{source.file.name}."
        )
    if isinstance(study, Study):
        refuse_without_records(source.file, **vars(when))
        frame = source.read_for(study)
        origin = ". ".join([source.file.name, *frame.attrs["warnings"]])
        return Inputs(study, frame, frame.columns, {}, origin)
    records = read_records(source)
    return Inputs(study, records, records.roster.table.columns, vars(when), source.file.name)
