from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.model_selection import train_test_split

from edutree import ID3Classifier, InputError, _core, make_students, primitives
from edutree.mining.coding import readable_cuts
from edutree.plots.style import to_svg

CRITERIA = ["entropy", "gain_ratio", "taylor"]
PUBLISHED = {
    "pruning": None,
    "min_samples_leaf": 1,
    "penalize_many_values": False,
    "categorical": "all",
}
# Quinlan's Saturday mornings.
WEATHER = pd.DataFrame(
    {
        "temperature": list("hhhmcccmcmmmhm"),
        "humidity": list("hhhhnnnhnnnhnh"),
        "outlook": list("ssorrrossrsoor"),
        "windy": [letter == "t" for letter in "ftfffttfffttft"],
    }
)
PLAY = list("NNPPPNPNPPPPPN")


def root(model):
    return model.feature_names_in_[model.tree_.columns[0]]


def follow(rules, X):
    """Each row's prediction by the one rule that it meets."""
    meets = np.array(
        [
            np.all(
                [np.ones(len(X), bool), *(c.holds(X[c.column.name]) for c in conditions)], axis=0
            )
            for conditions in rules["conditions"]
        ]
    )
    assert meets.sum(axis=0).tolist() == [1] * len(X)
    assert meets.sum(axis=1).tolist() == rules["count"].tolist()
    return rules["prediction"].to_numpy()[meets.argmax(axis=0)]


@pytest.mark.parametrize("criterion", CRITERIA)
def test_the_textbook_tree(criterion):
    model = ID3Classifier(criterion).fit(WEATHER, PLAY)
    assert set(model.rules_["rule"]) == {
        "IF outlook = o THEN P",
        "IF outlook = r AND windy = False THEN P",
        "IF outlook = r AND windy = True THEN N",
        "IF outlook = s AND humidity = h THEN N",
        "IF outlook = s AND humidity = n THEN P",
    }
    assert "IF outlook = o THEN P  (4 rows, 100%)" in model.to_text()
    assert model.feature_importances_ == pytest.approx([0, 0.369, 0.262, 0.369], abs=1e-3)


@pytest.mark.parametrize("seed", range(5))
def test_the_published_tree_takes_the_largest_gain_and_fits_its_rows(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.integers(7, size=(80, 5))).rename(columns=str).drop_duplicates()
    y = rng.integers(3, size=len(X))
    model = ID3Classifier(**PUBLISHED).fit(X, y)
    assert model.tree_.columns[0] == primitives.information_gain(X, y).argmax()
    assert model.score(X, y) == 1


def test_an_unknown_value_gets_the_distribution_of_the_node_reached():
    X = pd.DataFrame({"grade": list("AAAAAAAABBBBBBBBBBBB"), "club": list("xxxxxyyyxxxxyyyyzzzz")})
    model = ID3Classifier().fit(X, [3] * 5 + [7] * 3 + [20] * 12)
    new = pd.DataFrame({"grade": ["C", "A", "A"], "club": ["x", "z", None]})
    assert model.predict(new).tolist() == [20, 3, 3]
    np.testing.assert_allclose(
        model.predict_proba(new), [[0.25, 0.15, 0.6], *[[5 / 8, 3 / 8, 0]] * 2]
    )


@pytest.mark.parametrize(
    "options", [{}, {"pruning": None}, {"pruning": None, "min_samples_leaf": 9}]
)
def test_following_the_rules_reproduces_predict(options):
    rng = np.random.default_rng(0)
    X = make_students(500, random_state=0)[["school", "attendance", "maths_3", "disability"]]
    y = np.where(X["maths_3"].fillna(0) + rng.normal(0, 8, len(X)) > 60, "pass", "fail")
    X = X.assign(
        tutor=(rng.zipf(1.3, len(X)) % 90).astype(str),
        joined=pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.random(len(X)) * 90, "D"),
    ).mask(rng.random((len(X), 6)) < 0.05)
    model = ID3Classifier(**options).fit(X, y)
    assert follow(model.rules_, X).tolist() == model.predict(X).tolist()


def test_numbers_become_readable_ranges_and_gaps_a_branch():
    mark = np.append(np.random.default_rng(0).random(3_000) * 100, [np.nan] * 50)
    y = np.select([mark < 50, mark < 75, mark >= 75], ["low", "middle", "high"], "absent")
    assert set(ID3Classifier().fit(pd.DataFrame({"mark": mark}), y).rules_["rule"]) == {
        "IF mark < 50 THEN low",
        "IF mark from 50 to under 75 THEN middle",
        "IF mark ≥ 75 THEN high",
        "IF mark is missing THEN absent",
    }


