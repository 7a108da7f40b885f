import pickle

import numpy as np
import pandas as pd
import pytest

import edutree
from edutree import InputError, jobs
from edutree.evaluation.predictions import Predictions
from edutree.prediction.uncertainty import ClassUncertainty
from tests.prediction.school import students


@pytest.fixture(scope="module")
def study():
    return jobs.fit(students(3000, 0), "left", drop="score")


@pytest.fixture(scope="module")
def scorer():
    return jobs.fit(students(2600, 0), "score", drop="left", model="random-forest")


@pytest.fixture
def new():
    return students(1000, 1)


def test_sets_of_classes_cover(study, new):
    predictions = study.predict(new)
    sets = predictions["plausible"].str.split(" or ")
    assert np.mean([real in s for real, s in zip(new["left"], sets, strict=True)]) > 0.86
    assert predictions["review"].equals(sets.str.len() > 1)
    assert 0 < predictions["review"].mean() < 0.5


def test_a_toss_up_is_reviewed_however_accurate_the_model():
    chances = np.array([[0.52, 0.47, 0.01], [0.95, 0.05, 0], [1, 0, 0]])
    sets = ClassUncertainty(0.9, (0.01,)).usual_sets(Predictions(np.zeros(3, int), chances))
    assert sets.sum(axis=1).tolist() == [2, 1, 1]


def test_intervals_cover_and_stay_on_the_scale(scorer):
    new = students(6000, 1)
    predictions = scorer.predict(new)
    covered = new["score"].between(predictions["low"], predictions["high"])
    assert covered.mean() == pytest.approx(0.9, abs=0.035)
    assert predictions["high"].max() == 80
    assert predictions["low"].min() >= 0


def test_a_score_can_be_flagged(scorer, new):
    low, high = scorer.flag(new, "below 55", top="30%"), scorer.flag(new, ">= 75", top="30%")
    assert low["probability"].mean() == pytest.approx(
        (new["score"][low.index] < 55).mean(), abs=0.08
    )
    assert low.index.intersection(high.index).empty
    with pytest.raises(InputError, match="below 60"):
        scorer.flag(new, "yes")
    for mark in ("below 500", "above 1e+999"):
        with pytest.raises(InputError, match="far off the scale"):
            scorer.flag(new, mark)


def test_a_study_is_saved_without_its_students(study, new, tmp_path):
    edutree.save(study, tmp_path / "model.edutree")
    pickled = pickle.dumps(study)
    assert b"S0-" not in pickled
    for copy in (edutree.load(tmp_path / "model.edutree"), pickle.loads(pickled)):
        pd.testing.assert_frame_equal(copy.flag(new, "yes", top=5), study.flag(new, "yes", top=5))
        pd.testing.assert_frame_equal(copy.scores, study.scores)
