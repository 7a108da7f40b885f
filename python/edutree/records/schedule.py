"""The work that each student is expected to hand in."""

from dataclasses import dataclass

import polars as pl

from edutree.checks.findings import Finding
from edutree.errors import InputError
from edutree.records.description import Events
from edutree.records.roster import Roster
from edutree.records.sources import Source, as_amounts, as_text
from edutree.records.times import needs_start, read_times
from edutree.tables import Kind
from edutree.wording import as_list, counted, listed


@dataclass(frozen=True)
class Schedule:
    """`work` has each student's `row` and `item`, with the day it is `due` and its `weight`."""

    name: str
    work: pl.DataFrame
    findings: list[Finding]


def key_columns(source: Source, roster: Roster, id_column: str | None) -> dict[str, str]:
    """The columns of a table that say whose its rows are, by role."""
    names = {role: roster.names.get(role) for role in ("id", "course", "cohort")}
    found = {role: source.has(name) for role, name in names.items()}
    found["id"] = source.has(id_column) or found["id"]
    return {role: name for role, name in found.items() if name is not None}


def read_schedule(events: Events, section: str, roster: Roster) -> Schedule:
    """Give each student the work of their course and cohort, or their own if it names students."""
    types: dict[str, Kind] = {events.id or roster.names["id"]: "text", str(events.item): "category"}
    types |= {events.weight: "number"} if events.weight else {}
    wanted = [*types, *roster.key_columns, *as_list(events.due)]
    source = Source(events.schedule, f"the schedule of {section}", types, wanted)
    keys = key_columns(source, roster, events.id)
    given = {"item": events.item, "due": events.due, "weight": events.weight}
    names = {key: source.find(name, key, section) for key, name in given.items() if name}
    table = source.select(list(dict.fromkeys([*keys.values(), *names.values()])))
    due = read_times(table[names["due"]], source.name) if events.due else None
    if due and due.are_dates and not roster.has_start:
        raise needs_start(names["due"], source.name)
    pieces = pl.DataFrame({"item": as_text(table[names["item"]])}).with_columns(
        *(roster.key_text(role, table[name]) for role, name in keys.items()),
        due=due.days if due else pl.lit(None, pl.Int32),
        weight=as_amounts(table[names["weight"]], source.name) if events.weight else pl.lit(1.0),
    )
    findings = list(source.findings)

    def note(count: int, text: str, *, warning: bool = False) -> None:
        if count:
            findings.append(Finding("schedule", text.replace("#", f"{count:,}", 1), (), warning))

    note(pieces["item"].null_count(), f"Rows that name no piece of work: # in {source.name}.")
    pieces = pieces.drop_nulls("item").unique(maintain_order=True)
    _check_pieces(pieces, list(keys), source.name, roster)
    if due:
        undated = pieces["due"].null_count()
        note(undated, f"Pieces of work with no deadline, so never missed: # in {source.name}.")
    unweighted = pieces["weight"].null_count()
    note(unweighted, f"Pieces of work with no weight, taken as 0: # in {source.name}.")

    students = roster.keys.with_columns(start=pl.Series(roster.start, nan_to_null=True))
    work = students.join(pieces, on=list(keys)) if keys else students.join(pieces, how="cross")
    if work.is_empty():
        raise InputError(
            f"No row of {source.name} matches a student on {listed(keys.values())}. Write these "
            f"as {roster.name} does."
        )
    if keys:
        unused = len(pieces.join(students, on=list(keys), how="anti"))
        note(unused, f"Pieces of work for no student of {roster.name}: # in {source.name}.")
    without = len(roster) - work["row"].n_unique()
    note(without, f"Students with no work in {source.name}, who can miss none: #.", warning=True)
    if due and due.are_dates:
        work = work.with_columns(pl.col("due") - pl.col("start").cast(pl.Int32))
    work = work.select("row", "item", "due", pl.col("weight").fill_null(0))
    return Schedule(source.name, work, findings)


def _check_pieces(pieces: pl.DataFrame, keys: list[str], table: str, roster: Roster) -> None:
    repeated = pieces.filter(pieces.select(*keys, "item").is_duplicated())
    if len(repeated):
        lacking = [roster.names[r] for r in ("course", "cohort") if r in roster.names.keys() - keys]
        remedy = f"Add {listed(lacking)} to it, or keep" if lacking else "Keep"
        raise InputError(
            f"{table} gives {repeated['item'][0]!r} several deadlines or weights, so joining it "
            f"would multiply rows. {remedy} one row for each piece of work on each run of a course."
        )
    if negative := int((pieces["weight"] < 0).sum()):
        raise InputError(f"{table} has {counted(negative, 'weight')} below 0; correct them.")
