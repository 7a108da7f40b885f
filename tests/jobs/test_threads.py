import threading

import pytest

from edutree import jobs, make_students, runtime


@pytest.mark.parametrize(
    "job",
    [
        lambda table: jobs.profile(table, groups=2, n_jobs=1),
        lambda table: jobs.rules(table, "at_risk", n_jobs=1),
        lambda table: jobs.fit(table, "at_risk", model="id3", n_jobs=1).predict(table),
    ],
)
def test_long_columns_get_no_more_threads_than_allowed(monkeypatch, job):
    counts = []
    start = threading.Thread.start
    monkeypatch.setattr(runtime, "_ROWS_FOR_THREADS", 0)
    monkeypatch.setattr(threading.Thread, "start", lambda t: (counts.append(t.name), start(t)))
    job(make_students(200)[["attendance", "maths_1", "maths_2", "track", "at_risk"]])
    assert {name.rpartition("_")[2] for name in counts if "ThreadPool" in name} == {"0"}
