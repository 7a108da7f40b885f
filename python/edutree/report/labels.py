"""A study under the names that its codebook gives to columns and codes."""

from dataclasses import replace
from typing import Any

import pandas as pd

from edutree.checks.codebook import Codebook
from edutree.evaluation.target import Target
from edutree.study.study import Study


def class_labels(target: Target, codebook: Codebook) -> dict[Any, Any]:
    """What to call each class. Classes that would share a label keep their own names."""
    labels = {label: codebook.value(target.name, label) for label in target.classes}
    if target.name in codebook.values and len(set(labels.values())) == len(labels):
        return labels
    return {label: label for label in labels}


def labelled_target(target: Target, codebook: Codebook) -> Target:
    classes = tuple(class_labels(target, codebook).values())
    return replace(target, name=codebook.name(target.name), classes=classes)


def labelled(study: Study) -> Study:
    """A copy to report on, not to predict with. Findings keep the names that options need."""
    codebook = study.codebook
    tables = {name: _table(name, table, study) for name, table in study.assessment.tables.items()}
    return replace(
        study,
        target=labelled_target(study.target, codebook),
        columns=tuple(
            replace(summary, column=replace(summary.column, name=codebook.name(summary.name)))
            for summary in study.columns
        ),
        assessment=replace(study.assessment, tables=tables),
        codebook=Codebook(),
    )


def _table(name: str, table: pd.DataFrame, study: Study) -> pd.DataFrame:
    codebook, target = study.codebook, study.target
    classes = {str(code): str(label) for code, label in class_labels(target, codebook).items()}

    def outcome(text: str) -> str:
        rest = text.removeprefix(target.name)
        if rest.startswith(" = "):
            codes = rest.removeprefix(" = ").split(" or ")
            rest = " = " + " or ".join(classes.get(code, code) for code in codes)
        return codebook.name(target.name) + rest

    if name.startswith("confusion"):
        return table.rename(index=classes, columns=classes)
    if name in ("classes", "unseen"):
        return table.rename(index=classes if name == "classes" else codebook.name)
    table = table.copy()
    if name in ("audit", "lists"):
        table["group"] = list(map(codebook.value, table["column"], table["group"]))
    for column, label in {"column": codebook.name, "class": classes, "outcome": outcome}.items():
        if column in table:
            table[column] = table[column].map(label)
    return table
