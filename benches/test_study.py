"""Early warning on a later cohort, the cost of reasons, and start-up time."""

import subprocess
import sys

import pytest

from benches.datasets import THREADS, data_file
from edutree import jobs, read_table

pytestmark = pytest.mark.filterwarnings("ignore::edutree.DataWarning")
OULAD = {"id": "id_student", "audit": ["gender", "disability"], "n_jobs": THREADS}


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


@pytest.mark.parametrize(
    ("side", "arguments"),
    [("edutree", ["-m", "edutree", "--help"]), ("import sklearn", ["-c", "import sklearn"])],
)
def test_help(timed, side, arguments):
    command = [sys.executable, *arguments]
    timed("start-up", "--help", side, lambda: subprocess.check_output(command), rounds=5)
