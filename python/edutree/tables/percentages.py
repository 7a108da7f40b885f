"""A workbook's percentages as text, so that they read as they do from the sheet saved as CSV.

A cell shown as 87% stores 0.87, and calamine does not tell a cell's format.
"""

import io
import re
import zipfile
from collections.abc import Callable
from functools import partial
from xml.etree import ElementTree

from edutree.tables.source import Bytes

_BUILT_IN = {"9": "0%", "10": "0.00%"}
# In a number format: quoted text, a colour or condition, and an escaped or padding character.
_LITERAL = re.compile(r'"[^"]*"|\[[^]]*]|[\\_*].')
_NUMBER = rb"(?P<number>-?\d*\.?\d+(?:[eE][+-]?\d+)?)"
# A cell that has one of the styles, no type but number, perhaps a formula, and a value.
_XLSX_CELL = (
    rb'<(?P<prefix>(?:\w+:)?)c(?=[^<>]*\ss="(?:%s)")(?![^<>]*\st="[^n])(?P<rest>\s[^<>/]*)>\s*'
    rb"(?:<(?P=prefix)f\b[^<>]*>(?:[^<]*</(?P=prefix)f>)?\s*)?<(?P=prefix)v>%s(?=<)"
)
_ODS_CELL = re.compile(rb'<table:table-cell\s[^<>]*office:value-type="percentage"[^<>]*')
_ODS_VALUE = re.compile(rb'office:value="%s"' % _NUMBER)


def with_percent_signs(data: Bytes) -> Bytes:
    """The workbook, or a copy in which the cells shown as percentages hold text such as `87%`."""
    if data[:2] != b"PK":
        return data
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        names = archive.namelist()
        if "content.xml" in names and b'"percentage"' in archive.read("content.xml"):
            return _rewritten(archive, partial(_ODS_CELL.sub, _ods_cell))
        if "xl/styles.xml" in names and (styles := _percent_styles(archive.read("xl/styles.xml"))):
            cell = re.compile(_XLSX_CELL % (b"|".join(styles), _NUMBER))
            return _rewritten(archive, partial(cell.sub, _xlsx_cell))
    return data


def _percent_styles(document: bytes) -> list[bytes]:
    """The numbers by which cells refer to the styles that multiply by 100."""
    if not re.search(rb'%|numFmtId="(9|10)"', document):
        return []
    root = ElementTree.fromstring(document)
    codes = _BUILT_IN | {
        each.get("numFmtId", ""): each.get("formatCode", "")
        for each in root.iterfind("{*}numFmts/{*}numFmt")
    }
    return [
        b"%d" % number
        for number, style in enumerate(root.iterfind("{*}cellXfs/{*}xf"))
        if "%" in _LITERAL.sub("", codes.get(style.get("numFmtId", "0"), ""))
    ]


def _rewritten(archive: zipfile.ZipFile, change: Callable[[bytes], bytes]) -> bytes:
    copy = io.BytesIO()
    with zipfile.ZipFile(copy, "w") as target:
        for name in dict.fromkeys(archive.namelist()):
            content = archive.read(name)
            is_sheet = name == "content.xml" or "sheets/" in name
            target.writestr(name, change(content) if is_sheet else content)
    return copy.getvalue()


def _xlsx_cell(cell: re.Match[bytes]) -> bytes:
    prefix, rest = cell["prefix"], cell["rest"].replace(b't="n"', b"")
    return b'<%sc%s t="str"><%sv>%s' % (prefix, rest, prefix, _percentage(cell["number"]))


def _ods_cell(cell: re.Match[bytes]) -> bytes:
    return _ODS_VALUE.sub(lambda v: b'office:string-value="%s"' % _percentage(v["number"]), cell[0])


def _percentage(share: bytes) -> bytes:
    text = b"%.15g" % (float(share) * 100)
    # With a fourth decimal, the point cannot be taken for a thousands mark.
    return text + (b"0%" if text[-4:-3] == b"." and b"e" not in text else b"%")
