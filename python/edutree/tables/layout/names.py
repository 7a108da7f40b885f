"""Giving every column a name of its own."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace

from edutree.errors import InputError
from edutree.tables.grid import Grid, Row
from edutree.tables.notes import Notes, shorten
from edutree.tables.options import Options
from edutree.wording import listed, matched_note, matching_columns, name_key


def settle_names(names: Row, options: Options, notes: Notes) -> Row:
    """The names with repeats numbered, and spelt as the options spell them."""
    places = defaultdict(list)
    for place, name in enumerate(names, 1):
        places[name].append(place)
    repeated = {name: each for name, each in places.items() if name and len(each) > 1}
    _refuse_repeated(options.named_columns, repeated)
    names = list(names)
    for name, each in repeated.items():
        # The first is numbered too, or it would pass for the only one.
        for number, place in enumerate(each, 1):
            names[place - 1] = _unused(f"{name}_{number}", names)
        numbered = listed((names[place - 1] for place in each), 4)
        notes.add(f"The {_repetition(name, each)}, which were called {numbered}.")

    if matches := matching_columns(options.named_columns, list(filter(None, names))):
        notes.add(matched_note(matches))
    return [matches.get(name, name) for name in names]


def _refuse_repeated(wanted: Iterable[str], repeated: dict[str, list[int]]) -> None:
    """Refuse to choose between the columns that share a `wanted` name."""
    keys = set(map(name_key, wanted)) if repeated else set()
    for name, places in repeated.items():
        if name_key(name) in keys:
            raise InputError(
                f"the {_repetition(name, places)}. Give each its own name, or call them "
                f"{name + '_1'!r}, {name + '_2'!r} and so on."
            )


def _repetition(name: str, places: list[int]) -> str:
    return f"name {shorten(name)} is repeated, in columns {listed(places, quoted=False)}"


def name_columns(grid: Grid, places: Iterable[int], notes: Notes) -> Grid:
    """Drop columns with neither a name nor a value, and call other nameless ones by `places`."""
    taken, columns = {column.name for column in grid.columns}, []
    for place, column in zip(places, grid.columns, strict=True):
        if column.name:
            columns.append(column)
        elif not column.empty().all():
            name = _unused(f"column_{place}", taken)
            notes.add(f"Column {place} has no name, and was called {name!r}.")
            columns.append(replace(column, name=name))
    return replace(grid, columns=columns)


def _unused(name: str, taken: Collection[str]) -> str:
    while name in taken:
        name += "_"
    return name
