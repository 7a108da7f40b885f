"""Numbers as people write them: decimal commas, thousands marks, units and full-width digits."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

_UNITS = "%|[$€£¥₹₦]|分|元|岁|天|次|kg|cm|km|h|hrs|hours?|mins?|days?|years?|pts|points?|marks?"
_WITH_UNIT = re.compile(rf"([+-]?)([$€£¥₹₦]?) ?([\d.,][\d.,' ’eE+-]*?) ?({_UNITS})?", re.ASCII)
_OUT_OF = re.compile(r"(.+?) ?(?:/|out of) ?([1-9]\d{0,3})(?:[.,]0+)?")
# A footnote's sign, or a remark in brackets: 74*, 74 (late), 17.00 (85 %).
_ANNOTATED = re.compile(r"(.*?[\d%]) ?([*†‡§¶^⁰¹²³⁴-⁹]+|[(（][^()]+[)）])")
_INFINITY = re.compile(r"[+-]?inf(inity)?", re.ASCII | re.IGNORECASE)
# Such digits are a label: a float would drop the zeros, or the end.
_LABEL = re.compile(r"0\d+|\d{16,}|\d+[eE]\d+")
_POINT_STYLE = re.compile(
    r"((\d+|[1-9]\d{0,2}([, '’]\d{3})+|[1-9]\d?(,\d\d)+,\d{3})(\.\d*)?|\.\d+)([eE][+-]?\d+)?"
)
_COMMA_STYLE = re.compile(r"((\d+|[1-9]\d{0,2}([. '’]\d{3})+)(,\d+)?|,\d+)([eE][+-]?\d+)?")
# The numbers of the boxes that were ticked in a survey's question.
CHOICES = re.compile(r"[1-9]\d?(,[1-9]\d?)*")
_TO_POINT = {".": str.maketrans("", "", ", '’"), ",": str.maketrans(",", ".", ". '’")}


class Numeral(NamedTuple):
    """A number's value under each decimal mark that it could be written with."""

    values: dict[str, float]
    unit: str = ""
    """Such as `%`; for a mark written as 12 / 20, it is `/ 20`."""
    annotation: str = ""

    @property
    def lowest(self) -> float:
        return min(self.values.values())

    @property
    def is_ambiguous(self) -> bool:
        return len(set(self.values.values())) > 1


def read_numeral(text: str) -> Numeral | None:
    if annotated := _ANNOTATED.fullmatch(text):
        numeral = _read_mark(annotated[1])
        return numeral and numeral._replace(annotation=annotated[2])
    return _read_mark(text)


def _read_mark(text: str) -> Numeral | None:
    if not (parts := ("/" in text or "out of" in text) and _OUT_OF.fullmatch(text)):
        return _read_amount(text)
    numeral, most = _read_amount(parts[1]), int(parts[2])
    # 03/2024 is a month, and 2023/24 a school year. Bonus points may pass the maximum a little.
    if not numeral or numeral.unit or most > 1000 or numeral.lowest > 1.5 * most:
        return None
    return None if is_label(parts[1]) else numeral._replace(unit=f"/ {most}")


def _read_amount(text: str) -> Numeral | None:
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("−", "-").replace("–", "-")
    if _INFINITY.fullmatch(text):
        return Numeral({".": float(text), ",": float(text)})
    if not (parts := _WITH_UNIT.fullmatch(text)):
        return None
    sign, currency, digits, unit = parts.groups("")
    values = {
        mark: float(sign + digits.translate(_TO_POINT[mark]))
        for mark, style in [(".", _POINT_STYLE), (",", _COMMA_STYLE)]
        if style.fullmatch(digits)
    }
    return Numeral(values, currency or unit.removesuffix("s")) if values else None


def is_label(text: str) -> bool:
    return _LABEL.fullmatch(text) is not None


def marks_shown(numerals: Iterable[Numeral]) -> set[str]:
    """The decimal marks of those numerals that can be read in only one way."""
    return {mark for numeral in numerals if len(numeral.values) == 1 for mark in numeral.values}


def decimal_mark(columns: Sequence[Sequence[str]], usual: str | None) -> str | None:
    """The mark that a sample of a file shows; if it shows none and has no `1,234`, the `usual`."""
    if usual and not any("," in "".join(column) for column in columns):
        return usual
    shown: set[str] = set()
    for column in columns:
        has_comma = "," in "".join(column)
        if not has_comma and "." in shown:
            continue
        texts = {text for text in column if ("." in text or "," in text) and text[-1] != "."}
        numerals = [numeral for text in texts if (numeral := read_numeral(text))]
        # A few numbers among text say nothing of the file.
        if len(numerals) >= 0.9 * len(texts):
            shown |= marks_shown(numerals)
            usual = None if numerals and has_comma else usual
    return usual if not shown else shown.pop() if len(shown) == 1 else None
