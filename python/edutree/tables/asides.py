"""Telling totals, headings and remarks from students."""

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from edutree.tables.grid import Cells, Grid, empty_rows
from edutree.tables.text import shorten, spread_sample

_FOOTER_ROWS = 20
_TOTALS = "(?:grand |sub-?)?totals?|totale|totaal|summe|gesamt|[合总小] *计|总 *分"
_STATISTICS = (
    "averages?|avg|mean|median|maximum|minimum|count|overall|std ?dev|st\\.? ?dev|sd|"
    "standard deviation|moyenne|promedio|média|media|mittelwert|durchschnitt|gemiddelde|"
    "highest|lowest|pass rate|"
    "平 *均 *[分值]?|均分|最[高低]分|标准差|及格率|优秀率|总?人数"
)
_ALSO_NAMES = ("max", "min", "sum")
_SUMMARY = (
    rf"(?i)^(?:(?:class|year|group|school|overall)[\w ]{{0,12}} |班级|年级)?"
    rf"(?:{_TOTALS}|{_STATISTICS}|{'|'.join(_ALSO_NAMES)})"
    r"(?: scores?| marks?| students| pupils| ?\(.*\))? ?[:：.]?$"
)


def find_asides(grid: Grid, dropped: NDArray[np.bool_]) -> dict[int, str]:
    """The rows that are not records, besides those `dropped` already, and what to call each."""
    labelling = [place for place, column in enumerate(grid.columns) if _is_labelling(column)]
    asides = _summary_rows(grid, labelling) | _heading_rows(grid)
    if not dropped[0] and _is_full_marks(grid, labelling):
        asides[0] = "the full marks"
    dropped = dropped.copy()
    dropped[list(asides)] = True
    return asides | _footer_rows(grid, dropped, labelling)


def _is_labelling(column: Cells) -> bool:
    """Whether nearly every record has text here, as it does for a name, an ID or a class."""
    return column.texts is not None and column.texts.null_count <= len(column.texts) // 10 + 3


def _are_ids(texts: list[str]) -> bool:
    return 2 * sum(any(map(str.isdigit, text)) for text in texts) > len(texts)


def _summary_rows(grid: Grid, labelling: list[int]) -> dict[int, str]:
    """Rows that start with a word such as "Average", unless that is a category or a name."""
    found: dict[int, str] = {}
    leading = np.ones(len(grid.lines), bool)
    for place, column in enumerate(grid.columns[:3]):
        if column.texts is not None and leading.any():
            hits = np.asarray(pc.match_substring_regex(column.texts, _SUMMARY).fill_null(False))
            if (hits & leading).any():
                others = [grid.columns[other] for other in labelling if other != place]
                found |= _sure_summaries(column, np.flatnonzero(hits & leading), others)
        leading &= column.empty()
    return found


def _sure_summaries(column: Cells, rows: NDArray[np.intp], others: list[Cells]) -> dict[int, str]:
    texts = column.as_text()
    labels: dict[int, str] = dict(zip(rows.tolist(), texts.take(rows).to_pylist(), strict=True))
    rest = [text for text in spread_sample(texts) if text not in labels.values()]
    among_names = len(rest) > 5 and len(set(rest)) > 0.8 * len(rest)
    bare = any(other.take(rows).empty().all() for other in others)
    last_total = len(rows) == 1 and pc.drop_null(texts[rows[0] :]).to_pylist() == [labels[rows[0]]]
    last_total &= pc.match_substring_regex(texts[rows[0]], f"(?i){_TOTALS}").as_py()
    if not _are_ids(rest):
        sure = {row for row, label in labels.items() if label.casefold() not in _ALSO_NAMES}
        sure = sure if among_names or last_total or (bare and 3 * len(rows) < len(texts)) else set()
        # "Max" is a student, unless it is in a block of totals.
        near = {row + step for row in sure for step in range(3)}
        labels = {row: label for row, label in labels.items() if row in near}
    return {row: shorten(label) for row, label in labels.items()}


def _heading_rows(grid: Grid) -> dict[int, str]:
    """Rows with nothing but a phrase, such as "Class B", in a first column of IDs."""
    first, *others = grid.columns
    if len(others) < 2 or first.texts is None:
        return {}
    rows = np.flatnonzero(pc.match_substring(first.texts, " ").fill_null(False))
    if not 0 < 5 * len(rows) <= len(grid.lines) or not _are_ids(spread_sample(first.as_text())):
        return {}
    alone = rows[empty_rows([column.take(rows) for column in others])]
    return {row: shorten(first.text_at(row)) for row in alone.tolist()}


def _is_full_marks(grid: Grid, labelling: list[int]) -> bool:
    """Whether the first row has no ID and no name, only the most that each column can hold."""
    if not labelling or any(grid.columns[place].text_at(0) for place in {0, *labelling}):
        return False
    marks = [column.numbers for column in grid.columns if column.text_at(0)]
    return all(
        numbers is not None and numbers[0] == np.nanmax(numbers, initial=-np.inf)
        for numbers in marks
    )


def _footer_rows(grid: Grid, dropped: NDArray[np.bool_], labelling: list[int]) -> dict[int, str]:
    """Remarks and unlabelled totals at the very end."""
    found: dict[int, str] = {}
    unsure: list[tuple[int, str]] = []
    last = int(np.flatnonzero(~dropped)[-1]) if not dropped.all() else 0
    for row in range(last, max(0, last - _FOOTER_ROWS), -1):
        if dropped[row]:
            # Sparse rows are set apart from the table, which a student with no marks is not.
            found |= dict(unsure)
            continue
        cells = grid.row_texts(row)
        filled = list(filter(None, cells))
        sparse = len(filled) <= min(3, (len(cells) - 1) // 2) or len(filled) == 1
        if sparse and not any(map(str.isdigit, filled[0][:1])) and _is_remark(filled[0]):
            found[row] = shorten(filled[0])
        elif sparse and len(filled) == 1 and len(filled[0].split()) > 3:
            unsure.append((row, shorten(filled[0])))
        elif len(labelling) > 1 and not cells[0] and not any(cells[place] for place in labelling):
            unsure.append((row, "one with no label"))
        else:
            break
    return found


def _is_remark(text: str) -> bool:
    starts = ("(", "*", "#", "```", "©", "note", "source", "generated", "exported", "printed", "注")
    return text.casefold().startswith(starts) or ": " in f"{text} " or "：" in text
