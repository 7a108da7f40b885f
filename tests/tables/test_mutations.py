"""Whatever the bytes, the reader gives a table or an InputError."""

import random

import pytest

from edutree import InputError
from tests.tables.test_layout import SAME

PIECES = [
    *',;\t"\n\r %-.\0\xa0²٣６\u2028',
    *("", "Total", "absent", "1,234", "01/02/2024", "0001-01-01T00:00+05", "1e999", "007", '=""'),
]
OPTIONS = [{}, {"header": False}, {"decimal": ","}] + [
    {"other_columns": kind} for kind in ("number", "date", "boolean", "category")
]


@pytest.mark.parametrize("seed", range(3))
def test_mutated_text(read, seed):
    chance = random.Random(seed)
    samples = [text for text in SAME.values() if isinstance(text, str)]
    tables = 0
    for _ in range(100):
        text = chance.choice(samples)
        for _ in range(chance.choice([1, 2, 10])):
            place = chance.randrange(len(text) + 1)
            text = text[:place] + chance.choice(PIECES) + text[place + chance.choice([0, 1, 30]) :]
        try:
            tables += not read(text, **chance.choice(OPTIONS)).empty
        except InputError as error:
            assert str(error).startswith("Cannot read marks.csv: ")
    assert tables > 5
