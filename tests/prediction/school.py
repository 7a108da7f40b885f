"""Synthetic students whose causes are known."""

import numpy as np
import pandas as pd

import edutree

CAUSES = {"missed", "attendance", "housing"}


def students(size, seed):
    """Three columns matter, and five do not."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "student_id": [f"S{seed}-{n}" for n in range(size)],
            "missed": rng.poisson(0.5, size),
            "attendance": rng.normal(85, 6, size).round(1),
            "housing": rng.choice(["home", "hall", "none"], size, p=[0.6, 0.25, 0.15]),
            "height": rng.normal(170, 9, size).round(),
            "siblings": rng.poisson(1.2, size),
            "campus": rng.choice(["Zürich", "Liège", "东区"], size),
            "born": pd.Timestamp("2005-01-01") + pd.to_timedelta(rng.integers(700, size=size), "D"),
            "bus": rng.random(size) < 0.4,
        }
    )
    risk = (
        1.3 * table["missed"] + (85 - table["attendance"]) / 4 + 2.5 * table["housing"].eq("none")
    )
    table["score"] = (70 - 6 * (risk + rng.logistic(size=size))).clip(0, 80).round()
    table["left"] = np.where(table["score"] < 55, "yes", "no")
    return table


def with_outcome(table, log_odds, seed=0):
    """The table with IDs, and with `left` drawn at these log-odds."""
    drawn = log_odds + np.random.default_rng(seed + 1000).logistic(size=len(table)) > 0
    ids = [f"S{seed}-{n}" for n in range(len(table))]
    return table.assign(student_id=ids, left=np.where(drawn, "yes", "no"))


def fit(table, target="left", **options):
    """A quick study."""
    forest = edutree.RandomForestClassifier if target == "left" else edutree.RandomForestRegressor
    model = forest(n_estimators=30, min_samples_leaf=10, max_features=1.0, random_state=0, n_jobs=1)
    return edutree.jobs.fit(table, target, model=model, n_jobs=1, **options)
