"""Finding the column names among the first rows, and the first record below them."""

from dataclasses import dataclass
from itertools import pairwise

from edutree.tables.grid import Row
from edutree.tables.layout.record_profile import RecordProfile
from edutree.tables.layout.shapes import column_shapes, is_ruled_line, looks_numeric, shape_of
from edutree.tables.notes import Notes, shorten
from edutree.tables.text import has_digit
from edutree.tables.values.markers import is_marker
from edutree.wording import counted, name_key

HEAD_ROWS = 200
# How far down the header is sought, and how many rows below it may be about the columns.
_MOST_TITLES, _MOST_DESCRIPTIONS = 12, 6
# A row of details such as "School, North, Term, Autumn" is no wider than this.
_WIDEST_DETAILS = 6


@dataclass(frozen=True)
class Header:
    names: Row
    """As wide as the header row; a column without a name has an empty one."""
    body: int
    """The first row of data."""


def find_header(rows: list[Row], has_header: bool | None, notes: Notes) -> Header:
    """Lay out the first tidied `rows` of a file, at least one of which is not empty."""
    width = max(map(len, rows))
    padded = [row + [""] * (width - len(row)) for row in rows]
    filled = [number for number, row in enumerate(padded) if any(row)]
    skipped = _count_titles([padded[number] for number in filled], filled, has_header)
    titles, top = filled[:skipped], filled[skipped]
    names, body = padded[top], top + 1
    below = [number for number in filled[skipped + 1 :] if padded[number] != names]
    data = [padded[number] for number in below]

    if has_header is False or (has_header is None and _is_data(names, data)):
        if has_header is None:
            notes.add(
                "The first row looks like data, so the columns are named column_1, column_2 and "
                "so on. If it does hold their names, give `header=True`."
            )
        names, body = [f"column_{n + 1}" if n < len(rows[top]) else "" for n in range(width)], top
    else:
        count = _count_descriptions(names, data)
        descriptions, body = data[:count], below[count - 1] + 1 if count else body
        if descriptions and _refines(names, descriptions[0]):
            names = _join(names, descriptions.pop(0), notes)
        elif titles and titles[-1] == top - 1 and _completes(padded[top - 1], names):
            names = _join(padded[titles.pop()], names, notes)
        if descriptions:
            pairs = zip(names, descriptions[0], strict=True)
            notes.questions |= {n: text for n, text in pairs if text and not looks_numeric(text)}
            notes.add(
                f"Left out {counted(len(descriptions), 'non-data row')} below the header: "
                f"{', '.join(map(_sketch, descriptions))}."
            )

    if titles:
        sketches = ", ".join(_sketch(padded[number]) for number in titles[:3])
        notes.add(f"Left out {counted(len(titles), 'title row')} above the table: {sketches}.")
    last_named = max(place for place, name in enumerate(names) if name)
    names = [" ".join(name.split()) for name in names[: max(len(rows[top]), last_named + 1)]]
    return Header(names, body)


