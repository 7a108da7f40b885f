import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.stats import t as student_t
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score
from sklearn.neighbors import KNeighborsClassifier

from edutree import InputError, compare, jobs, make_students, synthetic
from edutree.evaluation.compare import make_dataset
from edutree.evaluation.splits import repeated_splits

STUDENTS = make_students(300)
X = STUDENTS[["school", "track", *synthetic.EXAMS[1], *synthetic.EXAMS[2]]]
NUMBERS = STUDENTS[["attendance", "missed_assignments", "study_hours"]]


class Broken(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        raise MemoryError("no room")


class NeedsGroups(DummyClassifier):
    def fit(self, X, y, groups):
        assert (pd.Series(X[:, 0]).groupby(groups).nunique() == 1).all()
        return super().fit(X, y)


class Rebalanced(DummyClassifier):
    def predict_real_proba(self, X):
        return super().predict_proba(X)

    def predict_proba(self, X):
        return np.full((len(X), 2), 0.5)


@pytest.fixture(scope="module")
def grades():
    models = {"a": "logistic", "same": "logistic", "prior": "most-common", "broken": Broken()}
    return compare(models, X, STUDENTS["grade_band"], n_splits=5)


def test_a_real_lead_is_told_from_none(grades):
    assert (grades.best, grades.score) == ("a", "log_loss")
    leads = grades.leads()
    assert leads["more_than_noise"].to_dict() == {"same": False, "prior": True}
    assert leads.loc["same", "lead"] == 0 and leads.loc["prior", "low"] > 0
    assert grades.leads("auc", of="prior").loc["a", "high"] < 0


def test_intervals_allow_for_the_overlap_of_splits(grades):
    values = grades.scores.loc["a", "accuracy"]
    reach = student_t.ppf(0.975, 4) * values.std() * np.sqrt(1 / 5 + 1 / 4)
    expected = values.mean() + np.array([0, -reach, reach])
    np.testing.assert_allclose(grades.intervals("accuracy").loc["a"], expected, rtol=1e-3)


def test_one_failure_loses_nothing_else(grades):
    assert grades.failures == {"broken": "MemoryError: no room"}
    assert list(grades.summary.index) == ["a", "same", "prior"]
    assert "broken failed" in repr(grades)
    with pytest.raises(InputError, match=r"Every model failed(.|\n)*no room"):
        compare([Broken()], X, STUDENTS["at_risk"])


def test_tables_follow_the_order_of_the_grades(grades):
    counts = grades.confusion()
    for classes in (counts.index, counts.columns, grades.per_class().index, grades.roc().columns):
        assert list(classes) == list("FDCBA")
    assert counts.sum(axis=1).tolist() == STUDENTS["grade_band"].value_counts(sort=False).tolist()
    assert grades.summary.loc["a", "quadratic_kappa"] > 0.6
    assert np.trapezoid(grades.roc()["F"], dx=0.005) == pytest.approx(
        grades.per_class().loc["F", "auc"], abs=0.01
    )


@pytest.mark.parametrize("score", ["accuracy", "log_loss"])
def test_plots_put_the_best_first(grades, score):
    names = [tick.get_text() for tick in grades.plot(score).axes[0].get_yticklabels()]
    assert names == ["a", "same", "prior"]


def test_the_baseline_is_scored_and_kept_from_the_models():
    y = STUDENTS["at_risk"]
    result = compare(["logistic"], NUMBERS.assign(ours=y), y, baseline="ours", n_splits=2)
    assert result.summary.loc["formula", "accuracy"] == 1
    alone = compare(["logistic"], NUMBERS, y, n_splits=2)
    assert result.scores["auc"]["logistic"].tolist() == alone.scores["auc"].tolist()


def test_order_equals_an_ordered_categorical(grades):
    text = pl.Series(STUDENTS["grade_band"].astype(str).tolist())
    again = compare(["logistic"], pl.from_pandas(X), text, order=list("FDCBA"), n_splits=5)
    assert again.summary.iloc[0, :8].tolist() == grades.summary.iloc[0, :8].tolist()


def test_equally_good_models_are_seldom_told_apart():
    generator = np.random.default_rng(0)
    models = [DummyClassifier(strategy="uniform", random_state=seed) for seed in range(3)]
    claims = [
        compare(models, np.zeros((200, 1)), generator.integers(2, size=200), n_splits=n_splits)
        .leads("accuracy")["more_than_noise"]
        .any()
        for n_splits in [1, 1, 2, 2, 5, 5, 5, 5]
    ]
    assert sum(claims) <= 1


class Lucky(RegressorMixin, BaseEstimator):
    """Off by an amount that its seed decides."""

    def __init__(self, size=0.0, random_state=0):
        self.size, self.random_state = size, random_state

    def fit(self, X, y):
        return self

    def predict(self, X):
        return X[:, 0] + self.size * (self.random_state % 2)


def test_a_lead_must_outlast_the_seed_and_be_large_enough_to_matter():
    signal, noise = np.random.default_rng(0).normal(size=(2, 40_000))
    models = {"best": Lucky(), "seed": Lucky(0.5, 1), "close": Lucky(0.07, 1), "mean": "mean"}
    halves = np.arange(40_000).reshape(1, 2, -1)
    single = compare(models, signal[:, None], signal + noise, splits=halves).leads()
    assert single["more_than_noise"].to_dict() == {"close": False, "seed": False, "mean": True}
    close = compare(models, signal[:, None], signal + noise).leads().loc["close"]
    assert close["p_value"] < 0.05 and close["too_small"] and not close["more_than_noise"]


def test_students_are_counted_once_however_often_they_are_tested():
    students = np.repeat(np.arange(40), 6)
    y = np.where(students < 4, "rare", "usual")
    result = compare(["most-common"], np.zeros((240, 1)), y, groups=students)
    assert result.confusion().at["rare", "usual"] == 48
    assert result.confusion_students().at["rare", "usual"] == result.class_sizes["rare"] == 4


def test_two_splits_can_show_a_wide_lead():
    result = compare(["ridge", "mean"], X, STUDENTS["final_score"], n_splits=2)
    assert result.leads().loc["mean", "p_value"] < 0.01


def test_a_single_given_split_has_intervals_too():
    y, train, test = STUDENTS["at_risk"], np.arange(100), np.arange(100, 300)
    result = compare([LogisticRegression(), "most-common"], NUMBERS, y, splits=[(train, test)])
    model = LogisticRegression().fit(NUMBERS[:100], y[:100])
    accuracy = accuracy_score(y[100:], model.predict(NUMBERS[100:]))
    value, low, high = result.intervals("accuracy").loc["LogisticRegression"]
    assert value == accuracy
    assert high - low == pytest.approx(4.5 * np.sqrt(accuracy * (1 - accuracy) / 200), rel=0.35)


def test_groups_stay_on_one_side_and_reach_the_model():
    generator = np.random.default_rng(0)
    students = np.repeat(np.arange(100), 5)
    rows, y = generator.normal(size=(100, 3))[students], generator.integers(2, size=100)[students]
    models = [KNeighborsClassifier(1), NeedsGroups()]
    assert compare(models[:1], rows, y, n_splits=2).summary["accuracy"].min() > 0.95
    grouped = compare(models, rows, y, groups=students, n_splits=5)
    assert not grouped.failures and grouped.summary["accuracy"].max() < 0.65


def test_splits_test_every_row_equally_and_keep_a_lone_class_in_training():
    classes = np.repeat([0, 1, 2], [80, 10, 1])
    splits = repeated_splits(make_dataset(np.zeros((91, 1)), classes, None), 10, 0.2, 0)
    assert np.bincount(np.concatenate([test for _, test in splits])).tolist() == [2] * 90
    assert all(np.bincount(classes[test]).tolist() == [16, 2] for _, test in splits)


@pytest.mark.parametrize(
    ("values", "score"), [([0.5, 1.5], "auc"), ([1, 2, 3], "auc"), ([0.5, 1.5, 4], "rmse")]
)
def test_fit_and_both_comparisons_agree_on_the_task_and_the_score(values, score):
    y = pd.Series(np.resize(values, 300))
    table = NUMBERS.assign(y=y)
    plain = compare(["lightgbm"], NUMBERS, y, n_splits=5)
    checked = jobs.compare(table, "y", models=["lightgbm"], n_splits=5).comparison
    study = jobs.fit(table, "y", model="lightgbm")
    assert checked.summary[score].item() == pytest.approx(plain.summary[score].item())
    assert study.scores.at[score, "value"] == pytest.approx(plain.summary[score].item(), rel=0.02)


def test_a_rebalanced_model_is_scored_on_its_real_probabilities():
    result = compare([Rebalanced(), DummyClassifier()], NUMBERS, STUDENTS["at_risk"], n_splits=2)
    assert result.summary["log_loss"].nunique() == 1


def test_a_model_without_probabilities_has_no_log_loss():
    result = compare(["svm", "logistic"], X, STUDENTS["at_risk"], n_splits=2)
    assert result.score == "macro_f1"
    assert np.isnan(result.summary.loc["svm", "log_loss"]) and result.summary["auc"].min() > 0.8
    assert result.leads("log_loss").empty


@pytest.mark.jax
def test_numbers_with_mfnn():
    result = compare(
        ["mfnn", "last-exam", "mean"],
        X,
        X["maths_3"].fillna(70) + 10 * (X["track"] == "arts"),
        history=synthetic.EXAMS[1:],
        cutoffs=[60],
        n_splits=2,
    )
    assert list(result.summary.index) == ["mfnn", "last-exam", "mean"], result
    assert list(result.summary)[:4] == ["rmse", "mae", "r2", "hit_rate"]


@pytest.mark.parametrize("backend", ["threading", "multiprocessing"])
def test_other_backends_give_the_same_scores(grades, backend):
    with joblib.parallel_config(backend=backend, n_jobs=2):
        again = compare({"a": "logistic"}, X, STUDENTS["grade_band"], n_splits=5)
    assert again.scores["log_loss"]["a"].tolist() == grades.scores["log_loss"]["a"].tolist()


@pytest.mark.parametrize(
    ("models", "options", "message"),
    [
        (["logistc"], {}, "The closest is 'logistic'"),
        ([], {}, "models is empty"),
        ([LogisticRegression], {}, "give a name"),
        (["logistic", "ridge"], {}, "'ridge' is not for classification"),
        (["logistic"], {"order": ["no"]}, "does not do for 'yes'"),
        (["logistic"], {"score": "rmse"}, "score='rmse'"),
        (["logistic"], {"tolerance": 1}, "for regression"),
        (["logistic"], {"n_splits": 0}, "n_splits=0"),
        (["logistic"], {"test_size": 30}, "test_size=30"),
        (["logistic"], {"groups": np.zeros(300)}, "too few"),
        (["logistic"], {"splits": [([0, 1], [1, 2])]}, "both sides"),
        (["logistic"], {"splits": [([0, 1], [300])]}, "under 300"),
    ],
)
def test_refusals(models, options, message):
    with pytest.raises(InputError, match=message):
        compare(models, X, STUDENTS["at_risk"], **options)
