"""The pretend students with which teachers preview a course or a survey."""

import re

import numpy as np
import pyarrow.compute as pc

from edutree.tables.grid import Grid

_TEST = "test|demo|preview|prueba|teste|prova|essai|测试|測試|テスト|тестовый"
_STUDENT = (
    "student|studente|learner|user|étudiant|élève|estudiante|alumno|aluno|schüler|teilnehmer|"
    "cursist|学生|學生|студент"
)
_BETWEEN = "[ ,._-]*(?:(?:de|di) |d')?"
# Blackboard adds the suffix to a teacher's own name, and Qualtrics has the status of a response.
_NAME = (
    f"(?i)^#?(?:(?:{_TEST}){_BETWEEN}(?:{_STUDENT})|(?:{_STUDENT}){_BETWEEN}(?:{_TEST})"
    "|.*_previewuser|survey (?:preview|test))$"
)
_NAME_COLUMNS = 3
# Where Qualtrics exports that status as a code, this column still has it in words.
_CHANNEL_COLUMN, _CHANNEL = "DistributionChannel", "^(?:preview|test)$"
# Canvas lists its test student last, with a hash for a login and without the school's own ID.
_HASH = re.compile(r"(?=.*\d)(?=.*[a-f])[\da-f]{10,}")
_COMPARED_ROWS = 20


def find_preview_accounts(grid: Grid) -> dict[int, str]:
    """Their rows in `grid`, and their names."""
    texts = [column.texts for column in grid.columns[:_NAME_COLUMNS] if column.texts is not None]
    if len(texts) > 1:  # The name may be in two columns.
        texts.append(pc.binary_join_element_wise(*texts[:2], pc.cast(" ", texts[0].type)))
    signs = [(column, _NAME) for column in texts]
    signs += [(c.texts, _CHANNEL) for c in grid.columns if c.name == _CHANNEL_COLUMN and c.texts]
    found: dict[int, str] = {}
    for column, pattern in signs:
        rows = np.flatnonzero(pc.match_substring_regex(column, pattern).fill_null(False))
        found = dict(zip(rows.tolist(), column.take(rows).to_pylist(), strict=True)) | found
    # If most rows are such, they are what the user wants to look at.
    return found if 0 < 2 * len(found) <= len(grid.lines) else _last_row(grid)


def _last_row(grid: Grid) -> dict[int, str]:
    """The last row, if it has such a name in any column, or a login like Canvas's."""
    last = len(grid.lines) - 1
    cells = grid.row_texts(last)
    if last and (name := next(filter(re.compile(_NAME).match, cells), None)):
        return {last: name} if name not in grid.row_texts(last - 1) else {}
    hashed = [place for place, cell in enumerate(cells) if _HASH.fullmatch(cell)]
    if not hashed or not last:
        return {}
    above = grid.take(slice(max(0, last - _COMPARED_ROWS), last))
    others = list(zip(*above.all_row_texts(), strict=True))
    only_hash = any(not any(map(_HASH.fullmatch, others[place])) for place in hashed)
    lacks_id = any(not cell and all(column) for cell, column in zip(cells, others, strict=True))
    return {last: next(filter(None, cells))} if only_hash and lacks_id else {}
