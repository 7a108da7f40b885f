import pandas as pd
import pytest

from edutree import InputError, make_students, synthetic


def test_a_seed_gives_the_same_students():
    pd.testing.assert_frame_equal(make_students(50), make_students(50))
    assert not make_students(50, random_state=1).equals(make_students(50))


def test_columns_are_those_listed():
    scores = [name for exam in synthetic.EXAMS for name in exam]
    lists = [*synthetic.BACKGROUND, *synthetic.ENGAGEMENT, *scores, *synthetic.NEED_INDICATORS]
    assert list(make_students(1)) == ["student_id", "cohort", *lists, *synthetic.OUTCOMES]
    assert len(synthetic.NEED_INDICATORS) == 25


def test_outcomes_are_plausible():
    students = make_students(4000, missing=0.1)
    assert students["final_score"].between(0, 100).all()
    assert ((students["at_risk"] == "yes") == (students["grade_band"] == "F")).all()
    shares = students["need_grade"].value_counts(normalize=True, sort=False)
    assert shares.tolist() == pytest.approx([0.15, 0.52, 0.33], abs=0.03)
    assert students["maths_2"].isna().mean() == pytest.approx(0.1, abs=0.02)


def test_no_students_is_refused():
    with pytest.raises(InputError, match="n_students=0"):
        make_students(0)
