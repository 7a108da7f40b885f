"""What a notebook shows of a model or a result: a title, some facts and a few small tables."""

from collections.abc import Mapping
from html import escape
from typing import TYPE_CHECKING, TypeAlias

from edutree.wording import number

if TYPE_CHECKING:
    import pandas as pd

Summary: TypeAlias = "dict[str, str | int | float | pd.DataFrame]"

# A summary should fit on a screen.
_MOST_ROWS, _MOST_COLUMNS = 12, 12


def summary_html(title: str, parts: Mapping[str, "str | int | float | pd.DataFrame"]) -> str:
    """The texts and numbers as a list, then each frame under its name. All text is escaped."""
    facts, tables = [], []
    for name, part in parts.items():
        if isinstance(part, str | int | float):
            facts.append(f"<li><b>{escape(name)}:</b> {escape(_text(part))}</li>")
        elif len(part):
            tables.append(_table(name, part))
    return f"<div><h4>{escape(title)}</h4><ul>{''.join(facts)}</ul>{''.join(tables)}</div>"


def _text(fact: str | int | float) -> str:
    return fact if isinstance(fact, str) else f"{fact:,}" if isinstance(fact, int) else number(fact)


def _table(name: str, frame: "pd.DataFrame") -> str:
    import pandas as pd

    cut = f" (the first {_MOST_ROWS} of {len(frame):,})" if len(frame) > _MOST_ROWS else ""
    html = frame.head(_MOST_ROWS).to_html(
        index=not isinstance(frame.index, pd.RangeIndex),
        max_cols=_MOST_COLUMNS,
        float_format=lambda value: number(value, 3),
        na_rep="",
        border=0,
    )
    return f"<p><b>{escape(name)}</b>{cut}</p>{html}"
