import pytest
import sklearn

import edutree

NAME = "<script>mark</script>"
MODELS = {
    "RandomForestClassifier": ({"n_estimators": 5}, "Most important columns"),
    "DeepForestClassifier": ({"n_estimators": 3, "max_layers": 1}, "Most important columns"),
    "MultiGrainedScanner": ({"windows": [2], "n_estimators": 2}, "Columns (3)"),
    "ID3Classifier": ({}, "THEN"),
    "ImprovedKMeans": ({}, "outliers"),
    "AssociationReducer": ({}, "replaced by"),
}


@pytest.mark.parametrize("name", MODELS)
def test_a_fitted_model_shows_a_summary_in_which_names_stay_text(name):
    students, (parameters, expected) = edutree.make_students(100), MODELS[name]
    X = students[["track", "attendance"]].assign(**{NAME: students["track"]})
    model = getattr(edutree, name)(**parameters)
    assert "Columns (" not in model._repr_html_()
    html = model.fit(X, students["at_risk"])._repr_mimebundle_()["text/html"]
    assert expected in html
    assert "&lt;script&gt;mark" in html
    assert NAME not in html
    assert "estimators_" not in vars(model)
    with sklearn.config_context(display="text"):
        assert list(model._repr_mimebundle_()) == ["text/plain"]
