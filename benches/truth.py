"""Whether what edutree states is true: every switch of the synthetic population, for every model.

python -m benches.truth results.jsonl

Each run is added to the file as it ends, so the script goes on where it was stopped. It prints
each statement's worst case as a mean over seeds, and then whatever does not hold.
"""

import argparse
import json
from pathlib import Path

import pandas as pd

from tests.truth.population import SWITCHES, Population
from tests.truth.statements import broken, of_compare, of_fit

N_ROWS = 2_600
CASES = {"plain": (), **{switch: (switch,) for switch in SWITCHES}, "all": SWITCHES}
# The command, the target, the model, and its seeds. The published cascades take longer.
SUBJECTS = [
    ("fit", "at_risk", "cascade", range(6)),
    ("fit", "score", "cascade", range(6)),
    ("compare", "at_risk", "random-forest", range(6)),
    ("compare", "score", "ridge", range(6)),
    ("fit", "at_risk", "deep-forest", (0, 2)),
    ("fit", "at_risk", "light-xdf", (0, 2)),
    ("fit", "at_risk", "ada-mdf", (0, 2)),
]
KEYS = ["command", "target", "model", "case", "seed"]


def run_missing(path):
    lines = path.read_text().splitlines() if path.exists() else []
    done = {tuple(json.loads(line)[key] for key in KEYS) for line in lines}
    for seed in range(6):
        for case, switches in CASES.items():
            for command, target, model, seeds in SUBJECTS:
                if seed not in seeds or (key := (command, target, model, case, seed)) in done:
                    continue
                given = Population(frozenset(switches), seed), N_ROWS, target, model
                if command == "fit":
                    figures = of_fit(*given, reorder=seed == 0)
                else:
                    figures = of_compare(*given)
                with path.open("a") as file:
                    print(json.dumps(dict(zip(KEYS, key, strict=True)) | figures), file=file)


def report(path):
    runs = pd.read_json(path, lines=True).set_index(KEYS)
    groups = runs.groupby(KEYS[:-1], sort=False)
    means = groups.mean()
    statements = {
        "stated score, z": "^(auc|accuracy|log_loss|rmse|r2)_z",
        "validation score, z": "validation_z",
        "coverage of a class": "covers_(yes|no)",
        "coverage of a fifth": "covers_fifth",
        "coverage in other schools": "covers_other",
        "list's gap": "list_gap",
        "reordered, z": "reordered_z",
        "cautioned": "cautioned",
    }
    for name, pattern in statements.items():
        figures = means.filter(regex=pattern).stack().groupby(KEYS[:3], sort=False)
        print(f"\n{name}\n{figures.agg(['min', 'max']).dropna().round(3).to_string()}")
    print(f"\n{len(runs)} runs, {means.count().sum()} means. These do not hold:")
    for key, seeds in groups:
        if found := broken(seeds):
            print(*key, found)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    arguments = parser.parse_args()
    run_missing(arguments.results)
    report(arguments.results)
