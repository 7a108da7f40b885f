"""Telling totals, headings, remarks and test accounts from students."""

import re

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from edutree.tables.grid import Cells, Grid, empty_rows
from edutree.tables.layout.preview_accounts import find_preview_accounts
from edutree.tables.layout.record_profile import LABEL_COLUMNS, RecordProfile
from edutree.tables.layout.shapes import column_shapes, is_ruled_line, looks_numeric
from edutree.tables.notes import shorten
from edutree.tables.text import has_digit, spread_sample

_FOOTER_ROWS = 20
# A table with more cells than this is not a class list, whose last row may be its average.
_MOST_PROFILED_CELLS = 200_000
_TOTALS = "(?:grand |sub-?)?totals?|totale|totaal|summe|gesamt|[合总小] *计|总 *分"
_STATISTICS = (
    "averages?|avg|mean|median|maximum|minimum|count|overall|std ?dev|st\\.? ?dev|sd|"
    "standard deviation|moyenne|promedio|média|media|mittelwert|durchschnitt|gemiddelde|"
    "highest|lowest|pass rate|"
    "平 *均 *[分值]?|均分|最[高低]分|标准差|及格率|优秀率|总?人数"
)
_ALSO_NAMES = ("max", "min", "sum")
_RARE_NAMES = ("mean", "count", "media")
_SUMMARY = (
    rf"(?i)^(?:(?:class|year|group|school|overall)[\w ]{{0,12}} |班级|年级)?"
    rf"(?:{_TOTALS}|{_STATISTICS}|{'|'.join(_ALSO_NAMES)})"
    r"(?: scores?| marks?| students| pupils| ?\(.*\))? ?[:：.]?$"
)


def find_non_data_rows(grid: Grid, dropped: NDArray[np.bool_]) -> dict[int, str]:
    """The rows that are not records, besides those `dropped` already, and what to call each."""
    labelling = [place for place, column in enumerate(grid.columns) if _is_labelling(column)]
    found = _summary_rows(grid, labelling) | _heading_rows(grid)
    dropped = dropped.copy()
    dropped[list(found)] = True
    found |= _footer_rows(grid, dropped, labelling)
    dropped[list(found)] = True
    kept = np.flatnonzero(~dropped)
    records = grid.take(kept) if dropped.any() else grid
    for row, name in find_preview_accounts(records).items() if len(kept) else []:
        found[int(kept[row])] = f"the test account {shorten(name)}"
    return found


def _is_labelling(column: Cells) -> bool:
    """Whether nearly every record has text here, as it does for a name, an ID or a class."""
    return column.texts is not None and column.texts.null_count <= len(column.texts) // 10 + 3


def _are_ids(texts: list[str]) -> bool:
    return 2 * sum(map(has_digit, texts)) > len(texts)


def _summary_rows(grid: Grid, labelling: list[int]) -> dict[int, str]:
    """Rows that start with a word such as "Average", unless that is a category or a name."""
    found: dict[int, str] = {}
    leading = np.ones(len(grid.lines), bool)
    for place, column in enumerate(grid.columns[:LABEL_COLUMNS]):
        if column.texts is not None and leading.any():
            hits = np.asarray(pc.match_substring_regex(column.texts, _SUMMARY).fill_null(False))
            if (hits & leading).any():
                others = [grid.columns[other] for other in labelling if other != place]
                found |= _sure_summaries(column, np.flatnonzero(hits & leading), others)
        leading &= column.empty()
    return found


def _sure_summaries(column: Cells, rows: NDArray[np.intp], others: list[Cells]) -> dict[int, str]:
    """Among IDs every such word is a label. Among other words, there must be a further sign."""
    texts = column.as_text()
    labels: dict[int, str] = dict(zip(rows.tolist(), texts.take(rows).to_pylist(), strict=True))
    rest = [text for text in spread_sample(texts) if text not in labels.values()]
    among_names = len(rest) > 5 and len(set(rest)) > 0.8 * len(rest)
    bare = any(other.take(rows).empty().all() for other in others)
    last_total = len(rows) == 1 and pc.drop_null(texts[rows[0] :]).to_pylist() == [labels[rows[0]]]
    last_total &= pc.match_substring_regex(texts[rows[0]], f"(?i){_TOTALS}").as_py()
    if not _are_ids(rest):
        names = _ALSO_NAMES + _RARE_NAMES if others and not bare else _ALSO_NAMES
        sure = {row for row, label in labels.items() if label.casefold() not in names}
        few_or_last = 3 * len(rows) < len(texts) or rows[0] + len(rows) == len(texts)
        sure = sure if among_names or last_total or (bare and few_or_last) else set()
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


def _footer_rows(grid: Grid, dropped: NDArray[np.bool_], labelling: list[int]) -> dict[int, str]:
    """Remarks, ruled lines and further totals at the very end."""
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
        is_remark = sparse and not has_digit(filled[0][0]) and _is_remark(filled[0])
        if is_remark or is_ruled_line(filled):
            found[row] = shorten(filled[0])
        elif _is_odd_one_out(grid, row, dropped):
            found[row] = shorten(filled[0]) if not looks_numeric(filled[0]) else "one with no label"
        elif _is_phrase_for_id(grid, cells[0]) or (len(filled) == 1 and filled[0].count(" ") > 2):
            unsure.append((row, shorten(filled[0])))
        elif len(labelling) > 1 and not cells[0] and not any(cells[place] for place in labelling):
            unsure.append((row, "one with no label"))
        else:
            break
    return found


def _is_phrase_for_id(grid: Grid, text: str) -> bool:
    is_phrase = " " in text and not has_digit(text)
    return is_phrase and all(has_digit(grid.columns[0].text_at(row)) for row in (0, 1))


def _is_odd_one_out(grid: Grid, row: int, dropped: NDArray[np.bool_]) -> bool:
    """Whether a last row is a phrase below numbers, or an average under any name."""
    above = np.flatnonzero(~dropped[:row])
    if not len(above):
        return False
    cells = grid.row_texts(row)
    labels = Grid(grid.columns[: LABEL_COLUMNS + 1], grid.lines, None)
    first = labels.row_texts(int(above[0]))
    if cells[0] and not any(cells[1:]) and (" " in cells[0] or not has_digit(cells[0])):
        shape = column_shapes(labels.take(above[:_FOOTER_ROWS]).all_row_texts(), 1)[0]
        if shape in ("number", "date") and not looks_numeric(cells[0]):
            return True
    # Comparing it with every record takes time, and is needless if it has what the first has.
    lacks = any(
        usual and (not cell or has_digit(usual) > has_digit(cell))
        for usual, cell in zip(first, cells, strict=False)
    )
    if not lacks or len(above) * len(cells) > _MOST_PROFILED_CELLS:
        return False
    rows = grid.take(above).all_row_texts()
    profile = RecordProfile(rows, rows[: max(len(rows) // 2, len(rows) - _FOOTER_ROWS, 1)])
    names_statistic = re.search(rf"(?i)\b(?:{_TOTALS}|{_STATISTICS})\b", cells[0])
    return profile.summarises(cells) or bool(names_statistic and profile.is_anonymous(cells))


def _is_remark(text: str) -> bool:
    starts = ("(", "*", "#", "```", "©", "note", "source", "generated", "exported", "printed", "注")
    return text.casefold().startswith(starts) or ": " in f"{text} " or "：" in text
