"""What a school's tables hold: the settings, and the TOML file that states them."""

import datetime
import os
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any

from edutree.errors import InputError
from edutree.wording import as_list, closest, listed


@dataclass(frozen=True)
class TableFile:
    """A file, and the keywords with which `read_table` reads it."""

    path: Path
    options: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Events:
    """A table with a row for each thing that happened to a student: a mark, a click, an absence.

    Parameters
    ----------
    table
        A pandas or polars frame, or the path of a file.
    time
        The column that says when: days from the start of the course, or dates.
    values
        Columns of amounts to summarise, such as the mark.
    kind
        A column of categories to count by, such as the type of page.
    item
        The column that names the piece of work. Classmates are compared on each piece.
    schedule
        A frame or file with a row for each piece of work, and its course and cohort.
    due, weight
        The schedule's columns with the deadline, and with how much each piece counts.
    id
        The column of student IDs, where its name is not the roster's.
    delay, known
        When a value became known: a number of days after `time`, or a column of days or dates.
    """

    table: Any
    _: KW_ONLY
    time: str
    values: str | Sequence[str] = ()
    kind: str | None = None
    item: str | None = None
    schedule: Any = None
    due: str | None = None
    weight: str | None = None
    id: str | None = None
    delay: int = 0
    known: str | None = None

    def check(self, section: str) -> None:
        """Refuse settings that do not go together."""
        if isinstance(self.delay, bool) or not isinstance(self.delay, int) or self.delay < 0:
            raise InputError(
                f"In {section}, delay = {self.delay!r} is not allowed; give a whole number of "
                "days, 0 or more."
            )
        if self.delay and self.known:
            raise InputError(f"{section} has both 'delay' and 'known'; give one of them.")
        if self.schedule is None and (self.due or self.weight):
            raise InputError(
                f"{section} has {'due' if self.due else 'weight'!r} but no 'schedule'. Give a "
                "table with a row for each piece of work; a gradebook can be its own schedule."
            )
        if self.schedule is not None and not self.item:
            raise InputError(
                f"{section} has a 'schedule' but no 'item'. Give the column that names the piece "
                "of work in both tables."
            )
        if self.schedule is not None and not (self.due or self.weight):
            raise InputError(
                f"{section} has a 'schedule' but no 'due'. Give its column of deadlines."
            )


_TEXT = (str,), "text in quotes"
_TEXTS = (str, list), "text in quotes, or a list of such"
_READING = {
    "sheet": _TEXTS,
    "encoding": _TEXT,
    "decimal": _TEXT,
    "day_first": ((bool,), "true or false"),
}
# Each section's keys: the types that a value may have, and those types in words.
_STUDENTS_KEYS: dict[str, tuple[tuple[type, ...], str]] = {
    **dict.fromkeys(["file", "id", "course", "cohort", "joined", "left"], _TEXT),
    "join": _TEXTS,
    "outcomes": _TEXTS,
    "categorical": _TEXTS,
    "start": ((str, datetime.date), "a column's name, or a date such as 2024-09-02"),
    **_READING,
}
_EVENTS_KEYS: dict[str, tuple[tuple[type, ...], str]] = {
    **dict.fromkeys(
        ["file", "time", "id", "kind", "item", "schedule", "due", "weight", "known"], _TEXT
    ),
    "values": _TEXTS,
    "delay": ((int,), "a whole number of days"),
    **_READING,
}


def read_description(path: str | os.PathLike[str], n_jobs: int | None = None) -> dict[str, Any]:
    """The arguments of `Records` that a TOML file states. No table is read yet."""
    path = Path(path).expanduser()
    sections = _parse(path)
    for name in sections:
        if name not in ("students", "events"):
            raise InputError(
                f"{path.name} has an unknown section or key {name!r}."
                f"{closest(name, ['students', 'events'])} It may have [students], and any "
                "number of sections such as [events.marks]."
            )
    if "students" not in sections:
        raise InputError(f"{path.name} has no [students] section; add one with 'file' and 'id'.")
    students = _section(
        path, "[students]", sections["students"], _STUDENTS_KEYS, ["file", "id"], n_jobs
    )
    tables = sections.get("events", {})
    if not isinstance(tables, dict) or not all(isinstance(t, dict) for t in tables.values()):
        raise InputError(
            f"In {path.name}, each table of events needs a section with a name of its own, such "
            "as [events.marks]."
        )
    events = {}
    for name, given in tables.items():
        settings = _section(path, f"[events.{name}]", given, _EVENTS_KEYS, ["file", "time"], n_jobs)
        events[name] = Events(settings.pop("file"), **settings)
    return {"students": students.pop("file"), "events": events, **students}


def described_files(path: str | os.PathLike[str]) -> list[Path]:
    """The TOML file and every file that it names."""
    described = read_description(path)
    files = [described["students"], *described.get("join", [])]
    for events in described["events"].values():
        files += [events.table, events.schedule]
    return [Path(path), *(file.path for file in files if file is not None)]


def _parse(path: Path) -> dict[str, Any]:
    try:
        # Windows editors put a byte order mark first, which TOML does not allow.
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(
            f"Cannot read {path.name}: {error.strerror}. Check the path, {path.absolute()}."
        ) from error
    except UnicodeDecodeError as error:
        raise InputError(f"Cannot read {path.name}: it is not UTF-8. Save it as that.") from error
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"Cannot read {path.name}: {error}. Put names in straight quotes, as in "
            'file = "marks.csv", and write paths with / between folders.'
        ) from error


def _section(
    path: Path,
    section: str,
    given: Any,
    keys: Mapping[str, tuple[tuple[type, ...], str]],
    needed: Sequence[str],
    n_jobs: int | None,
) -> dict[str, Any]:
    """A section's settings, checked, with each file's name turned into a `TableFile`."""
    if not isinstance(given, dict):
        raise InputError(f"In {path.name}, write {section} once, on a line of its own.")
    for key, value in given.items():
        if key not in keys:
            raise InputError(
                f"{section} in {path.name} has an unknown key {key!r}.{closest(key, keys)} "
                f"Its keys are {listed(keys, len(keys))}."
            )
        types, words = keys[key]
        parts = value if isinstance(value, list) else []
        if not isinstance(value, types) or not all(isinstance(part, str) for part in parts):
            raise InputError(f"In {section} of {path.name}, {key!r} must be {words}, not {value}.")
    if lacking := [key for key in needed if key not in given]:
        raise InputError(f"{section} in {path.name} needs {listed(lacking)}.")

    settings = {key: value for key, value in given.items() if key not in _READING}
    reading = {key: value for key, value in given.items() if key in _READING} | {"n_jobs": n_jobs}
    # A sheet belongs to one workbook; the other options are habits of the school's software.
    habits = {key: value for key, value in reading.items() if key != "sheet"}

    def file(key: str, name: str) -> TableFile:
        found = path.parent / Path(name).expanduser()
        if not found.is_file():
            near = [other.name for other in found.parent.glob("*")]
            raise InputError(
                f"There is no file {name!r}, given for {key!r} in {section}."
                f"{closest(found.name, near)} Paths start from the folder of {path.name}."
            )
        return TableFile(found, reading if name == given["file"] else habits)

    for key in {"file", "schedule"} & settings.keys():
        settings[key] = file(key, settings[key])
    if "join" in settings:
        settings["join"] = [file("join", name) for name in as_list(settings["join"])]
    return settings
