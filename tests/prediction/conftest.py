import pytest

from tests.prediction.school import fit, students


@pytest.fixture(scope="session")
def study():
    return fit(students(3000, 0), drop="score")


@pytest.fixture(scope="session")
def scorer():
    return fit(students(2600, 0), "score", drop="left")


@pytest.fixture
def new():
    return students(1000, 1)
