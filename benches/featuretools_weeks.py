"""Times Featuretools in its own environment (pandas 2), with a cut-off time for each week.

Arguments: a Parquet file of clicks, and the days. It prints the CPU seconds, which on its one
thread are no more than the time taken, and the events counted.
"""

import sys
import time

import featuretools as ft
import pandas as pd

START = pd.Timestamp("2024-09-02")


def five_figures(log, days):
    students = log[["student"]].drop_duplicates()
    log = log.assign(time=START + pd.to_timedelta(log["day"], "D")).drop(columns="day")
    tables = ft.EntitySet()
    tables.add_dataframe(students.copy(), "students", index="student")
    tables.add_dataframe(log, "events", index="event", make_index=True, time_index="time")
    tables.add_relationship("students", "student", "events", "student")
    times = START + pd.to_timedelta(days, "D")
    cut_offs = pd.MultiIndex.from_product([students["student"], times], names=["student", "time"])
    table, _ = ft.dfs(
        entityset=tables,
        target_dataframe_name="students",
        cutoff_time=cut_offs.to_frame(index=False),
        cutoff_time_in_index=True,
        agg_primitives=["count", "sum", "mean", "min", "time_since_last"],
        trans_primitives=[],
        max_depth=1,
    )
    return table.xs(times[-1], level="time")


clicks = pd.read_parquet(sys.argv[1], columns=["student", "day", "clicks"])
weeks = [int(day) for day in sys.argv[2:]]
five_figures(clicks.head(1000), weeks[-1:])
started = time.process_time()
last = five_figures(clicks, weeks)
print(time.process_time() - started, last["COUNT(events)"].sum())
