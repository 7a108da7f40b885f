"""The parts of a report, and their rendering as one HTML page.

The page holds its styles and figures, runs no script and fetches nothing. Every string is escaped.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from numbers import Integral, Real
from typing import Any, ClassVar, TypeAlias

import jinja2
import pandas as pd
from markupsafe import Markup, escape
from matplotlib.figure import Figure

from edutree import __version__
from edutree.parameters import spelt
from edutree.plots.style import HALF, to_svg

_CODE = re.compile(r"(?<!\S)(?:(--[a-z][a-z-]*)|`([^`]+)`)")


@dataclass(frozen=True)
class Bullets:
    """A list of sentences. `warning` sets it off from the page; `half` fits it beside a figure."""

    kind: ClassVar[str] = "bullets"
    items: Sequence[str]
    title: str = ""
    warning: bool = False
    half: bool = False


@dataclass(frozen=True)
class Tiles:
    """A row of headline figures, each a (value, what it is) pair."""

    kind: ClassVar[str] = "tiles"
    items: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Table:
    """A frame without its index. `formats` gives a column's format, such as "{:.0%}".

    Columns of numbers, and those named in `formats`, are aligned right. NaN shows as a dash.
    """

    kind: ClassVar[str] = "table"
    frame: pd.DataFrame
    title: str = ""
    caption: str = ""
    formats: Mapping[Any, str] = field(default_factory=dict)
    half: bool = False

    def aligned_right(self) -> list[bool]:
        return [
            name in self.formats or pd.api.types.is_numeric_dtype(column)
            for name, column in self.frame.items()
        ]

    def rows(self) -> list[list[str]]:
        formats = [self.formats.get(name) for name in self.frame.columns]
        rows = self.frame.itertuples(index=False, name=None)
        return [list(map(_cell, row, formats)) for row in rows]


@dataclass(frozen=True)
class Picture:
    """A figure. Two of `plots.style.HALF` width in a row stand side by side."""

    kind: ClassVar[str] = "picture"
    figure: Figure
    title: str
    caption: str = ""

    def is_half(self) -> bool:
        return self.figure.get_figwidth() <= HALF

    def svg(self) -> Markup:
        # matplotlib has escaped the figure's text.
        return Markup(to_svg(self.figure))


# A plain string is a paragraph.
Block: TypeAlias = str | Bullets | Tiles | Table | Picture


@dataclass(frozen=True)
class Section:
    """A heading and its blocks. One with no blocks is left out."""

    title: str
    blocks: Sequence[Block]


def render(title: str, subtitle: str, sections: Sequence[Section]) -> str:
    """The HTML page. The first section is set as its summary."""
    shown = [section for section in sections if section.blocks]
    return _page().render(title=title, subtitle=subtitle, sections=shown, version=__version__)


@cache
def _page() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("edutree.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["prose"] = _prose
    return environment.get_template("page.html")


def _prose(text: str) -> Markup:
    """Escape a sentence, and set the options or parameters that it names as code."""
    return Markup(_CODE.sub(r"<code>\1\2</code>", str(escape(spelt(text)))))


def _cell(value: Any, pattern: str | None) -> str:
    if pd.isna(value) is True:
        return "–"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, Real):
        return str(value)
    return (pattern or ("{:,}" if isinstance(value, Integral) else "{:,.3f}")).format(value)
