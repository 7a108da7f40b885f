import numpy as np
import pytest
from scipy.special import softmax
from sklearn import metrics as sk

from edutree import InputError, hit_rate
from edutree.evaluation import metrics

GRADES = np.array(["low", "middle", "high", "top"])


def graded(n_rows, n_classes=4, seed=0):
    generator = np.random.default_rng(seed)
    truth = generator.integers(n_classes, size=n_rows)
    chances = softmax(generator.normal(size=(n_rows, n_classes)) + np.eye(n_classes)[truth], axis=1)
    return truth, chances.argmax(axis=1), chances


def scores_of(truth, predicted, chances, **options):
    classes = GRADES[: chances.shape[1]]
    return metrics.classification_scores(
        classes[truth], classes[predicted], classes, chances, ordered=True, **options
    )


@pytest.mark.parametrize("n_classes", [2, 4])
def test_values_are_scikit_learns_and_follow_the_given_order(n_classes):
    truth, predicted, chances = graded(300, n_classes)
    ranks = chances[:, 1] if n_classes == 2 else chances
    assert scores_of(truth, predicted, chances)["value"].to_dict() == pytest.approx(
        {
            "accuracy": sk.accuracy_score(truth, predicted),
            "macro_precision": sk.precision_score(truth, predicted, average="macro"),
            "macro_recall": sk.recall_score(truth, predicted, average="macro"),
            "macro_f1": sk.f1_score(truth, predicted, average="macro"),
            "auc": sk.roc_auc_score(truth, ranks, multi_class="ovr"),
            "log_loss": sk.log_loss(truth, chances),
            "quadratic_kappa": sk.cohen_kappa_score(truth, predicted, weights="quadratic"),
            "two_grades_off": np.mean(abs(truth - predicted) >= 2),
        }
    )


@pytest.mark.parametrize("n_rows", [400, 3000])
def test_intervals_match_the_spread_over_fresh_samples(n_rows):
    fresh = [scores_of(*graded(n_rows, seed=seed), intervals=False) for seed in range(40)]
    spread = np.std([table["value"] for table in fresh], axis=0)
    table = scores_of(*graded(n_rows))
    assert table["value"].between(table["low"], table["high"]).all()
    np.testing.assert_allclose((table["high"] - table["low"]) / (2 * 1.96), spread, rtol=0.35)


def test_copies_of_a_student_do_not_narrow_the_interval():
    once = graded(200)
    copies = [np.repeat(part, 9, axis=0) for part in once]
    grouped = scores_of(*copies, groups=np.repeat(np.arange(200), 9))
    np.testing.assert_allclose(grouped, scores_of(*once))


def test_a_class_that_the_test_rows_lack_is_left_out_of_the_averages():
    chances = [[0.8, 0.1, 0.1], [0.1, 0.8, 0.1]] * 5
    arguments = list("ab") * 5, list("ab") * 5, list("abc"), chances
    assert metrics.classification_scores(*arguments).loc[["macro_f1", "auc"], "value"].tolist() == [
        1,
        1,
    ]
    each = metrics.per_class_scores(*arguments)
    assert each["rows"].tolist() == [5, 5, 0]
    assert each.loc["c"].drop("rows").isna().all()


def test_per_class_scores_and_confusion():
    arguments = list("aabbb"), list("abbbb"), ["b", "a"]
    each = metrics.per_class_scores(*arguments)
    assert each[["precision", "recall"]].to_numpy().tolist() == [[0.75, 1], [1, 0.5]]
    assert metrics.confusion(*arguments).to_numpy().tolist() == [[3, 0], [1, 1]]


def test_regression_scores():
    truth = np.random.default_rng(0).normal(50, 10, 500)
    predicted = truth + np.resize([1, -3], 500)
    table = metrics.regression_scores(truth, predicted, tolerance=2)
    assert table["value"][["rmse", "mae", "hit_rate"]].tolist() == pytest.approx([5**0.5, 2, 0.5])
    assert ((table["low"] < table["value"]) & (table["value"] < table["high"])).all()


def test_hit_rate_counts_the_edge():
    assert hit_rate([3.5, 3.5], [3.3, 3.29], tolerance=0.2) == 0.5
    assert hit_rate([60, 60, 59, 95], [79, 59.9, 0, 80], cutoffs=[80, 60]) == 0.75
    assert hit_rate([[1, 2], [3, 4]], [[1, 2], [3, 9]], tolerance=0) == 0.75
    assert hit_rate([[1], [2]], [1, 5], tolerance=0) == 0.5


@pytest.mark.parametrize(
    ("predicted", "rule", "message"),
    [
        ([1, 2], {}, "either tolerance"),
        ([1, 2], {"tolerance": 1, "cutoffs": [1]}, "either tolerance"),
        ([1, 2], {"tolerance": -1}, "tolerance=-1"),
        ([1, 2], {"cutoffs": []}, "cutoffs is empty"),
        ([1, 2, 3], {"tolerance": 1}, r"\(2,\) and y_pred \(3,\)"),
        ([1, np.nan], {"cutoffs": [1]}, "y_pred has 1 missing"),
        (["A", "B"], {"tolerance": 1}, "must be numbers"),
    ],
)
def test_hit_rate_refuses(predicted, rule, message):
    with pytest.raises(InputError, match=message):
        hit_rate([1, 2], predicted, **rule)


@pytest.mark.parametrize(
    ("scores", "expected"), [([0, 19], 1), ([23, 100], 5), ([1.2, 4.9], 0.2), ([1, 5], 0.5)]
)
def test_the_usual_tolerance_is_a_round_number(scores, expected):
    assert metrics.usual_tolerance(scores) == expected


def test_share_interval_is_not_empty_at_zero():
    assert metrics.share_interval(0, 12) == pytest.approx((0, 0.2425), abs=1e-4)


def test_a_few_rows_that_are_all_right_leave_doubt():
    y = np.arange(40) < 5
    given = y, y, [False, True], np.column_stack([~y, y])
    scores = metrics.classification_scores(*given)
    assert scores.at["accuracy", "low"] == pytest.approx(0.912, abs=0.001)
    assert 0.6 < scores.at["auc", "low"] < 0.95
    assert metrics.per_class_scores(*given)["recall_low"].iloc[1] == pytest.approx(0.566, abs=0.001)
