"""What every estimator promises, for the three of this package."""

import multiprocessing
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks

from edutree import AssociationReducer, ID3Classifier, ImprovedKMeans, InputError, load, save

MODELS = [ID3Classifier(), ImprovedKMeans(3, n_init=2, random_state=0), AssociationReducer()]
each_model = pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)


@parametrize_with_checks(
    MODELS,
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": "Size limits count rows, not weights."
    },
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(0)
    mark = rng.normal(60, 15, 6_000)
    X = pd.DataFrame(
        {
            "数学成绩": mark,
            "mark, term [1]": np.where(
                rng.random(6_000) < 0.05, np.nan, mark + rng.normal(0, 9, 6_000)
            ),
            'a"b': pd.Categorical(rng.choice(list("ABC"), 6_000)),
        }
    )
    return X.assign(twin=X['a"b'].str.lower()), (mark + 9 * (X['a"b'] == "A") > 65).to_numpy()


def output(model, X):
    return np.asarray(model.predict(X) if hasattr(model, "predict") else model.transform(X)).astype(
        str
    )


@each_model
def test_the_same_result_however_it_is_fitted_kept_or_given_its_table(model, data, tmp_path):
    X, y = data
    fitted = clone(model).fit(X, y)
    expected = output(fitted, X)
    save(fitted, tmp_path / "model.edutree")
    others = [clone(model).set_params(n_jobs=n).fit(X, y) for n in (1, 8)]
    for other in (*others, load(tmp_path / "model.edutree"), pickle.loads(pickle.dumps(fitted))):
        np.testing.assert_array_equal(output(other, X), expected)
    recoded = X.assign(**{'a"b': X['a"b'].cat.reorder_categories(list("CBA"))})
    for table in (X.iloc[:, ::-1], recoded, pl.from_pandas(X)):
        np.testing.assert_array_equal(output(fitted, table), expected)
    with pytest.raises(InputError, match="数学成绩"):
        output(fitted, X.iloc[:, 1:])


@each_model
def test_strided_arrays(model):
    X = np.random.default_rng(0).normal(size=(200, 4))
    for view in (X[::2], X[:, ::-1], np.asfortranarray(X)):
        results = [output(clone(model).fit(x, x[:, 0] > 0), x) for x in (view, view.copy())]
        np.testing.assert_array_equal(*results)


def fit_all(X, y):
    return [output(clone(model).set_params(n_jobs=2).fit(X, y), X).tolist() for model in MODELS]


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_forked_child_fits_as_its_parent_did(data):
    expected = fit_all(*data)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(fit_all, data).get(timeout=60) == expected
