import numpy as np
import pandas as pd

from edutree.checks.preparation import prepare
from edutree.evaluation.splits import held_out_splits

ROWS = 300


def test_repeated_students_and_copied_rows_stay_on_one_side(table):
    table["student_id"] = np.arange(ROWS) // 3
    twice = pd.concat([table, table[:30].assign(student_id=range(1000, 1030))], ignore_index=True)
    prepared = prepare(twice, "result")
    assert prepared.id == "student_id"
    for train, test in held_out_splits(prepared, 0):
        assert not set(twice["student_id"][train]) & set(twice["student_id"][test])
        assert not set(twice["hours"][train] + twice["mark"][train] * 1e4) & set(
            twice["hours"][test] + twice["mark"][test] * 1e4
        )


def test_rows_alike_by_chance_are_not_grouped(table):
    coarse = table.assign(mark=table["mark"] // 20, hours=table["hours"] > 9)
    assert prepare(coarse, "result").groups is None


def test_rows_alike_in_columns_that_go_together_are_not_grouped(rng):
    school = rng.integers(40, size=4_000)
    table = pd.DataFrame(rng.normal(size=(40, 6))[school]).assign(
        missed=rng.integers(3, size=4_000)
    )
    assert prepare(table.assign(y=rng.random(4_000) < 0.3), "y").groups is None


def test_rows_with_different_ids_are_different_students(table):
    table = pd.concat([table, table[:5]], ignore_index=True)
    assert prepare(table, "result").groups is not None
    assert prepare(table.assign(student_id=range(len(table))), "result").groups is None


def test_copies_stay_together_whatever_their_targets(table):
    twice = pd.concat([table, table], ignore_index=True)
    twice.loc[:9, "result"] = np.where(twice["result"][:10] == "pass", "fail", "pass")
    groups = prepare(twice, "result").groups
    assert (groups[:ROWS] == groups[ROWS:]).all()
