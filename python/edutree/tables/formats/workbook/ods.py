"""What an OpenDocument sheet displays."""

from edutree.tables.formats.workbook.archive import Archive
from edutree.tables.formats.workbook.display import Display, parse_xml

CONTENT = "content.xml"


def read_displays(archive: Archive) -> dict[str, Display]:
    document = _Document()
    for part in ("styles.xml", CONTENT):
        if part in archive:
            parse_xml(archive.pieces(part), document)
    return document.displays


class _Document:
    """Follows the XML tag by tag. A row or a cell may stand for many that are the same."""

    def __init__(self) -> None:
        self.displays: dict[str, Display] = {}
        self._display = Display()
        self._rows = self._columns = range(0)
        self._number_style = ""
        self._padding: dict[str, str] = {}
        """Zeros for the digits that each number style shows at least."""
        self._cell_styles: dict[str, str] = {}
        self._column_styles: list[str] = []

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        get = attributes.get
        hidden = get("table:visibility", "visible") != "visible"
        if tag in ("table:table-cell", "table:covered-table-cell"):
            self._columns = _after(self._columns, get("table:number-columns-repeated"))
            if attributes.keys() & {"office:value-type", "office:value"}:
                self._cell(attributes)
        elif tag == "table:table-row":
            self._rows = _after(self._rows, get("table:number-rows-repeated"))
            self._columns = range(0)
            self._display.hidden_rows.update(self._rows[: 2**20] if hidden else ())
        elif tag == "table:table-column":
            self._columns = _after(self._columns, get("table:number-columns-repeated"))[: 2**14]
            self._display.hidden_columns.update(self._columns if hidden else ())
            self._column_styles += [get("table:default-cell-style-name", "")] * len(self._columns)
        elif tag == "table:table":
            self._display = self.displays[get("table:name", "")] = Display()
            self._rows, self._columns, self._column_styles = range(0), range(0), []
        elif tag.startswith("number:") and tag.endswith("-style"):
            self._number_style = get("style:name", "") if tag == "number:number-style" else ""
        elif tag == "number:number" and self._number_style:
            digits = int(get("number:min-integer-digits", 1))
            if 1 < digits < 30 and get("number:decimal-places", "0") == "0":
                self._padding[self._number_style] = "0" * digits
        elif tag == "style:style":
            self._cell_styles[get("style:name", "")] = get("style:data-style-name", "")

    def _cell(self, attributes: dict[str, str]) -> None:
        get, display = attributes.get, self._display
        row, column = self._rows[0], self._columns[0]
        display.reach(self._rows[-1], self._columns[-1])
        down = int(get("table:number-rows-spanned", 1))
        if down > 1:
            display.merged.append(((row, column), (row + down - 1, column)))
        style = get("table:style-name") or "".join(self._column_styles[column : column + 1])
        code = self._padding.get(self._cell_styles.get(style, ""))
        places = ((r, c) for r in self._rows for c in self._columns)
        if get("calcext:value-type") == "error":
            display.errors += places
        elif get("office:value-type") == "percentage":
            display.formats |= dict.fromkeys(places, "0%")
        elif code:
            display.formats |= dict.fromkeys(places, code)


def _after(previous: range, repeats: str | None) -> range:
    return range(previous.stop, previous.stop + max(int(repeats or 1), 1))
