"""Printing. Text from a user's file is shown as text, never obeyed by the terminal."""

import re
import shutil
import sys
import textwrap
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from edutree.parameters import spelt

if TYPE_CHECKING:
    import pandas as pd

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def say(text: str = "", *, error: bool = False) -> None:
    """Print a line, spelling out control characters and any that the terminal cannot encode."""
    stream = sys.stderr if error else sys.stdout
    encoding = stream.encoding or "utf-8"
    shown = _printable(spelt(text))
    print(shown.encode(encoding, "backslashreplace").decode(encoding), file=stream)


def say_list(title: str, lines: Iterable[str]) -> None:
    """Print a titled list, or nothing if it is empty."""
    lines = list(map(spelt, lines))
    if not lines:
        return
    say(title)
    for line in lines:
        if sys.stdout.isatty():
            width = min(shutil.get_terminal_size().columns, 110)
            say(textwrap.fill(line, width, initial_indent="  - ", subsequent_indent="    "))
        else:
            say(f"  - {line}")
    say()


def say_table(frame: "pd.DataFrame") -> None:
    """Print a frame's cells, without its index: words to the left, and figures to the right."""
    from rich.cells import cell_len

    columns = []
    for name, cells in frame.items():
        figures = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells)
        body = ["" if gap else text for text, gap in zip(figures, cells.isna(), strict=True)]
        texts = [_printable(text.replace("\n", " ")) for text in [str(name), *body]]
        width = max(map(cell_len, texts))
        has_words = any(text[:1].isalpha() for text in body)
        padded = ((text, " " * (width - cell_len(text))) for text in texts)
        columns.append([text + pad if has_words else pad + text for text, pad in padded])
    for row in zip(*columns, strict=True):
        say("  ".join(row).rstrip())
    say()


def say_written(*paths: Path) -> None:
    """Name the files that a command wrote."""
    say(f"Wrote {', '.join(map(str, paths))}")


def _printable(text: str) -> str:
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)
