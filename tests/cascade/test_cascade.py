import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_classification, make_friedman1
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, recall_score
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.svm import LinearSVC

import edutree
from edutree import CascadeClassifier, CascadeRegressor, InputError
from edutree.cascade.members.stopping import EarlyStopping
from edutree.cascade.recipe import Combination
from edutree.cascade.scores import loss

EVERY_MEMBER = [
    "random_forest",
    "completely_random_forest",
    "lightgbm",
    "xgboost",
    "linear",
    "sgd",
    "mlp",
]


def test_it_beats_a_linear_model_and_its_history_says_how():
    X, y = make_classification(1600, 10, n_informative=5, n_classes=3, random_state=0)
    model = CascadeClassifier(random_state=0).fit(X[:800], y[:800])
    plain = LogisticRegression().fit(X[:800], y[:800])
    ours, theirs = (log_loss(y[800:], m.predict_proba(X[800:])) for m in (model, plain))
    assert ours < 0.75 * theirs
    members = model.history_.query("member != 'all'")
    assert_allclose(members.groupby("layer")["weight"].sum(), 1)
    assert members["kept"].sum() == sum(len(layer.predictors) for layer in model.stack_.layers)
    assert model.history_["loss"].iloc[-1] == pytest.approx(ours, abs=0.06)


@pytest.mark.parametrize("member", EVERY_MEMBER)
def test_each_member_learns_numbers_in_the_users_units(member):
    X, y = make_friedman1(900, random_state=0)
    X[::9, 5] = np.nan
    model = CascadeRegressor(members=[member], max_layers=1, n_folds=3, random_state=0)
    model.fit(X[:600], 1e6 + 100 * y[:600])
    assert model.score(X[600:], 1e6 + 100 * y[600:]) > 0.55
    assert model.feature_importances_[:5].sum() > 0.7


@pytest.mark.parametrize("sizes", [(30, 30, 1), (30, 1)])
def test_a_class_of_one_keeps_its_column_in_every_member(sizes):
    y = np.repeat([3, 7, 20][: len(sizes)], sizes)
    X = y[:, None] + np.random.default_rng(0).normal(size=(len(y), 2))
    model = edutree.DeepForestClassifier(members=EVERY_MEMBER, max_layers=2, random_state=0)
    probabilities = model.fit(X, y).predict_proba(X)
    assert probabilities.shape == (len(y), len(sizes))
    assert_allclose(probabilities.sum(axis=1), 1)
    assert (model.predict(X) == y).mean() > 0.9
    assert np.isfinite(model.history_["loss"]).all()


def test_tiny_regressions():
    X = np.random.default_rng(0).normal(size=(12, 3))
    model = CascadeRegressor(members=EVERY_MEMBER, random_state=0)
    assert_allclose(model.fit(X, np.full(12, 60)).predict(X), 60)
    assert np.isfinite(model.fit(X[:5, :1], [1, 5, 2, 8, 3]).predict(X[:, :1])).all()


def test_balancing_finds_the_rare_class_and_can_be_undone():
    X, y = make_classification(3000, 6, weights=[0.92], class_sep=0.2, flip_y=0, random_state=0)
    plain, balanced = (
        CascadeClassifier(class_weight=weight, random_state=0).fit(X[:1500], y[:1500])
        for weight in (None, "balanced")
    )
    X, y = X[1500:], y[1500:]
    assert recall_score(y, balanced.predict(X)) > 0.75 > recall_score(y, plain.predict(X)) + 0.1
    assert balanced.predict_proba(X)[:, 1].mean() > 1.5 * y.mean()
    assert balanced.predict_real_proba(X)[:, 1].mean() == pytest.approx(y.mean(), abs=0.02)


def test_rows_without_weight_teach_nothing():
    X, y = make_classification(300, 5, random_state=0)
    used = np.arange(300) % 2
    model = CascadeClassifier(random_state=0)
    expected = model.fit(X, y, used).predict_proba(X)
    assert_array_equal(model.fit(X, np.where(used, y, 1 - y), used).predict_proba(X), expected)


def test_a_gap_in_a_column_that_had_none_counts_as_its_median():
    X, y = make_friedman1(301, random_state=0)
    model = CascadeRegressor(random_state=0).fit(X, y)
    gap, median = X.copy(), X.copy()
    gap[:, 3], median[:, 3] = np.nan, np.median(X[:, 3])
    assert_array_equal(model.predict(gap), model.predict(median))


def test_importances_are_by_the_users_columns():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"noise": random.random(400), "campus": random.choice(list("abcd"), 400)})
    model = CascadeClassifier(random_state=0).fit(X, X["campus"].isin(["a", "c"]))
    assert model.feature_importances_ == pytest.approx([0, 1], abs=0.1)


def test_a_member_that_cannot_earn_weight_is_given_up_after_one_fold():
    X = np.random.default_rng(0).normal(size=(3000, 4))
    model = CascadeRegressor(members=["lightgbm", "linear"], random_state=0).fit(X, X.sum(axis=1))
    assert model.history_[["rows", "kept"]].to_numpy().tolist()[:2] == [[600, False], [3000, True]]


def test_lightgbm_is_cut_at_its_least_loss_although_some_rounds_add_no_tree(monkeypatch):
    def fitted(stopping, after_round):
        kept, halves = after_round(stopping.best), stopping.watched
        losses = [loss(kept.predict(half.features, 1), half.target) for half in halves]
        pairs.append((np.mean(losses), stopping._whole._least))
        return original(stopping, after_round)

    pairs, original = [], EarlyStopping.fitted
    monkeypatch.setattr(EarlyStopping, "fitted", fitted)
    random = np.random.default_rng(0)
    X = random.normal(size=(100, 2))
    # Random thresholds often leave too few rows on one side.
    settings = {"lightgbm": {"extra_trees": True, "min_child_samples": 30}}
    model = CascadeRegressor(members=["lightgbm"], member_params=settings, random_state=0)
    model.fit(X, X[:, 0] + random.normal(size=100))
    assert_allclose(*zip(*pairs, strict=True), rtol=1e-4)


