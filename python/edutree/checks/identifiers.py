"""Columns that tell students apart instead of describing them: IDs, names and row numbers."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from edutree.checks.findings import Finding
from edutree.checks.id_kinds import NEARLY_ALL, IdKind, cut_id, id_kind, may_number_rows
from edutree.checks.privacy import SMALLEST_GROUP, count_students
from edutree.checks.table import MOST_NAMED, CheckedTable, holds_text
from edutree.errors import InputError
from edutree.wording import listed

_NAME_USE = "name"
_PERSONAL_KINDS = (IdKind.STUDENT, IdKind.NAME, IdKind.NAME_PART)
# A label that this many students share on average is that of a group, even if its name is unknown.
_FEWEST_SHARING = 3


def set_identifiers_aside(checked: CheckedTable) -> CheckedTable:
    """Leave out whatever is like an ID. Unless the user named the ID, it is the likeliest one."""
    table, roles = checked.table, checked.roles
    # A column that `columns=` passes over can still be the ID, or a name to copy to lists.
    taken = {*roles.uses(), *roles.required, *roles.figures}
    names = [name for name in table.columns if name not in taken]
    kinds = checked.examine(id_kind, names)
    asked = [name for name in names if name in roles.questions]
    by_question = checked.examine(lambda cells: id_kind(checked.as_asked(cells)), asked)
    # A long question may end in "number" or "name" without asking for a label.
    kinds |= {name: kind for name, kind in by_question.items() if kind in _PERSONAL_KINDS}
    id_column = roles.id or _likeliest_id(table, kinds)
    if id_column is not None:
        refuse_cut_ids(table[id_column])
        checked = checked.changed(roles=replace(roles, id=id_column))
        kinds |= _seen_in_first_rows(checked, [name for name in names if name not in kinds])
        kinds = {n: kind for n, kind in kinds.items() if not _is_shared(checked, n, kind)}
    left_out = [name for name in checked.predictors if name in kinds and name != id_column]
    personal = (name for name, kind in kinds.items() if kind in (IdKind.NAME, IdKind.NAME_PART))
    return (
        checked.adding(*_what_was_found(None if roles.id else id_column, left_out))
        .set_aside(kinds, "left out: identifier")
        .set_aside(personal, _NAME_USE)
        .set_aside(filter(None, [id_column]), "ID")
    )


def _what_was_found(id_column: str | None, left_out: list[str]) -> list[Finding]:
    sentences, columns = [], tuple(filter(None, [id_column, *left_out]))
    if id_column is not None:
        sentences.append(f"{id_column!r} is taken as the student's ID; `id=` names another.")
    if left_out:
        sentences.append(
            f"Left out {listed(left_out, MOST_NAMED)}: like an ID, a name or a row number. "
            "`keep=` overrides this."
        )
    return [Finding("identifier", " ".join(sentences), columns)] if columns else []


def _is_shared(checked: CheckedTable, name: str, kind: IdKind) -> bool:
    """Whether the ID shows that several students share each label, as they do a school's."""
    if kind != IdKind.LABEL or may_number_rows(str(checked.roles.id)):
        return False
    cells = checked.table[name]
    return bool(
        count_students(checked.students[cells.notna()]) >= _FEWEST_SHARING * cells.nunique()
    )


def name_columns(uses: Mapping[str, str]) -> list[str]:
    """The columns that hold students' names, to copy beside the ID in a list."""
    return [name for name, use in uses.items() if use == _NAME_USE]


def refuse_cut_ids(ids: pd.Series) -> None:
    """Raise if a spreadsheet has rounded the IDs, so that they point to the wrong students."""
    if (example := cut_id(ids.dropna())) is not None:
        raise InputError(
            f"A spreadsheet has cut short the IDs in {ids.name!r}, as in {example}, so they no "
            "longer tell students apart. The lost digits are not in the file: export it again and "
            "use it unopened, or import that column into the spreadsheet as text."
        )


def _likeliest_id(table: pd.DataFrame, kinds: dict[str, IdKind]) -> str | None:
    def tells_students_apart(name: str) -> bool:
        kind, cells = kinds[name], table[name]
        if kind == IdKind.STUDENT:
            return True
        # Row numbers start again on each sheet, and two students may share a surname.
        must_differ = kind in (IdKind.ROW_NUMBER, IdKind.NAME_PART)
        filled = cells.count() > len(cells) / 2
        return kind != IdKind.NO_ID and filled and (not must_differ or cells.is_unique)

    usable = list(filter(tells_students_apart, kinds))
    # Moodle has "ID number" beside the e-mail address, and often leaves it empty.
    complete = [name for name in usable if table[name].count() >= NEARLY_ALL * len(table)]
    if any(kinds[name] >= IdKind.LABEL for name in complete):
        usable = complete
    best = [name for name in usable if kinds[name] == max(map(kinds.__getitem__, usable))]
    if len(best) <= 1:
        return next(iter(best), None)
    # Beside "student_id", which repeats, "id" numbers the records.
    repeating = [n for n in best if not may_number_rows(n) and not table[n].dropna().is_unique]
    if repeating and any(map(may_number_rows, best)):
        best = repeating
    return max(best, key=lambda name: table[name].nunique())


def _seen_in_first_rows(checked: CheckedTable, names: list[str]) -> dict[str, IdKind]:
    """Text columns that are seen to be like an ID once each student has only one row."""
    first = ~pd.Series(checked.students).duplicated().to_numpy()
    if first.all() or first.sum() < SMALLEST_GROUP:
        return {}

    def kind(cells: pd.Series) -> IdKind | None:
        return (
            id_kind(cells[first]) if holds_text(cells) and cells.nunique() <= first.sum() else None
        )

    return checked.examine(kind, names)
