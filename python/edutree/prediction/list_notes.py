"""The notes that tell a list's outcome and day, which are read back from its workbook."""

import re
from collections.abc import Iterable
from typing import Any

OUTCOME_NOTE = "The students most likely to have {}, by a model's estimate."
DAY_NOTE = "This is from what was known by the end of {}."


def stated_in(notes: Iterable[Any], template: str) -> str | None:
    """What fills the gap of `template` in the first such note."""
    pattern = "(.+)".join(map(re.escape, template.split("{}")))
    return next((found[1] for note in notes if (found := re.fullmatch(pattern, str(note)))), None)
