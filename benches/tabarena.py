"""The tables of TabArena, their splits, and the errors that its authors publish."""

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss, roc_auc_score, root_mean_squared_error
from sklearn.model_selection import RepeatedKFold, RepeatedStratifiedKFold

from benches.datasets import data_file


def published():
    """A row for each table: its `metric`, and each peer's error."""
    figures = pd.read_csv(data_file("tabarena/published.csv"), index_col="dataset")
    is_auc, peers = figures["metric"] == "roc_auc", figures.columns.drop("metric")
    figures.loc[is_auc, peers] = 1 - figures.loc[is_auc, peers]
    return figures


def splits(name, metric):
    """X_train, X_test, y_train, y_test for three folds, three times over under 2,500 rows."""
    frame = pd.read_csv(data_file(f"tabarena/{name}.csv.gz"), keep_default_na=False, na_values="")
    X, y = frame.iloc[:, :-1], frame.iloc[:, -1].to_numpy()
    if metric != "rmse":
        y = np.unique(y, return_inverse=True)[1]
    splitter = RepeatedKFold if metric == "rmse" else RepeatedStratifiedKFold
    folds = splitter(n_splits=3, n_repeats=3 if len(y) < 2500 else 1, random_state=0)
    return [(X.iloc[a], X.iloc[b], y[a], y[b]) for a, b in folds.split(X, y)]


def error(metric, y, predictions):
    """1 - AUC or log loss of the classes' probabilities, or the RMSE of numbers."""
    if metric == "roc_auc":
        return 1 - roc_auc_score(y, predictions[:, 1])
    if metric == "log_loss":
        return log_loss(y, predictions, labels=range(predictions.shape[1]))
    return root_mean_squared_error(y, predictions)
