"""`predict` and `flag`: a fitted study on new students."""

from typing import Any

import pandas as pd

from edutree.errors import InputError
from edutree.parameters import spelt
from edutree.records.study import RecordsStudy
from edutree.storage.atomic import PathLike
from edutree.study.study import Study
from edutree.tables import write_table


def predict(study: Study | RecordsStudy, data: Any, **options: Any) -> pd.DataFrame:
    """A row for each student. `Study.predict` explains the result and the `options`."""
    return as_study(study).predict(data, **options)


def flag(study: Study | RecordsStudy, data: Any, outcome: Any, **options: Any) -> pd.DataFrame:
    """The students to contact first. `Study.flag` explains the result and the `options`."""
    return as_study(study).flag(data, outcome, **options)


def write_predictions(
    study: Study | RecordsStudy,
    predictions: pd.DataFrame,
    path: PathLike,
    *,
    overwrite: bool = False,
) -> None:
    """Write the result of `predict`. A workbook also gets a sheet of notes."""
    one = study if isinstance(study, Study) else next(iter(study.studies.values()))
    level = f"{one.uncertainty.level:.0%}"
    if study.target.classes:
        formats = {f"p_{label}": "0.000" for label in study.target.classes}
        meaning = (
            f"The plausible classes hold the real one for at least {level} of students. Where "
            "there are several, review is TRUE: a person should decide."
        )
    else:
        formats = dict.fromkeys(["prediction", "low", "high"], "0.00")
        meaning = f"The real score lies from low to high for about {level} of students."
    notes = [f"Predictions of {study.target.name}.", meaning, *_remarks(predictions)]
    write_table(
        predictions, path, sheet="Predictions", formats=formats, notes=notes, overwrite=overwrite
    )


def write_contacts(contacts: pd.DataFrame, path: PathLike, *, overwrite: bool = False) -> None:
    """Write the result of `flag`. A workbook also gets a sheet of notes."""
    notes = [
        f"The students most likely to have {contacts.attrs['outcome']}, by a model's estimate.",
        "The reasons are the values that most raise that estimate. They are not causes: use them "
        "to open a conversation. Students who are not listed may need help too.",
        *_remarks(contacts),
    ]
    write_table(
        contacts,
        path,
        sheet="Contacts",
        formats={"probability": "0.000"},
        notes=notes,
        overwrite=overwrite,
    )


def _remarks(results: pd.DataFrame) -> list[str]:
    return [spelt(finding.text) for finding in results.attrs["findings"]]


def as_study(model: object) -> Study | RecordsStudy:
    """`model`, if it is a study and not a bare estimator."""
    if not isinstance(model, Study | RecordsStudy):
        raise InputError(
            f"The model is a {type(model).__name__}, where a Study is needed, which also knows "
            "the columns and the model's errors. Make one with `edutree fit` or edutree.jobs.fit."
        )
    return model
