"""How large a table may be. Each limit is checked before the memory is asked for."""

from edutree.errors import InputError

MAX_FILE_BYTES = 2 * 2**30
MAX_WORKBOOK_BYTES = 512 * 2**20
MAX_COLUMNS = 16_384
MAX_CELLS = 200_000_000
MAX_SHEET_CELLS = 20_000_000
SPLIT_IT = "Split it, or keep only the columns needed."


def check_bytes(size: int, limit: int = MAX_FILE_BYTES, remedy: str = SPLIT_IT) -> None:
    if size > limit:
        raise InputError(f"it holds more than the limit of {limit // 2**20:,} MB. {remedy}")


def check_shape(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(
            f"it has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. Keep only those needed."
        )
    if rows * columns > MAX_CELLS:
        raise InputError(
            f"it has {rows:,} rows of {columns:,} columns, and the limit is {MAX_CELLS:,} cells. "
            f"{SPLIT_IT}"
        )


def check_sheet_shape(rows: int, columns: int) -> None:
    if rows * columns > MAX_SHEET_CELLS:
        raise InputError(
            f"a sheet reaches to row {rows:,} and column {columns:,}, and the limit is "
            f"{MAX_SHEET_CELLS:,} cells. Delete stray cells outside the table, or save it as CSV."
        )
