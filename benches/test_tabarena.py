"""The default cascade's error on TabArena's tables, over the peers' published errors."""

from statistics import geometric_mean, mean

from benches import tabarena
from benches.datasets import THREADS
from edutree import CascadeClassifier, CascadeRegressor

PEERS = {"autogluon_4h": "AutoGluon", "tabpfn_2_5": "RealTabPFN-2.5", "catboost": "CatBoost"}


def our_error(table, metric):
    errors = []
    for X, X_test, y, y_test in tabarena.splits(table, metric):
        maker = CascadeRegressor if metric == "rmse" else CascadeClassifier
        model = maker(n_jobs=THREADS, random_state=0).fit(X, y)
        predict = model.predict if metric == "rmse" else model.predict_proba
        errors.append(tabarena.error(metric, y_test, predict(X_test)))
    return mean(errors)


def test_tabarena(record):
    published = tabarena.published()
    ours = published["metric"].to_frame().apply(lambda row: our_error(row.name, row.metric), axis=1)
    ratios = published[list(PEERS)].rdiv(ours, axis=0).rename(columns=PEERS)
    for table, row in ratios.iterrows():
        record("TabArena", table, error=ours[table], **row)
    for peer, ratio in ratios.items():
        figures = {
            "geometric mean": geometric_mean(ratio),
            "without our best table": geometric_mean(ratio.drop(ratio.idxmin())),
            "median": ratio.median(),
            "wins": (ratio < 1).sum(),
            "worst": ratio.max(),
        }
        record("TabArena summary", peer, **figures)
