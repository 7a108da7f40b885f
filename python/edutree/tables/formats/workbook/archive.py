"""The zip archive that `.xlsx`, `.xlsb` and `.ods` files are."""

import io
import posixpath
import zipfile
from collections.abc import Callable, Iterator
from xml.etree import ElementTree

from edutree.tables import limits

_PIECE_BYTES, _LONGEST_TAG = 2**22, 2**16
SAVE_AS_CSV = "Save the sheet as CSV."


class Archive:
    def __init__(self, data: bytes) -> None:
        self._zip = zipfile.ZipFile(io.BytesIO(data))
        # Some programs write other capitals or slashes than the standard's, as calamine allows.
        self._entries = {_key(entry.filename): entry for entry in self._zip.infolist()}
        size = sum(entry.file_size for entry in self._zip.infolist())
        limits.check_bytes(size, limits.MAX_WORKBOOK_BYTES, SAVE_AS_CSV)

    def __contains__(self, name: str) -> bool:
        return _key(name) in self._entries

    def read(self, name: str) -> bytes:
        """The member, or nothing if there is none."""
        return self._zip.read(self._entries[_key(name)]) if name in self else b""

    def pieces(self, name: str) -> Iterator[bytes]:
        """The member in pieces that end with a tag."""
        rest = b""
        with self._zip.open(self._entries[_key(name)]) as member:
            while piece := member.read(_PIECE_BYTES):
                whole, bracket, rest = (rest[-_LONGEST_TAG:] + piece).rpartition(b">")
                yield whole + bracket

    def check_sizes(self) -> None:
        """Raise if a member unpacks to more than it states, which only unpacking it shows."""
        if (name := self._zip.testzip()) is not None:
            raise zipfile.BadZipFile(f"{name} fails its check")

    def targets(self, part: str) -> dict[str, str]:
        """The members to which `part` refers, by the IDs that it uses for them."""
        folder, name = posixpath.split(part)
        links = ElementTree.fromstring(self.read(f"{folder}/_rels/{name}.rels"))
        paths = {link.get("Id", ""): link.get("Target", "") for link in links}
        return {
            key: path if path in self else posixpath.normpath(posixpath.join(folder, path))
            for key, path in paths.items()
        }

    def rewritten(self, change: Callable[[bytes], bytes]) -> bytes:
        """A copy with `change` made to each member."""
        copy = io.BytesIO()
        with zipfile.ZipFile(copy, "w") as target:
            for entry in self._entries.values():
                target.writestr(entry.filename, change(self._zip.read(entry)))
        return copy.getvalue()


def _key(name: str) -> str:
    return name.replace("\\", "/").lstrip("/").casefold()
