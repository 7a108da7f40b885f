"""Choosing a workbook's sheets, and reading them as one table."""

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from edutree.errors import InputError
from edutree.tables.formats.workbook.opening import Workbook, reporting_damage
from edutree.tables.formats.workbook.sheet import Sheet
from edutree.tables.grid import Grid
from edutree.tables.layout.stacking import stack
from edutree.tables.notes import Notes
from edutree.tables.options import Options
from edutree.wording import as_list, counted, listed


def read_workbook(data: bytes, options: Options, notes: Notes) -> Grid:
    with reporting_damage():
        workbook = Workbook(data)
        wanted, present = options.sheet, workbook.values.sheet_names
        if isinstance(wanted, int) and 0 <= wanted < len(present):
            wanted = present[wanted]
        is_all = wanted == "all" and "all" not in present
        chosen = None if wanted is None or is_all else as_list(wanted)
        names = _candidates(workbook.values, chosen, notes)
        sheets = {name: Sheet.load(workbook, name) for name in names}
    if chosen is None:
        sheets = _with_tables(sheets, notes)
    if wanted is None and len(sheets) > 1:
        raise InputError(
            f"it has {len(sheets)} sheets with data: {_listed(list(sheets))}. Choose one with "
            '`sheet=`, or stack them with `sheet="all"`.'
        )
    grids = {}
    for name, sheet in sheets.items():
        try:
            grids[name] = sheet.grid(options, notes)
        except InputError as error:
            raise InputError(f"in sheet {name!r}, {error}") from error
    is_one = wanted is None or wanted in list(grids)
    return next(iter(grids.values())) if is_one else stack(grids, notes)


def _candidates(workbook: CalamineWorkbook, chosen: list[str] | None, notes: Notes) -> list[str]:
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    if chosen is None:
        hidden = [sheet.name for sheet in sheets if sheet.visible != SheetVisibleEnum.Visible]
        if hidden:
            notes.add(f"Left out {counted(len(hidden), 'hidden sheet')}: {listed(hidden)}.")
        return [name for name in names if name not in hidden]
    for name in chosen or [""]:
        if name not in names:
            raise InputError(f"it has no sheet {name!r}. Its sheets are {_listed(names)}.")
    return chosen


def _with_tables(sheets: dict[str, Sheet], notes: Notes) -> dict[str, Sheet]:
    """Leave out empty sheets, and those of remarks in one column beside real tables."""
    filled = {name: sheet for name, sheet in sheets.items() if sheet.rows}
    if not filled:
        raise InputError("it is empty. Export the table again.")
    tables = {name: sheet for name, sheet in filled.items() if len(sheet.rows[0]) > 1} or filled
    if remarks := [name for name in filled if name not in tables]:
        notes.add(f"Left out {counted(len(remarks), 'sheet')} of remarks: {listed(remarks)}.")
    return tables


def _listed(names: list[str]) -> str:
    """Every one, as the user has to choose among them."""
    return ", ".join(map(repr, names))
