"""Synthetic click logs, and the ways of turning them into weekly tables that are timed."""

import resource
import time

import numpy as np
import pandas as pd
import polars as pl
import pyarrow.parquet as pq

import edutree

# The shape of OULAD's click log: ten million rows for about 30,000 students in 22 classes.
STUDENTS, CLASSES, KINDS = 30_000, 22, 12
WEEKS = range(7, 211, 7)


def roster(n_students=STUDENTS):
    ids = np.arange(n_students)
    return pd.DataFrame({"student": ids, "course": ids % CLASSES})


def clicks(n_events, n_students=STUDENTS, seed=0):
    """Events in random order, with some students far busier than others."""
    rng = np.random.default_rng(seed)
    activity = np.random.default_rng(0).lognormal(0, 0.8, n_students)
    return pl.DataFrame(
        {
            "student": rng.choice(n_students, n_events, p=activity / activity.sum()),
            "day": rng.integers(0, WEEKS[-1] + 1, n_events),
            "clicks": rng.geometric(0.3, n_events),
            "page": rng.integers(0, KINDS, n_events),
        }
    )


def write_clicks(path, n_events, n_students):
    step = 5_000_000
    with pq.ParquetWriter(path, clicks(1).to_arrow().schema) as writer:
        for seed in range(n_events // step):
            writer.write_table(clicks(step, n_students, seed).to_arrow())


def with_edutree(students, events, days=WEEKS, kind=None):
    """The last day's table. The time includes matching the events to the students."""
    described = edutree.Events(events, time="day", values="clicks", kind=kind)
    records = edutree.Records(students, {"site": described}, id="student", course="course")
    for table in records.snapshots(days):
        last = table
    return last


def with_polars(events, days=WEEKS):
    """One plain query for each week: eight figures, and no comparison with classmates."""
    day, amount = pl.col("day"), pl.col("clicks")
    for today in days:
        query = events.lazy().filter(day <= today).group_by("student")
        table = query.agg(
            count=pl.len(),
            active_days=day.n_unique(),
            since_last=today - day.max(),
            last_week=(day > today - 7).sum(),
            last_four_weeks=(day > today - 28).sum(),
            total=amount.sum(),
            mean=amount.mean(),
            lowest=amount.min(),
        ).collect()
    return table


def from_parquet(path, n_students):
    """Seconds, peak gigabytes and events counted, for every week. Call it in a fresh process."""
    began = time.perf_counter()
    table = with_edutree(roster(n_students), path, kind="page")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    return time.perf_counter() - began, peak, int(table["site: number so far"].sum())
