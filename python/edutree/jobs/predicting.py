"""`predict` and `flag`: a fitted study on new students."""

import math
from typing import Any

import pandas as pd

from edutree.checks.spellings import usual_spellings
from edutree.encoding import category_text
from edutree.errors import InputError
from edutree.prediction.list_notes import OUTCOME_NOTE
from edutree.records.study import RecordsStudy
from edutree.storage.atomic import PathLike
from edutree.study.study import Study
from edutree.tables import write_table

# Nobody finds a sheet among more, and the first sheet's filter does the same job.
_MOST_SHEETS = 200
_NOT_CAUSES = (
    "The reasons are the values that most raise that estimate. They are not causes: use them to "
    "open a conversation. Students who are not listed may need help too."
)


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
    model: str | None = None,
    source: str | None = None,
    overwrite: bool = False,
    n_jobs: int | None = None,
) -> None:
    """Write the result of `predict`, with scores rounded as the target was.

    A workbook also gets a sheet of notes, with the date and the names `model` and `source`. A file
    that exists is replaced only with `overwrite`.
    """
    latest = study if isinstance(study, Study) else study.studies[max(study.studies)]
    level = f"{latest.uncertainty.level:.0%}"
    decimals = _score_decimals(latest)
    if study.target.classes:
        formats = {f"p_{label}": "0.000" for label in study.target.classes}
        meaning = (
            f"The plausible classes hold the real one for at least {level} of students. Where "
            "there are several, review is TRUE: a person should decide."
        )
    else:
        formats = {} if decimals else dict.fromkeys(["prediction", "low", "high"], "0.00")
        meaning = f"The real score lies from low to high for about {level} of students."
    write_table(
        predictions,
        path,
        sheet="Predictions",
        formats=formats,
        notes=[f"Predictions of {study.target.name}.", meaning, *_remarks(predictions)],
        decimals=decimals,
        model=model or latest.model_name,
        source=source,
        overwrite=overwrite,
        n_jobs=n_jobs,
    )


def write_contacts(
    contacts: pd.DataFrame,
    path: PathLike,
    *,
    model: str | None = None,
    source: str | None = None,
    overwrite: bool = False,
    n_jobs: int | None = None,
) -> None:
    """Write the result of `flag`; the options are those of `write_predictions`.

    After the whole list, a workbook has a sheet for each group of `per`, and one of those who
    dropped off the `previous` list.
    """
    notes = [
        OUTCOME_NOTE.format(contacts.attrs["outcome"]),
        _NOT_CAUSES,
        *_remarks(contacts),
    ]
    sheets = _by_group(contacts)
    if len(sheets) > _MOST_SHEETS:
        notes.append(f"With over {_MOST_SHEETS} groups, none has a sheet: filter the first one.")
        sheets = {}
    if dropped := contacts.attrs.get("dropped_off"):
        sheets["Dropped off"] = pd.DataFrame(dropped)
    write_table(
        contacts,
        path,
        sheet="Contacts",
        notes=notes,
        decimals={"probability": 3},
        model=model,
        source=source,
        more_sheets=sheets,
        overwrite=overwrite,
        n_jobs=n_jobs,
    )


def _by_group(contacts: pd.DataFrame) -> dict[str, pd.DataFrame]:
    if (per := contacts.attrs.get("per")) is None:
        return {}
    rows = contacts.reset_index(drop=True)
    rows.attrs = {}  # pandas would copy them for every group.
    cells = usual_spellings(rows.get(f"{per} (given)", rows[per]))
    groups = rows.groupby(cells, sort=False, dropna=False, observed=True)
    return {f"No {per}" if pd.isna(name) else category_text(name): part for name, part in groups}


def _score_decimals(study: Study) -> dict[str, int]:
    """The target's own decimals, if it had any, and more for a prediction that they would blur."""
    if (decimals := study.past.target_decimals) is None:
        return {}
    # Rounding to half the usual error adds a hundredth to that error.
    step = max(study.scores.at["rmse", "value"] / 2, 10.0 ** -(decimals + 2))
    finer = max(decimals, math.ceil(-math.log10(step)))
    return {"prediction": finer, "low": decimals, "high": decimals}


def _remarks(results: pd.DataFrame) -> list[str]:
    return [finding.text for finding in results.attrs["findings"]]


def as_study(model: object) -> Study | RecordsStudy:
    """`model`, if it is a study and not a bare estimator."""
    if not isinstance(model, Study | RecordsStudy):
        raise InputError(
            f"The model is a {type(model).__name__}, where a Study is needed, which also knows "
            "the columns and the model's errors. Make one with `edutree fit` or edutree.jobs.fit."
        )
    return model
