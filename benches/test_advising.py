"""Early warning on a later cohort, the cost of reasons, conformal coverage and start-up time."""

import subprocess
import sys

import numpy as np
import pytest
from sklearn.model_selection import train_test_split

from benches.datasets import THREADS, data_file, table
from edutree import jobs, read_table

pytestmark = pytest.mark.filterwarnings("ignore::edutree.DataWarning")
OULAD = {"id": "id_student", "audit": ["gender", "disability"], "n_jobs": THREADS}
SPLITS = 20


@pytest.fixture(scope="module")
def oulad():
    return read_table(data_file("education/oulad-day60.csv.gz"))


def test_early_warning(oulad, record):
    study = jobs.fit(oulad, "at_risk", cohort="code_presentation", **OULAD)
    reach = study.assessment.tables["reach"].set_index("share")
    auc, top_tenth = study.scores.at["auc", "value"], reach.at[0.1, "precision"]
    random = study.assessment.scores["random_split"].at["auc", "value"]
    record("early warning", "OULAD 2014J", auc=auc, top_tenth=top_tenth, random_split_auc=random)
    assert study.assessment.latest_cohort == "2014J"
    assert auc >= 0.775
    assert top_tenth >= 0.86


@pytest.mark.parametrize("side", ["fit", "edutree"])
def test_flag_beside_fit(oulad, timed, side):
    """Fit on 9,000 students, as few as are flagged from, and without a cohort's third fit."""
    past, new = oulad.sample(18_000, random_state=0).pipe(lambda rows: (rows[:9000], rows[9000:]))

    def fit():
        return jobs.fit(past, "at_risk", drop="code_presentation", **OULAD)

    if side == "fit":
        timed("flag", "top tenth of 9,000", side, fit, rounds=1, warmup=0)
    else:
        study = fit()
        contacts = timed("flag", "top tenth of 9,000", side, lambda: jobs.flag(study, new, "yes"))
        assert len(contacts) == 900


@pytest.mark.parametrize("name", ["student-por-mark", "covenant-year-5", "student-por"])
def test_coverage(name, record):
    X, y = table(name)
    students = X.assign(outcome=y)
    coverage, sizes = [], []
    for seed in range(SPLITS):
        past, new = train_test_split(students, test_size=0.3, random_state=seed)
        study = jobs.fit(past, "outcome", random_state=seed, n_jobs=THREADS)
        result, real = study.predict(new), new["outcome"]
        if study.target.classes:
            sets = result["plausible"].str.split(" or ")
            coverage.append(np.mean([r in s for r, s in zip(real, sets, strict=True)]))
            sizes.append({"review": result["review"].mean()})
        else:
            coverage.append(real.between(result["low"], result["high"]).mean())
            sizes.append({"width": (result["high"] - result["low"]).mean()})
    size = {key: np.mean([one[key] for one in sizes]) for key in sizes[0]}
    record("coverage at 90%", name, coverage=np.mean(coverage), **size)
    assert 0.88 <= np.mean(coverage) <= (1 if study.target.classes else 0.92)


@pytest.mark.parametrize(
    ("side", "arguments"),
    [("edutree", ["-m", "edutree", "--help"]), ("import sklearn", ["-c", "import sklearn"])],
)
def test_help(timed, side, arguments):
    command = [sys.executable, *arguments]
    timed("start-up", "--help", side, lambda: subprocess.check_output(command), rounds=5)
