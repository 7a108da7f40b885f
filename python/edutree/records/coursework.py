"""Running figures from pieces of work: marks against classmates', and missed and late work."""

from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

from edutree.records.event_log import EventLog
from edutree.records.figures import HOW_MUCH, HOW_PROMPTLY, SMALLEST_CLASS, Figure, place, rounded
from edutree.records.roster import Floats, Roster, Rows

WORK_DUE = "work due"
WEIGHT_MISSED = "weight of the work missed"
_PIECE = ["row", "item"]
# Work dated before the course began is from an earlier attempt: neither early nor late.
_CARRIED_OVER = pl.col("handed_in") < 0


class Coursework:
    """Each student's pieces of work. Give `hand_in` and `mark` each day in turn."""

    def __init__(self, log: EventLog, roster: Roster) -> None:
        self._log, self._roster = log, roster
        keys = {"row": pl.UInt32, "item": pl.Categorical, "handed_in": pl.Int32}
        self._handed_in = [pl.DataFrame(schema=keys)]
        marks = keys | {"value": pl.Float64, "marked": pl.Int32}
        self._marks = {column: [pl.DataFrame(schema=marks)] for column in log.value_columns}
        self._expected = None
        if log.schedule is not None:
            self._expected = log.schedule.work.with_columns(pl.col("item").cast(pl.Categorical))

    def hand_in(self, events: pl.DataFrame) -> None:
        self._handed_in.append(events.select(*_PIECE, "handed_in"))

    def mark(self, day: int, events: pl.DataFrame) -> None:
        for column, marks in self._marks.items():
            known = events.select(*_PIECE, "handed_in", value=column, marked=pl.lit(day, pl.Int32))
            marks.append(known.drop_nulls("value"))

    def figures(self, day: int, rows: Rows) -> Iterator[tuple[str, Iterable[Figure]]]:
        """Each topic with its figures, those first that a tutor reads most easily."""
        students = pl.DataFrame(
            {"class": self._roster.classes[rows], "joined": self._roster.joined[rows]},
            nan_to_null=True,
        ).with_columns(row=pl.Series(rows, dtype=pl.UInt32), student=pl.int_range(len(rows)))
        # Work is handed in at the first attempt, and has the mark of the latest.
        handed_in = pl.concat(self._handed_in).group_by(_PIECE).min()
        self._handed_in = [handed_in]
        work = self._with_deadlines(handed_in, students, day)
        if self._log.settings.due:
            yield HOW_MUCH, self._missed(work, day, len(rows))
            yield HOW_PROMPTLY, self._punctuality(work, day, len(rows))
        for name, column in zip(self._log.values, self._marks, strict=True):
            marks = self._latest_marks(column).drop("handed_in")
            marked = work.join(marks, on=_PIECE, how="left", nulls_equal=True)
            marked = marked.with_columns(place=place(pl.col("value")).over("class", "item"))
            yield name, self._attainment(name, marked, len(rows))

    def _latest_marks(self, column: str) -> pl.DataFrame:
        marks = pl.concat(self._marks[column]).sort("handed_in", "marked", "value")
        self._marks[column] = [marks.unique(_PIECE, keep="last")]
        return self._marks[column][0]

    def _with_deadlines(
        self, handed_in: pl.DataFrame, students: pl.DataFrame, day: int
    ) -> pl.DataFrame:
        """These students' work that is handed in or due."""
        if self._expected is None:
            return handed_in.join(students, on="row")
        work = self._expected.join(handed_in, on=_PIECE, how="full", coalesce=True)
        is_in = pl.col("handed_in").is_not_null()
        before_joining = (pl.col("due") < pl.col("joined")).fill_null(False)
        is_due = ((pl.col("due") <= day) & (is_in | ~before_joining)).fill_null(False)
        work = work.join(students, on="row").filter(is_in | is_due)
        # Nobody has missed what a whole class lacks: it was called off, or is not yet entered.
        unrecorded = (pl.len() >= SMALLEST_CLASS) & ~is_in.any()
        work = work.filter(~unrecorded.over("class", "item"))
        return work.with_columns(pl.col("weight").fill_null(0), is_due=is_due, missed=~is_in)

    def _missed(self, work: pl.DataFrame, day: int, n_students: int) -> Iterator[Figure]:
        missed, due = pl.col("missed"), pl.col("due")
        work = work.with_columns(latest=due == pl.when("is_due").then(due).max().over("student"))
        counts = {
            "work missed": missed.sum(),
            "percent of work missed": 100 * missed.sum() / pl.sum("is_due"),
            WEIGHT_MISSED: (pl.col("weight") * missed).sum(),
            "work missed at the last deadline": (missed & pl.col("latest")).sum(),
            "days overdue": pl.when(missed).then(day + 1 - due).max(),
            "work from before the start": _CARRIED_OVER.sum(),
            WORK_DUE: pl.sum("is_due"),
        }
        if not self._log.settings.weight:
            del counts[WEIGHT_MISSED]
        found = _by_student(work, n_students, **counts)
        yield from (Figure(name, np.nan_to_num(found[name]), ranked=False) for name in counts)

    def _punctuality(self, work: pl.DataFrame, day: int, n_students: int) -> Iterator[Figure]:
        due, delay = pl.col("due"), pl.col("delay")
        work = work.with_columns(
            delay=pl.when(~_CARRIED_OVER).then(pl.col("handed_in") - due)
        ).with_columns(place=place(delay).over("class", "item"))
        counts = {
            "work handed in late": (delay > 0).sum(),
            "work handed in before it is due": ((due > day) & ~_CARRIED_OVER).sum(),
        }
        found = _by_student(work, n_students, **counts, delay=delay.mean(), place=pl.mean("place"))
        yield from (Figure(name, np.nan_to_num(found[name]), ranked=False) for name in counts)
        yield Figure("mean days late", found["delay"], found["place"])

    def _attainment(self, name: str, work: pl.DataFrame, n_students: int) -> Iterator[Figure]:
        newest = (
            pl.col("handed_in") == pl.col("handed_in").filter(pl.col("value").is_not_null()).max()
        )
        work = work.with_columns(newest=newest.over("student"))
        figures: dict[str, pl.Expr] = {}
        for column in ("value", "place"):
            values = pl.col(column)
            figures |= {
                f"mean {column}": values.mean(),
                f"lowest {column}": values.min(),
                f"highest {column}": values.max(),
                f"total {column}": values.sum(),
                f"last {column}": pl.when("newest").then(values).mean(),
            }
            if self._expected is not None:
                # Work that awaits its mark counts neither way.
                counted = pl.when("missed").then(0.0).otherwise(values)
                weight = pl.col("weight") * counted.is_not_null()
                figures[f"weighted {column}"] = (counted * weight).sum() / weight.sum()
        found = _by_student(work, n_students, **figures)
        for word in ("mean", "lowest", "highest", "last"):
            yield Figure(f"{word} {name}", found[f"{word} value"], found[f"{word} place"])
        own, standing = (
            rounded(found[f"last {c}"] - found[f"mean {c}"]) for c in ("value", "place")
        )
        yield Figure(f"last {name} less the mean", own, standing)
        quoted = not self._log.settings.due
        total, standing = (np.nan_to_num(found[f"total {c}"]) for c in ("value", "place"))
        yield Figure(f"total {name}", total, standing, quoted=quoted)
        if self._expected is not None:
            word = "weighted" if self._log.settings.weight else "mean"
            label = f"{word} {name} (0 where not handed in)"
            yield Figure(label, found["weighted value"], found["weighted place"], quoted=quoted)


def _by_student(work: pl.DataFrame, n_students: int, **figures: pl.Expr) -> dict[str, Floats]:
    """Each figure for every student, and NaN for those with no work."""
    summary = work.group_by("student").agg(**figures)
    found = {name: np.full(n_students, np.nan) for name in figures}
    for name, values in found.items():
        values[summary["student"].to_numpy()] = rounded(summary[name].cast(pl.Float64).to_numpy())
    return found
