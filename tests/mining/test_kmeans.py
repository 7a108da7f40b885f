import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

from edutree import ImprovedKMeans, InputError, primitives
from edutree.mining.lloyd import Lloyd, Points


@pytest.mark.parametrize("init", ["safe", "published", "k-means++"])
def test_fewer_distinct_rows_than_groups(init):
    X = np.repeat([[0.0], [1], [5]], 10, axis=0)
    model = ImprovedKMeans(5, init=init, random_state=0).fit(X)
    assert model.n_clusters_ == 3
    assert model.n_iter_ < model.max_iter
    assert model.cluster_centers_.ravel() == pytest.approx([0, 1, 5])
    assert model.labels_.tolist() == [0] * 10 + [1] * 10 + [2] * 10
    assert not model.outliers_.any()


@pytest.mark.parametrize("k", [2, 3])
def test_a_distant_row_is_flagged_even_if_it_could_be_a_group(k):
    for seed in range(20):
        rng = np.random.default_rng(seed)
        X = np.vstack([rng.normal(0, 0.1, (50, 2)), rng.normal(5, 0.1, (50, 2)), [[900, -900]]])
        model = ImprovedKMeans(k, n_init=2, random_state=seed).fit(X)
        assert model.outlier_scores_.argmax() == 100
        assert model.outliers_[100]
        assert model.outliers_.sum() <= 2
        assert np.abs(model.cluster_centers_).max() < 6


def test_a_distant_row_beside_groups_of_equal_rows():
    X = np.array([[0.0]] * 50 + [[5]] * 50 + [[900]])
    assert np.flatnonzero(ImprovedKMeans(3, random_state=0).fit(X).outliers_).tolist() == [100]


def test_the_published_setting_is_the_seeding_and_plain_kmeans():
    X = np.random.default_rng(0).standard_t(2, (400, 3))
    plain = KMeans(4, init=X[primitives.seed_centroids(X, 4)], n_init=1).fit(X)
    model = ImprovedKMeans(4, init="published").fit(X)
    assert adjusted_rand_score(model.labels_, plain.labels_) == 1
    assert model.inertia_ == pytest.approx(plain.inertia_)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("n_rows", [400, 3000, 12_000])
def test_heavy_tails_cost_at_most_5_percent_of_the_rows_and_no_group(n_rows, seed):
    X = np.random.default_rng(seed).standard_t(1.2, (n_rows, 3))
    model = ImprovedKMeans(4, random_state=seed).fit(X)
    assert 0.03 < model.outliers_.mean() <= 0.05
    kept = X[~model.outliers_]
    assert model.inertia_ == pytest.approx(-model.score(kept))
    assert model.inertia_ <= 1.02 * KMeans(4, n_init=10, random_state=0).fit(kept).inertia_
    assert np.bincount(model.labels_).min() >= min(10, n_rows / 50)
    assert model.score_outliers(X).tolist() == model.outlier_scores_.tolist()


@pytest.mark.parametrize("k", [1, 3, 9])
def test_iterations_match_scikit_learn_with_weights(k):
    rng = np.random.default_rng(k)
    X, weights = rng.normal(size=(9000, 7)), rng.random(9000) + 0.1
    ours = Lloyd(300, 0, 2, rng).run(Points(X, weights), X[:k])
    theirs = KMeans(k, init=X[:k], n_init=1, tol=0).fit(X, sample_weight=weights)
    assert ours.labels.tolist() == theirs.labels_.tolist()
    assert ours.centres == pytest.approx(theirs.cluster_centers_)
    assert ours.inertia == pytest.approx(theirs.inertia_)


def test_a_centre_that_loses_its_rows_starts_again():
    X = np.array([[0.0], [1], [10], [11]])
    solution = Lloyd(300, 0, 1, np.random.default_rng(0)).run(Points(X, None), X[:2] * 99)
    assert sorted(solution.centres.ravel()) == [0.5, 10.5]


@pytest.mark.parametrize("k", [2, 3, 7])
def test_auto_finds_the_number_of_clear_groups(k):
    X, truth = make_blobs(300, 6, centers=k, random_state=1)
    model = ImprovedKMeans("auto", random_state=0).fit(np.vstack([X, np.full(6, 500)]))
    assert model.n_clusters_ == k
    assert adjusted_rand_score(model.labels_[:-1], truth) == 1
    assert np.flatnonzero(model.outliers_).tolist() == [300]


def test_a_frame_of_numbers_is_scaled_and_an_array_is_not():
    rng, group = np.random.default_rng(0), np.arange(300) % 2
    X = pd.DataFrame(rng.normal(group, 0.1, (2, 300)).T).assign(fee=rng.normal(5000, 900, 300))
    model = ImprovedKMeans(2, random_state=0)
    assert adjusted_rand_score(group, model.fit_predict(X)) == 1
    assert adjusted_rand_score(group, model.fit_predict(X.to_numpy())) < 0.1
    np.testing.assert_array_equal(ImprovedKMeans.published().fit(X).embed(X), X)
    assert ImprovedKMeans.published(n_clusters=3).n_clusters == 3


def test_codes_are_all_equally_far_apart():
    X = pd.DataFrame({"course": [1, 2, 9000] * 10})
    model = ImprovedKMeans(3, categorical=["course"]).fit(X)
    assert np.sort(model.transform(X[:3])) == pytest.approx(np.tile([0, 1, 1], (3, 1)))


def test_mixed_columns_are_scaled_so_that_no_unit_or_rare_flag_decides():
    rng = np.random.default_rng(0)
    truth = np.arange(300) % 2
    table = pd.DataFrame(
        {
            "income": rng.normal(30_000, 9_000, 300),
            "attendance": np.where(rng.random(300) < 0.03, np.nan, rng.normal(truth, 0.1) / 10),
            "missed": rng.normal(truth, 0.1),
            "track": np.where(truth, "arts", "science"),
            "orphan": rng.random(300) < 0.04,
        }
    )
    model = ImprovedKMeans(2, random_state=0).fit(table)
    assert adjusted_rand_score(model.labels_, truth) == 1
    assert not model.outliers_[table["orphan"]].any()
    assert model.predict(table.assign(track="new").iloc[:, ::-1]).shape == (300,)


@pytest.mark.parametrize(
    ("options", "X", "message"),
    [
        ({"n_clusters": 3}, [[1], [2]], "n_clusters=3"),
        ({"n_clusters": "many"}, [[1], [2]], "n_clusters='many'"),
        ({"init": "random"}, [[1], [2]], "init='random'"),
        ({"n_clusters": 1}, np.array([[1], [np.inf]]), "infinity"),
    ],
)
def test_bad_input(options, X, message):
    with pytest.raises(InputError, match=message):
        ImprovedKMeans(**options).fit(X)


@pytest.mark.parametrize("value", [np.inf, -np.inf, 1e39])
def test_an_infinity_in_new_rows_is_named(value):
    model = ImprovedKMeans(2).fit(pd.DataFrame({"a": [0.0, 1, 5, 6], "b": [1.0, 1, 1, 1]}))
    with pytest.raises(InputError, match="'b' holds infinity"):
        model.predict(pd.DataFrame({"a": [1.0], "b": [value]}))


@pytest.mark.parametrize("order", "CF")
def test_a_wide_table_gets_its_nearest_centres_in_either_order(order):
    X = np.asarray(np.random.default_rng(0).normal(size=(301, 131)), order=order)
    model = ImprovedKMeans(3, n_init=1).fit(X)
    np.testing.assert_array_equal(model.embed(X), X)
    np.testing.assert_array_equal(model.predict(X), model.transform(X).argmin(axis=1))
