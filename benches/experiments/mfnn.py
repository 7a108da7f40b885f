"""MFNN: four split ratios against six comparison models, and a sweep of the two sizes."""

import pandas as pd

from benches.experiments.runner import by_table, clear_leads, markdown
from benches.histories import histories
from edutree.evaluation.models import make_model
from edutree.splits import group_codes

TABLES = ["student-por", "covenant", "oulad"]
TEST_SHARES = (0.1, 0.2, 0.3, 0.4)
SIZES = {"long_term_size": (8, 16, 32, 64), "short_term_size": (32, 64, 128, 256)}
# The paper's layers. It trains 100 epochs, and finds the loss flat after ten.
PAPER = {"linear_path": False, "fusion_size": 0, "average": False}
MODELS = {
    "MFNN, edutree's defaults": ("mfnn", {}),
    "MFNN, published layers": ("mfnn", PAPER),
    "the same with attention": ("mfnn-attention", PAPER),
    "bidirectional LSTM": ("bilstm", PAPER),
    "plain RNN": ("rnn", PAPER),
    "MLP": ("mlp", PAPER),
    "naive Bayes": ("naive-bayes", {}),
    "decision tree": ("decision-tree", {}),
    "most common score": ("most-common", {}),
    "ridge regression": ("ridge", {}),
    "same as the last exam": ("last-exam", {}),
}


def run(runner, tables):
    for name in tables:
        results = {
            f"{100 - share * 100:.0f}/{share * 100:.0f}": _compare(runner, name, MODELS, share)
            for share in TEST_SHARES
        }
        tolerance = histories(name).tolerance
        yield markdown(f"{name}: RMSE", by_table(results, "rmse"), best=min)
        title = f"{name}: hit rate within {tolerance}"
        yield markdown(title, by_table(results, "hit_rate"), best=max)
        title = f"{name}: where the defaults' RMSE differs by more than noise"
        yield markdown(title, clear_leads(results, "rmse", next(iter(MODELS))))
        yield markdown(f"{name}: CPU seconds a fit", by_table(results, "fit_cpu_seconds"), 2)


def sweep(runner, tables):
    """One size at a time, with the other at its default, and the paper's whole 100 epochs."""
    models = {
        f"{setting}={size}": ("mfnn", PAPER | {setting: size})
        for setting, sizes in SIZES.items()
        for size in sizes
    }
    models["100 epochs, no early stopping"] = "mfnn", PAPER | {"early_stopping": False}
    results = {name: _compare(runner, name, models, 0.2) for name in tables}
    scores = {"RMSE": by_table(results, "rmse"), "hit rate": by_table(results, "hit_rate")}
    table = pd.concat(scores, axis=1)
    yield markdown(
        "The published layers by size", table.set_axis(table.columns.map(", ".join), axis=1)
    )


def _compare(runner, name, models, test_share):
    data = histories(name)

    def maker(model, settings):
        return lambda seed, threads: make_model(
            model, "regression", history=data.history, random_state=seed, n_jobs=threads, **settings
        )

    makers = {label: maker(*model) for label, model in models.items()}
    students = group_codes(data.students, len(data.y))
    return runner.compare(
        name,
        makers,
        data.X,
        data.y,
        "regression",
        test_share,
        groups=students,
        tolerance=data.tolerance,
    )