def test_the_multiprocessing_backend_gives_the_same_model():
    X, y = make_classification(100, random_state=0)
    model = CascadeClassifier(members=["linear", "random_forest"], n_folds=2, random_state=0)
    expected = model.fit(X, y).predict_proba(X)
    with joblib.parallel_config(backend="multiprocessing"):
        assert_array_equal(model.fit(X, y).predict_proba(X), expected)


def test_with_scanning_the_importances_are_the_models_own():
    X = np.random.default_rng(0).normal(size=(400, 12))
    y = X[:, 0] + 3 * (np.abs(X[:, 11]) - 0.8) > 0
    scanning = {"windows": 3, "stride": 3, "member_params": {"scanner": {"max_depth": 1}}}
    linear, forest = (
        CascadeClassifier(members=[member], random_state=0, **scanning).fit(X, y)
        for member in ("linear", "random_forest")
    )
    assert forest.feature_importances_[11] > max(0.6, linear.feature_importances_[11] + 0.05)
    assert forest.feature_importances_.sum() == pytest.approx(1)


def test_a_forest_with_little_weight_keeps_few_trees_and_loses_nothing(monkeypatch):
    X, y = make_classification(2400, 8, flip_y=0.2, n_clusters_per_class=1, random_state=0)

    def trees_and_loss():
        model = CascadeClassifier(members=["random_forest", "linear"], random_state=0)
        (layer,) = model.fit(X[:400], y[:400]).stack_.layers
        return len(layer.predictors[0].trees), log_loss(y[400:], model.predict_proba(X[400:]))

    trees, pruned = trees_and_loss()
    monkeypatch.setattr(Combination, "share_to_keep", lambda *_: 1)
    assert trees < 300
    assert trees_and_loss() == (300, pytest.approx(pruned, rel=0.005))


def test_with_no_time_the_cheapest_member_still_finishes():
    X, y = make_classification(300, random_state=0)
    model = CascadeClassifier(time_limit=0, random_state=0).fit(X, y)
    assert model.history_["member"].tolist() == ["linear", "all"]
    assert model.score(X, y) > 0.8


@pytest.mark.parametrize("rows", [200, 1000])
def test_with_ample_time_the_limit_changes_nothing(rows):
    X, y = make_classification(rows, 4, random_state=0)
    models = [
        CascadeClassifier(time_limit=t, max_layers=2, n_folds=2, random_state=0)
        for t in (None, 1e5)
    ]
    assert_array_equal(*(model.fit(X, y).predict_proba(X) for model in models))


@pytest.mark.parametrize(("limit", "trees"), [(0, 8), (1e5, 40)])
def test_a_scan_grows_fewer_trees_when_time_is_short(limit, trees):
    X, y = make_classification(200, random_state=0)
    model = CascadeClassifier(windows=[5], members=["linear"], time_limit=limit).fit(X, y)
    assert [len(forest) for _, forest in model.stack_.scan.forests] == [trees, trees]


def test_any_estimator_can_be_a_member_but_cannot_be_saved(tmp_path):
    X, y = make_classification(200, 5, random_state=0)
    model = CascadeClassifier(members=[KNeighborsClassifier(), LinearSVC()], random_state=0)
    assert model.fit(X, y).score(X, y) > 0.85
    with pytest.raises(InputError, match=r"KNeighborsClassifier.*pickle"):
        edutree.save(model, tmp_path / "model.edutree")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"members": ["catboost"]}, "catboost.*lightgbm"),
        ({"members": []}, "members"),
        ({"members": [KNeighborsRegressor()]}, "not a scikit-learn classifier"),
        ({"max_layers": 0}, "max_layers"),
        ({"min_layers": 3, "max_layers": 2}, "min_layers=3"),
        ({"member_params": {"xgboost": {}}}, "'xgboost', which this cascade does not have"),
        ({"member_params": {"lightgbm": {"num_leafs": 3}}}, "num_leafs.*num_leaves"),
        ({"member_params": {"lightgbm": {"num_leaves": 1}}}, "num_leaves"),
        ({"sampler": "smot"}, "smot.*smote"),
        ({"n_folds": 1}, "n_folds"),
        ({"time_limit": -1}, "time_limit"),
        ({"windows": 9}, "9 does not fit rows of 1 feature"),
    ],
)
def test_bad_parameters_are_named(parameters, message):
    with pytest.raises(InputError, match=message):
        CascadeClassifier(**parameters).fit([[0], [1], [2]], list("aba"))


def test_the_progress_bar_goes_to_standard_error(capsys):
    CascadeClassifier(members=["linear"], verbose=1).fit(*make_classification(50))
    printed = capsys.readouterr()
    assert "linear" in printed.err
    assert not printed.out


def test_a_dask_cluster_gives_the_same_model():
    distributed = pytest.importorskip("distributed")
    X, y = make_classification(200, 12, random_state=0)
    model = CascadeClassifier(n_folds=2, random_state=0)
    expected = model.fit(X, y).predict_proba(X)
    cluster = distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, distributed.Client(cluster) as client:
        with joblib.parallel_config(backend="dask"):
            assert_array_equal(model.fit(X, y).predict_proba(X), expected)
        assert any(client.run(lambda: "lightgbm" in __import__("sys").modules).values())
