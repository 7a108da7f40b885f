"""ID3 with and without pruning, beside scikit-learn's tree: python -m benches.pruning."""

import pandas as pd
from sklearn.tree import DecisionTreeClassifier

from benches.datasets import seeds, split
from edutree import ID3Classifier

TABLES = ["student-mat", "student-por", "xAPI", "dropout", "oulad", "nursery", "adult", "letter"]


def measure(name, seed):
    X, X_test, y, y_test = split(name, seed)
    for side, pruning in (("default", "auto"), ("unpruned", None)):
        tree = ID3Classifier(pruning=pruning).fit(X, y)
        yield name, side, tree.score(X_test, y_test), tree.n_leaves_
    X, X_test, y, y_test = split(name, seed, one_hot=True)
    tree = DecisionTreeClassifier(criterion="entropy", random_state=0).fit(X, y)
    yield name, "scikit-learn", tree.score(X_test, y_test), tree.get_n_leaves()


if __name__ == "__main__":
    runs = [run for name in TABLES for seed in seeds(name) for run in measure(name, seed)]
    table = pd.DataFrame(runs, columns=["table", "tree", "accuracy", "leaves"])
    print(table.pivot_table(index="table", columns="tree", sort=False).round(3).to_string())