def _typical(data: list[Row]) -> list[Row]:
    """The rows that are too far below the header to be about the columns."""
    return data[min(_MOST_DESCRIPTIONS, len(data) // 2) :]


def _count_descriptions(names: Row, data: list[Row]) -> int:
    """How many of the first rows are about the columns: units, questions, points possible."""
    if len(data) < 2:
        return 0
    profile = RecordProfile(data, _typical(data))
    count = int(_is_second_header(names, data[0], _typical(data)))
    for place, row in enumerate(data[: min(_MOST_DESCRIPTIONS, len(data) - 1)]):
        if is_ruled_line(row) or profile.describes_columns(row) or profile.summarises(row):
            count = place + 1
        # A row of weights has no student and nothing else to tell it by, but the rows after it.
        elif place >= count and not profile.is_anonymous(row):
            break
    return count


def _count_titles(rows: list[Row], numbers: list[int], has_header: bool | None) -> int:
    """Titles have far fewer cells than the table, or lie above a row that is surely its names."""
    fills = [len(row) - row.count("") for row in rows]
    # Where the fullest rows are rare, as when one has stray notes beside it, they are no guide.
    usual = sorted(fills)[-1 - len(fills) // 4]
    first = next(place for place, fill in enumerate(fills) if 2 * fill > usual)
    if len(rows) > first + 1 and _is_glossed(rows[first], rows[first + 1], usual):
        return first
    for place in range(first + 1, min(len(rows) - 1, first + _MOST_TITLES)):
        row, above, below = rows[place], rows[place - 1], rows[place + 1 :]
        if has_header is False or fills[place] < usual or any(map(looks_numeric, row)):
            continue
        shapes = column_shapes(below, len(row))
        numeric = [n for n, shape in enumerate(shapes) if shape in ("number", "date")]
        if numeric and any(all(looks_numeric(r[n]) for n in numeric) for r in rows[first:place]):
            break  # The data has begun.
        adjacent = numbers[place] == numbers[place - 1] + 1
        if _is_names(row, below, numeric, set_apart=not adjacent or fills[first] < usual):
            return place - (adjacent and _is_second_header(above, row, below))
    return first


def _is_glossed(row: Row, below: Row, usual: int) -> bool:
    """Whether `row` holds short names and `below` their full wording, as in a survey's export."""
    cells = list(filter(None, row))
    if len(cells) < usual or len(set(cells)) < 0.8 * len(cells):
        return False
    if any(looks_numeric(cell) or cell[-1] in ":：" for cell in cells):
        return False
    pairs = [
        [name_key(cell).replace(" ", "") for cell in pair] for pair in zip(row, below, strict=True)
    ]
    echoes = any(len(name) > 1 and name in wording for name, wording in pairs)
    longer = len("".join(below)) > 1.5 * len("".join(row))
    return echoes or longer or len(cells) > _WIDEST_DETAILS


def _is_names(row: Row, below: list[Row], numeric: list[int], *, set_apart: bool) -> bool:
    """Whether a row of words is more than a student who has a word in place of each mark."""
    cells = list(filter(None, row))
    if len(set(cells)) < len(cells) and not set_apart:
        return False
    if has_digit(row[0]) and all(has_digit(other[0]) for other in below):
        return False  # It starts with an ID.
    if numeric:
        named = all(row[place] and not is_marker(row[place]) for place in numeric)
        return named and (set_apart or len(numeric) > 1)
    few_values = [
        column for column in zip(*below, strict=True) if 3 * len(set(column)) <= len(column)
    ]
    recurs = any(cell in column for cell, column in zip(row, zip(*below, strict=True), strict=True))
    return set_apart and bool(few_values) and not recurs


def _is_data(row: Row, data: list[Row]) -> bool:
    """Whether `row` is like the rows below it, so that the table has no header."""
    shapes = column_shapes(_typical(data), len(row))
    places = [place for place, cell in enumerate(row) if cell and not is_marker(cell)]
    numeric = [place for place in places if shapes[place] in ("number", "date")]
    if any(shape_of(row[place]) != shapes[place] for place in numeric):
        return False
    # Years and question numbers are names too.
    counted = [int(row[p]) for p in numeric if row[p].isdecimal() and len(row[p]) < 10]
    if len(counted) == len(numeric) > 1:
        if all(b == a + 1 for a, b in pairwise(counted)):
            return False
        if all(1900 < a < b < 2100 for a, b in pairwise(counted)) and len(data[0][numeric[0]]) != 4:
            return False
    words = [place for place in places if place not in numeric]
    recurs = [any(other[place] == row[place] for other in data) for place in words]
    if not numeric:
        return 2 * sum(recurs) > len(recurs)
    # A word above a column of a few repeated values, and not one of them, is that column's name.
    few_values = [0 < 5 * len({other[place] for other in data}) <= len(data) for place in words]
    named = [not again for again, few in zip(recurs, few_values, strict=True) if few]
    return 2 * sum(named) <= len(named) or (not named and len(numeric) >= len(words))


def _is_second_header(names: Row, row: Row, data: list[Row]) -> bool:
    """Whether `row` has words only, above numbers or where `names` has none."""
    if any(map(looks_numeric, row)):
        return False
    # As in a survey, whose questions each span several columns with their choices below.
    unnamed = [place for place, name in enumerate(names) if not name and row[place]]
    if len(unnamed) > 1 and not row[0] and names[0] and all(other[0] for other in data):
        return True
    shapes = column_shapes(data, len(names))
    cells = [
        (name, cell, shape) for name, cell, shape in zip(names, row, shapes, strict=True) if cell
    ]
    # Markers count only with no ID beside them: otherwise the first student missed every exam.
    return any(
        shape == "number" and not (row[0] and is_marker(cell)) for _, cell, shape in cells
    ) and all(
        shape != "word" or not name or cell[0] in "([-" or cell == "text"
        for name, cell, shape in cells
    )


def _refines(names: Row, lower: Row) -> bool:
    """Whether `lower` names the columns that have no name in `names`, or share one."""
    if any(map(looks_numeric, filter(None, lower))) and lower[0]:
        return False  # A label and its figures.
    pairs = [(name, cell) for name, cell in zip(names, lower, strict=True) if cell]
    tells_apart = len({name for name, _ in pairs}) < len(set(pairs)) == len(pairs)
    return any(not name for name, _ in pairs) or (tells_apart and not lower[0])


def _completes(upper: Row, names: Row) -> bool:
    """Whether group names in `upper` supply what is missing or repeated in `names`."""
    given = [name for name in names if name]
    supplies = any(group and not name for group, name in zip(upper, names, strict=True))
    return len(upper) - upper.count("") > 1 and (supplies or len(set(given)) < len(given))


def _join(upper: Row, lower: Row, notes: Notes) -> Row:
    names, group = [], ""
    for above, below in zip(upper, lower, strict=True):
        # A merged cell has its text at the left.
        group = above or (group if below else "")
        names.append(f"{group} {below}".strip())
    notes.add("The header has two rows, which were joined.")
    return names


def _sketch(row: Row) -> str:
    return shorten(next(filter(None, row)))
