"""`demo`: from synthetic records to two weekly lists, and whether they were right."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from edutree.jobs import evaluating, fitting, predicting
from edutree.jobs.fitting_records import fit_records
from edutree.prediction.follow_up import FollowUp
from edutree.records.records import Records
from edutree.records.study import RecordsStudy
from edutree.storage import atomic
from edutree.synthetic import RECORDS_DAY, make_records
from edutree.tables import write_table

RECORDS, OUTCOMES = "records.toml", "synthetic-outcomes.csv"
LAST_LIST, LIST, PREDICTIONS = "contacts-last-week.xlsx", "contacts.xlsx", "predictions.csv"
EVALUATION = "evaluation"
DAYS = (14, 28, RECORDS_DAY)
LAST_WEEK = RECORDS_DAY - 7
_TABLES = {name: f"synthetic-{name}.csv" for name in ("students", "marks", "work", "visits")}
FILES = (
    *_TABLES.values(),
    OUTCOMES,
    RECORDS,
    *fitting.FILES,
    PREDICTIONS,
    LAST_LIST,
    LIST,
    *(f"{EVALUATION}/{name}" for name in evaluating.FILES),
)
# With this many, one random split tests a model; fewer would need five, and take longer.
_STUDENTS = 3600
_SOURCE = "Synthetic students"
_DESCRIPTION = """\
# What the tables hold. Copy this file beside your own, and change the names.

[students]                  # a row for each student on each run of a course
file = "{students}"
id = "student_id"
course = "course"           # classmates share the course and the cohort
cohort = "cohort"
start = "term_start"        # day 0 of each course
left = "left_on"            # never a predictor

[events.marks]              # a row for each piece of work that was handed in
file = "{marks}"
time = "handed_in"
values = ["mark"]
item = "assignment"
schedule = "{work}"
due = "due"
weight = "weight"

[events.visits]             # a row for each visit to the course's site
file = "{visits}"
time = "date"
kind = "page"
"""


@dataclass(frozen=True)
class Demonstration:
    """The models, this week's list, and how both weeks' lists turned out."""

    study: RecordsStudy
    contacts: pd.DataFrame
    follow_up: FollowUp


def demo(folder: Path, *, overwrite: bool = False, verbose: int = 0) -> Demonstration:
    """Learn from three cohorts, list whom to contact in a fourth, and write `FILES`."""
    tables = make_records(_STUDENTS)
    for name, file in (_TABLES | {"outcomes": OUTCOMES}).items():
        write_table(tables[name], folder / file, overwrite=overwrite)
    with atomic.writing(folder / RECORDS, overwrite=overwrite) as draft:
        draft.write_text(_DESCRIPTION.format(**_TABLES), encoding="utf-8")

    records = Records.from_file(folder / RECORDS)
    study = fit_records(records, "at_risk", DAYS, outcome="yes", verbose=verbose)
    fitting.write_fit(study, folder, source=_SOURCE, overwrite=overwrite)
    predictions = study.predict(records, day=RECORDS_DAY)
    predicting.write_predictions(study, predictions, folder / PREDICTIONS, overwrite=overwrite)

    last_week = study.flag(records, "yes", day=LAST_WEEK, per="tutor")
    contacts = study.flag(records, "yes", day=RECORDS_DAY, per="tutor", previous=last_week)
    lists = {LAST_LIST: last_week, LIST: contacts}
    for file, listed in lists.items():
        predicting.write_contacts(
            listed, folder / file, model="model.edutree", source=_SOURCE, overwrite=overwrite
        )
    follow_up = evaluating.evaluate(lists, tables["outcomes"], "at_risk", outcome="yes")
    evaluating.write_evaluate(follow_up, folder / EVALUATION, source=_SOURCE, overwrite=overwrite)
    return Demonstration(study, contacts, follow_up)
