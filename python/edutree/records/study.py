"""A fitted model for each of several days, and its use on the present students."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.checks.findings import Finding, warn
from edutree.evaluation.target import Target
from edutree.notebook import summary_html
from edutree.study.study import Study
from edutree.wording import listed

# These need polars, which the commands should not load for a plain table.
if TYPE_CHECKING:
    from edutree.records.present import Present
    from edutree.records.records import Records

# Within two weeks of its day, a model ranks nearly as well as one fitted for the very day.
_NEAR_DAYS = 14


@dataclass(frozen=True, repr=False, eq=False)
class RecordsStudy:
    """What `edutree fit` saves of records: in `studies`, a `Study` for each day.

    Make one with `edutree.jobs.fit_records`. `kinds` names the kinds of event that are counted in
    each table, `per` is the column by whose groups the lists were also judged, and `findings` says
    what was joined and left out.
    """

    studies: dict[int, Study]
    kinds: dict[str, list[str]]
    per: str | None
    findings: tuple[Finding, ...]

    @property
    def target(self) -> Target:
        return next(iter(self.studies.values())).target

    @property
    def lists(self) -> pd.DataFrame:
        """How good each day's list was in the test: for all (`group` is empty), and each course.

        `real` and `expected` are the shares with the outcome, in truth and by the model.
        `precision` and `stated` are the same among the `listed`.
        """
        tables = {day: s.assessment.tables.get("lists") for day, s in self.studies.items()}
        if all(table is None for table in tables.values()):
            return pd.DataFrame(columns=["day", "outcome", "group"])
        return pd.concat(tables, names=["day"]).reset_index("day").reset_index(drop=True)

    def nearest_day(self, day: int) -> int:
        """The fitted day whose model judges students on `day`. Of two as near, the later."""
        return min(self.studies, key=lambda fitted: (abs(fitted - day), -fitted))

    def check(
        self, records: "Records", *, day: int | None = None, date: Any = None
    ) -> list[Finding]:
        """How the present students' records differ from those that the model learnt from."""
        present, parts = self._present(records, day, date)
        classmates = self._keywords(present, {})["classmates"]
        found = (f for rows, one in parts for f in one.check(present.table.iloc[rows], classmates))
        return [*records.findings, *present.findings, *dict.fromkeys(found)]

    def predict(
        self, records: "Records", *, day: int | None = None, date: Any = None, **options: Any
    ) -> pd.DataFrame:
        """`Study.predict` for the students whose target is empty, on a `day` or a `date`."""
        present, parts = self._present(records, day, date)
        warn(present.findings)
        keywords = self._keywords(present, options)
        frames = [study.predict(present.table.iloc[rows], **keywords) for rows, study in parts]
        found = dict.fromkeys(finding for frame in frames for finding in frame.attrs["findings"])
        results = pd.concat(frames).sort_index()
        results.attrs["findings"] = [*records.findings, *present.findings, *found]
        return results

    def flag(
        self,
        records: "Records",
        outcome: Any,
        *,
        day: int | None = None,
        date: Any = None,
        **options: Any,
    ) -> pd.DataFrame:
        """`Study.flag` for the students whose target is empty, on a `day` or a `date`."""
        present, parts = self._present(records, day, date)
        warn(present.findings)
        keywords = self._keywords(present, options)
        if len(parts) > 1:
            keywords["classmates"] = replace(keywords["classmates"], studies=parts)
        contacts = parts[0][1].flag(present.table, outcome, **keywords)
        contacts.attrs["findings"][:0] = [*records.findings, *present.findings]
        return contacts

    def _present(
        self, records: "Records", day: int | None, date: Any
    ) -> "tuple[Present, list[tuple[NDArray[np.intp], Study]]]":
        """The present students, and the rows that each day's study judges."""
        from edutree.records.present import Present

        present = Present(records, self.target.name, self.kinds, day, date)
        fitted_days = {today: self.nearest_day(today) for today in sorted(present.days.unique())}
        for today, fitted in fitted_days.items():
            present.require(self.studies[fitted].predictors)
            if fitted != today:
                text = f"Students on day {today} are judged by the nearest model, of day {fitted}."
                if is_far := bool(abs(fitted - today) > _NEAR_DAYS):
                    text += " That is far off, so doubt the probabilities; fit this day too."
                present.findings.append(Finding("other_day", text, warning=is_far))
        groups = present.days.groupby(present.days.map(fitted_days)).indices
        return present, [(rows, self.studies[fitted]) for fitted, rows in groups.items()]

    def _keywords(self, present: "Present", options: dict[str, Any]) -> dict[str, Any]:
        return options | {
            "classmates": present.classmates(present.days.isin(self.studies).all()),
            "include": present.including_day(options.get("include")),
        }

    def __repr__(self) -> str:
        days = listed(self.studies, 12, quoted=False)
        return f"<RecordsStudy of {self.target.name!r} on day {days}>"

    def _repr_html_(self) -> str:
        scores = {day: study.scores["value"] for day, study in self.studies.items()}
        parts = {"Held-out scores, by day": pd.DataFrame(scores), "Lists": self.lists}
        return summary_html(f"RecordsStudy of {self.target.name}", parts)