def test_whole_numbers_are_worded_as_such():
    X = pd.DataFrame({"missed": np.arange(400) % 8, "debtor": np.arange(400) // 200})
    y = np.where(X["missed"] == 0, 5 + X["debtor"], X["missed"] > 3)
    assert set(ID3Classifier().fit(X, y).rules_["rule"]) == {
        "IF missed = 0 AND debtor = 0 THEN 5",
        "IF missed = 0 AND debtor = 1 THEN 6",
        "IF missed from 1 to 3 THEN 0",
        "IF missed ≥ 4 THEN 1",
    }


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.lists(st.floats(-1e30, 1e30) | st.integers(0, 9), max_size=20, unique_by=float))
def test_few_values_each_get_a_range_of_their_own(values):
    values = np.array(values, dtype=float)
    ranges = np.searchsorted(readable_cuts(values, 32), values, side="right")
    assert len(set(ranges)) == len(values)


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("rows_an_id", [1, 2, 5])
@pytest.mark.parametrize("options", [{}, {"pruning": None, "min_samples_leaf": 1}])
def test_an_id_does_not_win_the_root(criterion, rows_an_id, options):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {"id": [f"S{n // rows_an_id}" for n in range(600)], "club": rng.choice(["x", "y"], 600)}
    )
    y = (X["club"] == "x") ^ (rng.random(600) < 0.3)
    model = ID3Classifier(criterion, **options).fit(X, y)
    assert root(model) == "club"
    assert rows_an_id > 1 or model.coding_.schema.columns[0].categories == ()


def test_a_column_of_many_values_that_matters_does_win():
    school = np.random.default_rng(0).integers(40, size=2_000)
    X = pd.DataFrame({"noise": school[::-1] % 2, "school": school.astype(str)})
    assert root(ID3Classifier().fit(X, school % 3 == 0)) == "school"


def test_pruning_removes_most_of_what_noise_grows():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1_000, 6))
    y = (X[:, 0] > 0) ^ (rng.random(1_000) < 0.2)
    assert (
        ID3Classifier().fit(X, y).n_leaves_
        <= 4
        < 50
        < ID3Classifier(pruning=None).fit(X, y).n_leaves_
    )


def test_a_table_too_large_for_the_cache_gives_the_same_tree():
    rng = np.random.default_rng(0)
    X = rng.integers(5, size=(9_000, 4))
    y = (X.sum(axis=1) + rng.integers(3, size=len(X))) // 4
    padded = np.hstack([X, np.zeros((len(X), 20))])
    expected = ID3Classifier().fit(X, y).to_text()
    assert all(ID3Classifier(n_jobs=n).fit(padded, y).to_text() == expected for n in (1, 8))


def test_weights():
    X = pd.DataFrame({"late": ["no"] * 80 + ["yes"] * 20})
    y = np.array([0] * 78 + [1] * 2 + [0] * 12 + [1] * 8)
    assert ID3Classifier().fit(X, y).predict(X.tail(1)) == [0]
    assert ID3Classifier().fit(X, y, sample_weight=1 + 8 * y).predict(X.tail(1)) == [1]
    balanced = ID3Classifier(class_weight="balanced").fit(X, y)
    assert balanced.predict(X.tail(1)) == [1]
    np.testing.assert_allclose(balanced.predict_real_proba(X.tail(1)), [[0.6, 0.4]])
    assert ID3Classifier().fit(X, y, sample_weight=y).predict(X).all()


def test_names_stay_text_in_every_export():
    names = ["数学成绩", "mark, term [1]", 'a"b\\N&lt;', "$x$ <b>"]
    model = ID3Classifier().fit(WEATHER.set_axis(names, axis=1), PLAY)
    assert 'label="a\\"b\\\\N&amp;lt; = o"' in model.to_dot()
    assert model.to_dot().count("->") == 7
    assert "$x$ &lt;b&gt; = True" in to_svg(model.plot())
    assert "mark, term [1] = h" in model.to_text()


def test_a_large_tree_is_drawn_in_part():
    svg = to_svg(ID3Classifier().fit(WEATHER, PLAY).plot(max_nodes=4))
    assert svg.count("splits further") == 2


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.data())
def test_no_arrays_make_the_kernels_panic(data):
    def draw(size, high, dtype):
        return np.array(
            data.draw(st.lists(st.integers(0, high), min_size=size, max_size=size)), dtype
        )

    codes, sizes = draw(12, 2, np.uint16).reshape(2, 6), (draw(2, 3, int) + 1).tolist()
    options = ID3Classifier(min_samples_leaf=1)._options(6)
    with suppress(InputError):
        _core.grow_id3(
            codes,
            sizes,
            [True, False],
            draw(6, 2, np.uint32),
            3,
            draw(6, 9, float) + 1e-300,
            options,
            1,
        )
    tree = ID3Classifier().fit(WEATHER[["humidity", "outlook"]], PLAY).tree_
    name = data.draw(
        st.sampled_from(["columns", "cuts", "edge_starts", "edge_keys", "edge_children"])
    )
    damaged = draw(len(getattr(tree, name)), 9, getattr(tree, name).dtype)
    with suppress(InputError):
        coding = (draw(2, 3, float), sizes, [True, False])
        _core.apply_id3(replace(tree, **{name: damaged}), codes.T - 1.0, coding, 1)


def test_nursery(data_dir):
    table = pd.read_csv(data_dir / "education/nursery.data.gz", header=None)
    X, X_test, y, y_test = train_test_split(
        table.iloc[:, :8], table[8], test_size=0.3, random_state=0
    )
    assert ID3Classifier().fit(X, y).score(X_test, y_test) >= 0.95
