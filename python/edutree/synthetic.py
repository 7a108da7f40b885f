"""Synthetic students, for the demo, the manual and the tests. No real person is behind a row."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.runtime import RandomState, check_number, check_whole, draw_seed

SUBJECTS = ("maths", "language", "science")
EXAMS = [[f"{subject}_{exam}" for subject in SUBJECTS] for exam in (1, 2, 3)]
BACKGROUND = ["school", "track", "gender", "disability", "first_generation"]
ENGAGEMENT = ["attendance", "missed_assignments", "study_hours"]

# Indicators coded from 0 by rising hardship: the highest code, and the weight in the need grade.
_CODED_NEED = {
    "origin": (3, 0.5),
    "home": (3, 0.4),
    "building": (4, 0.3),
    "appliances": (4, 0.2),
    "vehicle": (2, 0.3),
    "loan": (1, 0.5),
    "debt": (5, 0.8),
    "yearly_income": (7, 2.0),
    "income_source": (4, 0.4),
    "household_spending": (7, 0.5),
    "own_spending": (7, 0.9),
    "father_condition": (4, 0.6),
    "mother_condition": (4, 0.6),
}
# Indicators that are 0 or 1: the share of students with a 1, and the weight.
_RARE_NEED = {
    "on_welfare": (0.12, 1.0),
    "registered_poor": (0.15, 1.4),
    "family_disabled": (0.06, 0.6),
    "single_parent": (0.10, 0.6),
    "orphan": (0.015, 0.8),
    "disaster": (0.05, 0.5),
    "serious_illness": (0.08, 0.9),
}
# People who depend on the household: the mean count, and the weight.
_COUNTED_NEED = {
    "dependants_preschool": (0.15, 0.2),
    "dependants_primary": (0.35, 0.2),
    "dependants_secondary": (0.35, 0.3),
    "dependants_university": (0.25, 0.5),
    "elderly": (0.8, 0.3),
}
NEED_INDICATORS = [*_CODED_NEED, *_RARE_NEED, *_COUNTED_NEED]
OUTCOMES = ["final_score", "grade_band", "at_risk", "need_grade"]

_COHORTS = (2021, 2022, 2023, 2024)
_SCHOOLS = ("Central", "Harbour", "Hillside", "Lakeside", "North", "Valley")
_PASS_MARK = 60

# The last day of the present cohort that `make_records` has records of.
RECORDS_DAY = 56
_TERM_DAYS = 112
_COURSES = ("Biology", "History", "Statistics")
_TUTORS = ("Adeyemi", "Brandt", "Chen", "Duarte", "Eriksen", "Farouk")
_STARTS = {2022: "2022-09-05", 2023: "2023-09-04", 2024: "2024-09-02", 2025: "2025-09-01"}
_DEADLINES = {
    "quiz 1": 11,
    "essay 1": 25,
    "quiz 2": 39,
    "essay 2": 53,
    "quiz 3": 67,
    "essay 3": 81,
    "quiz 4": 95,
    "project": 106,
}


def make_students(
    n_students: int = 1000, *, missing: float = 0.02, random_state: RandomState = 0
) -> pd.DataFrame:
    """A table of plausible synthetic students, one a row.

    The columns are `student_id`, `cohort` and this module's lists: `BACKGROUND`, `ENGAGEMENT`,
    `EXAMS` (three exams in time order, three subjects each, 0 to 100), `NEED_INDICATORS` and
    `OUTCOMES`. `grade_band` (F to A) and `at_risk` (under 60) are cut from `final_score`, so leave
    the other outcomes out when predicting one. `missing` is the share of exam scores left empty.
    """
    size = check_whole("n_students", n_students, 1)
    missing = check_number("missing", missing, 0, 1)
    rng = np.random.default_rng(draw_seed(random_state))
    hardship, effort, trend = rng.normal(size=(3, size))
    school = rng.integers(len(_SCHOOLS), size=size)
    level = 70 + 9 * rng.normal(size=size) + 3 * effort - 1.5 * hardship + (school - 2.5)
    first_generation = hardship + rng.normal(size=size) > 0.6
    columns: dict[str, Any] = {
        "student_id": [f"S{number:06d}" for number in range(1, size + 1)],
        "cohort": rng.choice(_COHORTS, size),
        "school": np.take(_SCHOOLS, school),
        "track": rng.choice(["science", "arts"], size, p=[0.6, 0.4]),
        "gender": rng.choice(["F", "M"], size),
        "disability": _yes_no(rng.random(size) < 0.09),
        "first_generation": _yes_no(first_generation),
        "attendance": np.round(100 - rng.gamma(4, 2 * np.exp(-0.5 * effort)).clip(0, 70), 1),
        "missed_assignments": rng.poisson(0.6 * np.exp(-0.8 * effort)).clip(0, 12),
        "study_hours": np.round(rng.gamma(6, 1.6 * np.exp(0.25 * effort))),
    }
    aptitudes = rng.normal(scale=4, size=(len(SUBJECTS), size))
    for time, exam in enumerate(EXAMS):
        for name, aptitude in zip(exam, aptitudes, strict=True):
            score = _mark(level + aptitude + 4 * trend * (time - 1) + rng.normal(0, 4, size))
            columns[name] = np.where(rng.random(size) < missing, np.nan, score)
    indicators, need_grade = _need(rng, hardship)
    # How far a trend carries on depends on background, which no linear model can follow.
    momentum = np.where(columns["track"] == "science", 9, 1) - 3 * first_generation
    lapses = 0.35 * np.maximum(88 - columns["attendance"], 0) + columns["missed_assignments"]
    final = _mark(level + 2 + momentum * trend - lapses + rng.normal(0, 3.5, size))
    outcomes = {
        "final_score": final,
        "grade_band": pd.cut(
            final, [0, _PASS_MARK, 70, 80, 90, 101], right=False, labels=[*"FDCBA"]
        ),
        "at_risk": _yes_no(final < _PASS_MARK),
        "need_grade": need_grade,
    }
    return pd.DataFrame(columns | indicators | outcomes)


def _need(rng: np.random.Generator, hardship: NDArray[Any]) -> tuple[dict[str, Any], Any]:
    """The need indicators, and the grade that a committee might give from them."""
    size = len(hardship)
    columns: dict[str, Any] = {}
    points = rng.normal(0, 2, size)
    for name, (highest, weight) in _CODED_NEED.items():
        columns[name] = rng.binomial(highest, 1 / (1 + np.exp(0.3 - 0.7 * hardship)))
        points += weight * 3 * columns[name] / highest
    for name, (share, weight) in _RARE_NEED.items():
        columns[name] = (rng.random(size) < share * np.exp(0.7 * hardship - 0.25)).astype(int)
        points += weight * 3 * columns[name]
    for name, (mean, weight) in _COUNTED_NEED.items():
        columns[name] = rng.poisson(mean * np.exp(0.2 * hardship))
        points += weight * columns[name]
    points += 4 * (columns["serious_illness"] & (columns["debt"] >= 3))
    return columns, pd.cut(points, [-np.inf, 6.4, 14.7, np.inf], labels=["low", "middle", "high"])


def make_records(
    n_students: int = 1600, *, random_state: RandomState = 0
) -> dict[str, pd.DataFrame]:
    """A synthetic college's raw tables, by name, eight weeks into its fourth year.

    `students` has a row for each student, with `at_risk` empty for those of the present cohort who
    have not left. `work` is the schedule, `marks` has the work handed in, and `visits` the visits
    to the course's site. `outcomes` says how the present cohort will end.
    """
    size = check_whole("n_students", n_students, 1)
    rng = np.random.default_rng(draw_seed(random_state))
    ability, effort, drift = rng.normal(size=(3, size))
    course, cohort = rng.integers(len(_COURSES), size=size), rng.integers(len(_STARTS), size=size)
    start = np.array(list(_STARTS.values()), dtype="datetime64[D]")[cohort]
    is_present = cohort == len(_STARTS) - 1
    days = np.arange(_TERM_DAYS)
    # Some students fade as the term goes on, so later weeks tell more than the first.
    drive = 0.7 * effort[:, None] + 1.2 * drift[:, None] * days / _TERM_DAYS
    leaves = rng.random(size) < _logistic(-2.9 - 1.1 * drive[:, -1])
    left = np.where(leaves, rng.integers(10, _TERM_DAYS, size), _TERM_DAYS)
    recorded = np.minimum(left, np.where(is_present, RECORDS_DAY + 1, _TERM_DAYS))
    final = 0.7 * ability + 0.8 * drive[:, -1] + rng.normal(0, 0.5, size)
    at_risk = _yes_no(leaves | (final < -1))
    has_left = leaves & (left <= np.where(is_present, RECORDS_DAY, _TERM_DAYS))
    keys = pd.DataFrame(
        {
            "student_id": [f"S{number:06d}" for number in range(1, size + 1)],
            "course": np.take(_COURSES, course),
            "cohort": np.take(list(_STARTS), cohort),
        }
    )
    students = keys.assign(
        term_start=start,
        tutor=np.take(_TUTORS, 2 * course + rng.integers(2, size=size)),
        gender=rng.choice(["F", "M"], size),
        entry_grade=_mark(65 + 6 * ability + rng.normal(0, 9, size)),
        left_on=pd.Series(start + left).where(has_left),
        at_risk=pd.Series(at_risk).where(has_left | ~is_present),
    )

    due = np.array(list(_DEADLINES.values()))
    handed_in = due + np.round(rng.normal(-1.5 - drive[:, due], 1.5)).astype(int)
    is_done = rng.random(handed_in.shape) < _logistic(2.8 + 1.1 * drive[:, due])
    who, piece = np.nonzero(is_done & (handed_in < recorded[:, None]))
    # Each class has its own marker, so a raw mark means something else each year.
    lenience = rng.normal(0, 8, (len(_COURSES), len(_STARTS), len(due)))
    level = 62 + 9 * ability[who] + 4 * drive[who, due[piece]] + rng.normal(0, 8, len(who))
    marks = pd.DataFrame(
        {
            "student_id": keys["student_id"].to_numpy()[who],
            "assignment": np.take(list(_DEADLINES), piece),
            "handed_in": start[who] + handed_in[who, piece],
            "mark": _mark(level + lenience[course[who], cohort[who], piece]),
        }
    )
    work = pd.DataFrame(
        (year, name, np.datetime64(first) + day, 5 if "quiz" in name else 20)
        for year, first in _STARTS.items()
        for name, day in _DEADLINES.items()
    ).set_axis(["cohort", "assignment", "due", "weight"], axis=1)

    counts = rng.poisson(0.4 * np.exp(0.5 * drive) * (days < recorded[:, None]))
    who, day = (np.repeat(places, counts[counts > 0]) for places in np.nonzero(counts))
    visits = pd.DataFrame(
        {
            "student_id": keys["student_id"].to_numpy()[who],
            "date": start[who] + day,
            "page": rng.choice(["lecture", "exercise", "forum"], len(who), p=[0.5, 0.3, 0.2]),
        }
    )
    outcomes = keys.assign(at_risk=at_risk)[is_present].reset_index(drop=True)
    tables = {"students": students, "work": work, "marks": marks, "visits": visits}
    return tables | {"outcomes": outcomes}


def _logistic(x: NDArray[Any]) -> NDArray[np.float64]:
    return np.asarray(1 / (1 + np.exp(-x)), dtype=np.float64)


def _mark(score: NDArray[Any]) -> NDArray[np.float64]:
    return np.asarray(np.clip(np.round(score), 0, 100), dtype=np.float64)


def _yes_no(mask: NDArray[np.bool_]) -> NDArray[np.str_]:
    return np.where(mask, "yes", "no")
