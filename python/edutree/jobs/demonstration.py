"""`demo`: the whole job on synthetic students."""

from pathlib import Path

import pandas as pd

from edutree.jobs import fitting, predicting
from edutree.study.study import Study
from edutree.synthetic import BACKGROUND, ENGAGEMENT, EXAMS, make_students
from edutree.tables import write_table

FILES = (
    "synthetic-past-students.csv",
    "synthetic-new-students.csv",
    *fitting.FILES,
    "predictions.csv",
    "contacts.xlsx",
)
FIT_OPTIONS = "--target at_risk --id student_id --cohort cohort --audit gender,disability"
_SOURCE = "Synthetic students"


def demo(folder: Path, *, overwrite: bool = False, verbose: int = 0) -> tuple[Study, pd.DataFrame]:
    """Learn from three cohorts, list whom to contact in a fourth, and write `FILES`."""
    scores = [name for exam in EXAMS for name in exam]
    students = make_students(4000)[
        ["student_id", "cohort", *BACKGROUND, *ENGAGEMENT, *scores, "at_risk"]
    ]
    is_new = students["cohort"] == students["cohort"].max()
    past, new = students[~is_new], students[is_new].drop(columns="at_risk")
    study = fitting.fit(
        past,
        "at_risk",
        id="student_id",
        cohort="cohort",
        audit=["gender", "disability"],
        verbose=verbose,
    )
    predictions, contacts = study.predict(new), study.flag(new, "yes")
    past_file, new_file, *_, predictions_file, contacts_file = (folder / name for name in FILES)
    fitting.write_fit(study, folder, source=_SOURCE, overwrite=overwrite)
    write_table(past, past_file, overwrite=overwrite)
    write_table(new, new_file, overwrite=overwrite)
    predicting.write_predictions(study, predictions, predictions_file, overwrite=overwrite)
    predicting.write_contacts(contacts, contacts_file, overwrite=overwrite)
    return study, contacts
