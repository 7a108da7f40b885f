"""The public tables, read from the folder that EDUTREE_DATA names, and synthetic ones."""

import os
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification
from sklearn.model_selection import train_test_split

THREADS = 2


def data_file(name):
    path = Path(os.environ.get("EDUTREE_DATA", "data")) / name
    if not path.exists():
        pytest.skip(f"{path} is absent; set EDUTREE_DATA to the data folder")
    return path


def _csv(name, target, drop=(), **options):
    frame = pd.read_csv(data_file(name), **options).rename(columns=str)
    return frame.drop(columns=[target, *drop]), frame[target]


def _grade_bands(name):
    X, mark = _csv(name, "G3", sep=";")
    return X, pd.cut(mark, [-1, 9, 11, 13, 15, 20], labels=list("FDCBA")).astype(str)


def _dry_bean():
    frame = pd.read_excel(data_file("paper/Dry_Bean_Dataset.xlsx"), engine="calamine")
    return frame.drop(columns="Class"), frame["Class"]


@cache
def covenant():
    """Every department's sheet, stacked: five yearly averages, the final one and the class."""
    path = data_file("paper/covenant-engineering-gpa.xlsx")
    sheets = pd.read_excel(path, sheet_name=None, engine="calamine")
    names = ["sample", "entry", *(f"year_{n}" for n in range(1, 6)), "final", "degree"]
    parts = [
        sheet.iloc[:, :9].set_axis(names, axis=1).dropna(subset="final").assign(department=name)
        for name, sheet in sheets.items()
    ]
    return pd.concat(parts, ignore_index=True).drop(columns="sample")


def _covenant(target, years):
    columns = ["department", "entry", *(f"year_{n + 1}" for n in range(years))]
    return covenant()[columns], covenant()[target]


def synthetic(rows, columns=30, classes=3):
    X, y = make_classification(
        rows, columns, n_informative=min(columns // 2, 15), n_classes=classes, random_state=0
    )
    return pd.DataFrame(X).rename(columns=str), pd.Series(y)


_WINE = {"target": "quality", "sep": ";"}
_LOADERS = {
    "student-mat": lambda: _grade_bands("education/student-mat.csv"),
    "student-por": lambda: _grade_bands("education/student-por.csv"),
    "xAPI": lambda: _csv("education/xAPI-Edu-Data.csv", "Class"),
    "dropout": lambda: _csv("education/dropout-academic-success.csv", "Target", sep=";"),
    "wine-red": lambda: _csv("paper/winequality-red.csv", **_WINE),
    "wine-white": lambda: _csv("paper/winequality-white.csv", **_WINE),
    "dry-bean": _dry_bean,
    "adult": lambda: _csv("paper/adult.data.gz", "14", header=None, skipinitialspace=True),
    "bank": lambda: _csv("paper/bank-full.csv.gz", "y", sep=";"),
    "bank-small": lambda: _csv("paper/bank.csv", "y", sep=";"),
    "bank-additional": lambda: _csv("paper/bank-additional-full.csv.gz", "y", sep=";"),
    "higher-education": lambda: _csv(
        "education/higher-education-students-performance.csv", "GRADE", ["STUDENT ID"]
    ),
    "nursery": lambda: _csv("education/nursery.data.gz", "8", header=None),
    "oulad": lambda: _csv("education/oulad-day60.csv.gz", "at_risk", ["id_student"]),
    "covenant": lambda: _covenant("degree", 2),
    "letter": lambda: _csv("sequence/letter-recognition.data", "0", header=None),
    "pendigits": lambda: _csv("sequence/pendigits.tra", "16", header=None),
    "optdigits": lambda: _csv("sequence/optdigits.tra", "64", header=None),
    "yeast": lambda: _csv("sequence/yeast.data", "9", ["0"], header=None, sep=r"\s+"),
    "synthetic": lambda: synthetic(100_000),
    "student-mat-mark": lambda: _csv("education/student-mat.csv", "G3", sep=";"),
    "student-por-mark": lambda: _csv("education/student-por.csv", "G3", sep=";"),
    "covenant-year-5": lambda: _covenant("year_5", 4),
}


@cache
def table(name):
    """The predictors as a frame, and the outcome."""
    return _LOADERS[name]()


def split(name, seed=0, *, classes=True, one_hot=False):
    """A 70/30 split: X_train, X_test, y_train, y_test. Classes become sorted integer codes."""
    X, y = table(name)
    if one_hot:
        X = np.ascontiguousarray(pd.get_dummies(X).fillna(-1), dtype=np.float32)
    y = np.unique(y, return_inverse=True)[1] if classes else y.to_numpy(dtype=float)
    return train_test_split(X, y, test_size=0.3, stratify=y if classes else None, random_state=seed)


def seeds(name):
    """Three splits of a small table, one of a large one."""
    return range(3 if len(table(name)[1]) < 5000 else 1)
