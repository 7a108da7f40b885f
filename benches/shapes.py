"""Synthetic tables of every size and shape, in the forms that the public calls take."""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import polars as pl

from benches.datasets import synthetic

# Rows, columns of numbers, columns of text, classes.
SHAPES = {
    "300": (300, 30, 0, 3),
    "30,000": (30_000, 30, 0, 3),
    "1,000,000": (1_000_000, 30, 0, 3),
    "wide": (2000, 2000, 0, 3),
    "100 classes": (10_000, 30, 0, 100),
    "text": (30_000, 10, 20, 3),
}
FORMS = {"array": np.ascontiguousarray, "pandas": lambda frame: frame, "polars": pl.from_pandas}


@dataclass
class Table:
    frame: pd.DataFrame
    y: np.ndarray
    scratch: TemporaryDirectory = field(default_factory=TemporaryDirectory)

    @property
    def folder(self):
        return Path(self.scratch.name)

    @cached_property
    def results(self):
        """A row for each student and paper: five exams of two subjects."""
        scores = self.numbers.iloc[: len(self.y) // 10, :10].melt(ignore_index=False)
        paper = scores.pop("variable").astype(int)
        papers = scores.assign(exam=paper // 2, subject=np.array(["art", "maths"])[paper % 2])
        return papers.reset_index(names="student")

    @cached_property
    def texts(self):
        return self.frame.select_dtypes(exclude="number").columns.tolist()

    @cached_property
    def numbers(self):
        return self.frame.select_dtypes("number")

    @cached_property
    def codes(self):
        """Numbers in four ranges, for the calls that count values."""
        ranges = np.digitize(self.numbers, [-2, 0, 2])
        return self.frame.assign(**dict(zip(self.numbers, ranges.T, strict=True)))

    @cached_property
    def flags(self):
        return self.numbers > self.numbers.quantile(0.9 if self.frame.shape[1] > 100 else 0.6)

    @cached_property
    def marks(self):
        return self.y + self.numbers.iloc[:, :3].sum(axis=1).to_numpy()

    @cached_property
    def uneven(self):
        """Half of the rows moved to the first class."""
        return np.where(np.arange(len(self.y)) % 2, self.y, 0)

    @cached_property
    def _array(self):
        return np.ascontiguousarray(self.frame)

    def matrix(self):
        """What a peer that takes no text needs: the encoding counts in its time."""
        if not self.texts:
            return self._array
        texts = {name: pd.factorize(self.frame[name], sort=True)[0] for name in self.texts}
        return self.frame.assign(**texts).to_numpy()


@lru_cache(1)
def table(shape):
    rows, numbers, texts, classes = SHAPES[shape]
    frame, y = synthetic(rows, numbers, classes)
    random = np.random.default_rng(0)
    for place in range(texts):
        # From a handful of values to thousands, a fifth of them tied to the class.
        values = random.zipf(1.3, rows) % (4 + place**3)
        values = np.where(random.random(rows) < 0.2, y, values)
        frame[f"text_{place}"] = np.char.add("course ", values.astype(str))
    return Table(frame.round(3), y.to_numpy())
