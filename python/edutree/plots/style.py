"""The look that all figures share, and their conversion to SVG."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from matplotlib import cycler, font_manager, rc_context  # type: ignore[attr-defined]
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Told apart with the common kinds of colour blindness too.
COLOURS = ("#1f6f8b", "#d9822b", "#3a9d78", "#b5487e", "#6c63b5", "#56b4e9", "#8c6d31", "#c23b22")
INK, MUTED, FAINT = "#1d2733", "#6b7785", "#e3e8ee"
# Figure widths in inches that fill half, and the whole, of a report's page.
HALF, FULL = 4.4, 9.0

_CHINESE_FONTS = (
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "PingFang SC",
    "Hiragino Sans GB",
    "Microsoft YaHei",
    "WenQuanYi Zen Hei",
)


@contextmanager
def drawing(width: float = HALF, height: float = 3.3) -> Iterator[tuple[Figure, Axes]]:
    """Yield a new figure and its axes, with the shared style in force. pyplot is not involved."""
    with styled():
        figure = Figure(figsize=(width, height), layout="constrained")
        yield figure, figure.add_subplot()


@contextmanager
def styled() -> Iterator[None]:
    """Put the shared style in force."""
    with rc_context(_settings()), warnings.catch_warnings():
        # SVG keeps text as text, so the reader's browser supplies any glyph that is missing here.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def to_svg(figure: Figure) -> str:
    """The figure as an `<svg>` element for an HTML page; the same figure gives the same text."""
    buffer = io.StringIO()
    with styled():
        no_metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        figure.savefig(buffer, format="svg", metadata=no_metadata)
    svg = buffer.getvalue()
    # Group names such as "axes_1" would repeat from figure to figure.
    return re.sub(r'<g id="[^"]*"', "<g", svg[svg.index("<svg") :])


def label(value: object, limit: int = 32) -> str:
    """A user's name or value as one short line for an axis or a legend."""
    text = " ".join("".join(c if c.isprintable() else " " for c in str(value)).split())
    if len(text) <= limit:
        return text
    # Long names often differ only at the end, as in "... (grade)" and "... (approved)".
    tail = limit * 2 // 5
    return f"{text[: limit - tail - 1]}…{text[-tail:]}"


@cache
def _settings() -> Any:
    installed = set(font_manager.get_font_names())
    return {
        "font.family": ["DejaVu Sans", *[name for name in _CHINESE_FONTS if name in installed][:1]],
        "font.size": 9,
        "text.parse_math": False,
        "text.usetex": False,
        "text.color": INK,
        "svg.fonttype": "none",
        "svg.hashsalt": "edutree",
        "axes.prop_cycle": cycler(color=COLOURS),
        "axes.edgecolor": MUTED,
        "axes.labelcolor": INK,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
        "grid.color": FAINT,
        "xtick.color": MUTED,
        "ytick.color": MUTED,
        "xtick.labelcolor": INK,
        "ytick.labelcolor": INK,
        "legend.frameon": False,
        "legend.fontsize": 8.5,
        "lines.linewidth": 1.8,
    }
