"""How often 90% intervals and grade sets hold the truth, over random 70/30 splits.

python -m benches.conformal_coverage [--splits 6] [TABLE ...]
"""

import argparse

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from benches.datasets import THREADS, table
from edutree import jobs

TABLES = ["student-por-mark", "covenant-year-5", "student-por"]


def one_split(name, seed):
    X, y = table(name)
    past, new = train_test_split(X.assign(outcome=y), test_size=0.3, random_state=seed)
    study = jobs.fit(past, "outcome", cohort="none", random_state=seed, n_jobs=THREADS)
    result, real = study.predict(new), new["outcome"]
    if study.target.classes:
        sets = result["plausible"].str.split(" or ")
        held = [str(grade) in grades for grade, grades in zip(real, sets, strict=True)]
        by_class = pd.Series(held).groupby(real.to_numpy()).mean().add_prefix("class ").to_dict()
        return {"coverage": np.mean(held), "review": result["review"].mean()} | by_class
    held = real.between(result["low"], result["high"])
    return {"coverage": held.mean(), "width": (result["high"] - result["low"]).mean()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=TABLES)
    parser.add_argument("--splits", type=int, default=6)
    arguments = parser.parse_args()
    for name in arguments.tables:
        splits = pd.DataFrame(one_split(name, seed) for seed in range(arguments.splits))
        print(name, splits.mean().round(3).to_dict(), flush=True)
