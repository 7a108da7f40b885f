"""The students who were enrolled on a day, and their figures."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias, get_args

import numpy as np
import pandas as pd

from edutree.checks.findings import Finding
from edutree.records.figures import Classmates, Figure
from edutree.records.roster import Roster, Rows
from edutree.runtime import check_choice

Shown: TypeAlias = Literal["both", "own", "relative"]
Kinds: TypeAlias = dict[str, list[str]]
DAY = "day"


@dataclass(frozen=True, eq=False)
class Snapshot:
    """`rows` of the roster, each on its day in `days`. `kinds` are those counted in each table."""

    roster: Roster
    rows: Rows
    days: Rows
    figures: list[Figure]
    kinds: Kinds
    findings: list[Finding]

    @cached_property
    def classmates(self) -> Classmates:
        return Classmates(self.roster.classes[self.rows], self.roster.cohorts[self.rows])

    def columns(self, shown: Shown) -> list[str]:
        """The names of the figures in `frame`."""
        own = [f.name for f in self.figures if shown != "relative" or not f.ranked]
        return own + [f.predictor for f in self.figures if shown != "own" and f.ranked]

    def frame(self, shown: Shown, leave_out: Sequence[str]) -> pd.DataFrame:
        """The roster's columns but `leave_out`, the day, and the figures."""
        check_choice("figures", shown, get_args(Shown))
        columns = {figure.name: figure.own for figure in self.figures}
        if shown != "own":
            ranked = [figure for figure in self.figures if figure.ranked]
            places = self.classmates.percentiles(ranked)
            columns |= {f.predictor: place for f, place in zip(ranked, places, strict=True)}
        names = self.columns(shown)
        given = self.roster.given_columns(self.rows, leave_out)
        given = given.rename(columns={name: f"{name} (given)" for name in [DAY, *names]})
        given.insert(len(self.roster.key_columns), DAY, self.days)
        figures = pd.DataFrame(np.array([columns[n] for n in names]).T, columns=names, copy=False)
        return pd.concat([given, figures], axis=1)
