"""Opening a workbook of any format, once it is known to be within the limits."""

import io
from collections.abc import Iterator
from contextlib import contextmanager

from python_calamine import CalamineWorkbook, PasswordError

from edutree.errors import InputError
from edutree.tables import limits
from edutree.tables.formats.workbook import ods, xlsb, xlsx
from edutree.tables.formats.workbook.archive import SAVE_AS_CSV, Archive
from edutree.tables.formats.workbook.display import Display

# An `.xlsx` with a password is wrapped in the container of `.xls`, in a stream of this name.
_ENCRYPTED_STREAM = "EncryptedPackage".encode("utf-16-le")


class Workbook:
    def __init__(self, data: bytes) -> None:
        limits.check_bytes(len(data), limits.MAX_WORKBOOK_BYTES, SAVE_AS_CSV)
        self.is_opendocument = False
        self.displays: dict[str, Display] = {}
        if data[:2] == b"PK":
            data = self._study_archive(Archive(data), data)
        elif _ENCRYPTED_STREAM in data:
            raise PasswordError
        else:
            self._study_xls(data)
        self.values = CalamineWorkbook.from_filelike(io.BytesIO(data))

    def _study_archive(self, archive: Archive, data: bytes) -> bytes:
        archive.check_sizes()
        if b"encryption-data" in archive.read("META-INF/manifest.xml"):
            raise PasswordError
        if ods.CONTENT in archive:
            self.is_opendocument, self.displays = True, ods.read_displays(archive)
        elif xlsb.BOOK in archive:
            self.displays = xlsb.read_displays(archive)
        elif xlsx.BOOK in archive:
            self.displays = xlsx.read_displays(archive)
            return xlsx.mended(archive, data)
        return data

    def _study_xls(self, data: bytes) -> None:
        from edutree.tables.formats.workbook import xls

        self.displays = xls.read_displays(data)


@contextmanager
def reporting_damage() -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError, KeyboardInterrupt, SystemExit):
        raise
    # calamine panics on some damaged files, and PyO3 raises that as a BaseException.
    except BaseException as error:
        if isinstance(error, PasswordError) or "is encrypted" in str(error):
            raise InputError("it is locked with a password. Save a copy without one.") from error
        raise InputError(
            f"it is damaged or is not a workbook ({str(error)[:100]}). Unpack it if it is a zip "
            "archive, or open it and save it again as .xlsx or CSV."
        ) from error
