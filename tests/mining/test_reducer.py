import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline

from edutree import AssociationReducer, ID3Classifier, InputError
from edutree.mining import associations


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    year = rng.integers(1, 7, 600)
    return pd.DataFrame(
        {
            "year": year,
            "stage": np.where(year > 3, "upper", "lower"),
            "club": rng.choice(["chess", "choir", "none"], 600),
            "orphan": rng.random(600) < 0.05,
        }
    )


def test_it_drops_what_follows_and_says_by_which_rules(table):
    reducer = AssociationReducer().fit(table)
    assert reducer.dropped_ == {"stage": ["year"]}
    assert reducer.coverage_ == {"stage": 1}
    assert "IF year = 5 THEN stage = upper" in set(reducer.rules_["rule"])
    assert reducer.rules_["count"].sum() == 600
    pd.testing.assert_frame_equal(
        reducer.transform(table.iloc[:, ::-1]), table.drop(columns="stage")
    )
    assert reducer.get_feature_names_out().tolist() == ["year", "club", "orphan"]


def test_as_published_one_strong_rule_drops_a_column(table):
    assert "orphan" in AssociationReducer(min_coverage=0).fit(table).dropped_


def test_one_of_the_columns_that_predict_each_other_stays(table):
    copies = pd.DataFrame({name: table["club"] + name for name in "abc"})
    assert AssociationReducer().fit(copies).dropped_ == {"b": ["a"], "c": ["a"]}


def test_of_two_alike_the_one_that_tells_more_about_y_stays(table):
    X = pd.DataFrame(
        {"rough": table["club"].mask(table.index < 40, "none"), "exact": table["club"]}
    )
    assert AssociationReducer().fit(X, table["club"] == "none").dropped_ == {"rough": ["exact"]}


def test_the_target_is_never_dropped_and_replaces_nothing(table):
    assert AssociationReducer(target="stage").fit(table).dropped_ == {}
    assert AssociationReducer(target="year").fit(table).dropped_ == {}
    assert AssociationReducer().fit(table, table["stage"]).dropped_ == {}
    assert AssociationReducer().fit(table, table["stage"].tolist()).dropped_ == {}
    with pytest.raises(InputError, match="'grade', given for `target=`"):
        AssociationReducer(target="grade").fit(table)


def test_two_columns_can_replace_a_third(table):
    X = table[["stage", "club"]].assign(on=(table["stage"] == "upper") ^ (table["club"] == "none"))
    assert AssociationReducer().fit(X).dropped_ == {"on": ["stage", "club"]}
    assert AssociationReducer(max_sources=1).fit(X).dropped_ == {}


def test_a_wide_table_is_searched_in_blocks(table, monkeypatch):
    monkeypatch.setattr(associations, "_ITEMS_IN_A_BLOCK", 4)
    reducer = AssociationReducer(max_sources=1).fit(table[["year", "club", "orphan", "stage"]])
    assert (reducer.dropped_, reducer.coverage_) == ({"stage": ["year"]}, {"stage": 1})


def test_before_id3_in_a_pipeline(table):
    y = (table["stage"] == "upper") & (table["club"] == "none")
    pipeline = make_pipeline(AssociationReducer(), ID3Classifier()).fit(table, y)
    assert pipeline.score(table, y) == 1
    assert "year ≥ 4" in pipeline[-1].to_text()
