"""What the default cascade's sampled Shapley values cost, and how far off they are."""

from functools import partial

import numpy as np
import pytest

from benches.datasets import THREADS, split
from benches.timing import least_seconds
from edutree import CascadeClassifier


def fitted(name):
    X, X_test, y, _ = split(name)
    return CascadeClassifier(n_jobs=THREADS, random_state=0).fit(X, y), X, X_test, y


def test_time_beside_the_fit(record):
    model, X, X_test, y = fitted("dropout")
    calls = {"fit": partial(model.fit, X, y), "explain": partial(model.explain, X_test)}
    seconds = least_seconds(calls, rounds=1)
    record("cascade explain", "dropout", **seconds, times=seconds["explain"] / seconds["fit"])


@pytest.mark.parametrize("name", ["student-por", "xAPI", "dropout"])
def test_error(record, name):
    """The reference takes a permutation and its reverse from each of up to 1,000 training rows."""
    model, X, X_test, _ = fitted(name)
    rows, background = X_test[:20], X[:1000]
    reference = model.explain(rows, background=background, n_permutations=2 * len(background))
    for permutations in (None, 200):
        options = permutations and {"background": X, "n_permutations": permutations}
        found = model.explain(rows, **options or {})
        total = found.base_values + found.values.sum(axis=1)
        np.testing.assert_allclose(total, model.predict_proba(rows), atol=1e-9)
        errors = found.values - reference.values
        record(
            "error of sampled Shapley values",
            f"{name}, {permutations or 'default'}",
            rms=np.sqrt(np.mean(errors**2)),
            largest=np.abs(errors).max(),
            relative=np.linalg.norm(errors) / np.linalg.norm(reference.values),
            base_value=np.abs(found.base_values - reference.base_values).max(),
        )
