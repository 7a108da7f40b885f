"""Leaving out what is not data: empty rows and columns, repeated headers, totals and remarks."""

from dataclasses import replace

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from edutree.tables.grid import Cells, Grid
from edutree.tables.header import looks_numeric
from edutree.tables.text import shorten, spread_sample

# Totals come from spreadsheets made by hand, so a long export is searched only near its end.
SUMMARY_ROWS = 10_000
_FOOTER_ROWS = 20
_TOTALS = "(?:grand |sub-?)?totals?|totale|totaal|summe|gesamt|合计|总计|小计|总分"
_STATISTICS = (
    "averages?|avg|mean|median|maximum|minimum|count|overall|std ?dev|st\\.? ?dev|sd|"
    "standard deviation|moyenne|promedio|média|media|mittelwert|durchschnitt|gemiddelde|"
    "平均分?|平均值|均分|最高分|最低分|标准差"
)
_ALSO_NAMES = ("max", "min", "sum")
_SUMMARY = (
    rf"(?i)^(?:(?:class|year|group|school|overall)[\w ]{{0,12}} |班级|年级)?"
    rf"(?:{_TOTALS}|{_STATISTICS}|{'|'.join(_ALSO_NAMES)})(?: scores?| marks?| ?\(.*\))? ?[:：.]?$"
)


def record_rows(grid: Grid, notes: list[str]) -> slice | NDArray[np.intp]:
    """The rows of `grid` that are records."""
    count = len(grid.lines)
    dropped = np.zeros(count, bool)
    dropped[_empty_rows(grid.columns)] = True
    if len(repeats := _repeated_headers(grid.columns)):
        dropped[repeats] = True
        notes.append(
            f"Left out {len(repeats)} repeat(s) of the header, from {grid.place(repeats[0])}."
        )

    start = max(0, count - SUMMARY_ROWS)
    end, end_dropped = grid.take(slice(start, None)), dropped[start:]
    if len(grid.columns) > 1 and not end_dropped.all():
        labelling = [place for place, column in enumerate(end.columns) if _is_labelling(column)]
        extra = _summary_rows(end, labelling)
        end_dropped[list(extra)] = True
        extra |= _footer_rows(end, end_dropped, labelling)
        end_dropped[list(extra)] = True
        if extra:
            listed = ", ".join(f"{extra[row]} ({end.place(row)})" for row in sorted(extra)[:5])
            notes.append(f"Left out {len(extra)} row(s) of totals or remarks: {listed}.")

    kept = count - int(np.count_nonzero(dropped))
    return np.flatnonzero(~dropped) if dropped[:kept].any() else slice(kept)


def _empty_rows(columns: list[Cells]) -> NDArray[np.intp]:
    rows = np.flatnonzero(columns[0].empty())
    for column in columns[1:]:
        rows = rows[column.take(rows).empty()] if len(rows) else rows
    return rows


def _repeated_headers(columns: list[Cells]) -> NDArray[np.intp]:
    named = [column for column in columns if column.name and not looks_numeric(column.name)]
    if len(named) < 2 or any(column.texts is None for column in named):
        return np.empty(0, np.intp)
    masks = [pc.equal(column.texts, column.name).fill_null(False) for column in named]
    return np.flatnonzero(np.all(masks, axis=0))


def _is_labelling(column: Cells) -> bool:
    """Whether nearly every record has text here, as it does for a name, an ID or a class."""
    return column.texts is not None and column.texts.null_count <= len(column.texts) // 10 + 3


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
    among_ids = 2 * sum(any(map(str.isdigit, text)) for text in rest) > len(rest)
    among_names = len(rest) > 5 and len(set(rest)) > 0.8 * len(rest)
    bare = any(other.take(rows).empty().all() for other in others)
    last_total = len(rows) == 1 and pc.drop_null(texts[rows[0] :]).to_pylist() == [labels[rows[0]]]
    last_total &= pc.match_substring_regex(texts[rows[0]], f"(?i){_TOTALS}").as_py()
    if not among_ids:
        sure = {row for row, label in labels.items() if label.casefold() not in _ALSO_NAMES}
        sure = sure if among_names or last_total or (bare and 3 * len(rows) < len(texts)) else set()
        # "Max" is a student, unless it is in a block of totals.
        near = {row + step for row in sure for step in range(3)}
        labels = {row: label for row, label in labels.items() if row in near}
    return {row: shorten(label) for row, label in labels.items()}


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


def name_columns(grid: Grid, notes: list[str]) -> Grid:
    """Drop columns with neither a name nor a value, and name the other nameless ones."""
    taken, columns = {column.name for column in grid.columns}, []
    for place, column in enumerate(grid.columns, 1):
        if column.name:
            columns.append(column)
        elif not column.empty().all():
            name = f"column_{place}"
            while name in taken:
                name += "_"
            notes.append(f"Column {place} has no name, and was called {name!r}.")
            columns.append(replace(column, name=name))
    return replace(grid, columns=columns)
