"""How a message names a parameter, so that each interface can spell it in its own way.

A message is written for Python, with the parameter between backticks: `keep=` alone, or
`task="regression"` with a value. The command turns these into its options wherever text leaves the
program: in the terminal, in a report and in a workbook's notes.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeAlias

# From a parameter and its value as Python code, which may be empty. None keeps Python's spelling.
Spelling: TypeAlias = Callable[[str, str], str | None]

_PARAMETER = re.compile(r"`([a-z_]+)=([^`]*)`")
_spelling: ContextVar[Spelling] = ContextVar("spelling", default=lambda name, value: None)


def parameters_in(text: str) -> list[str]:
    """The parameters that `text` names, each once."""
    return list(dict.fromkeys(name for name, _ in _PARAMETER.findall(text)))


def spelt(text: str) -> str:
    """`text`, with its parameters as the interface in use spells them."""
    spell = _spelling.get()
    return _PARAMETER.sub(lambda match: spell(match[1], match[2]) or match[0], text)


@contextmanager
def spelling(spell: Spelling) -> Iterator[None]:
    """Have `spelt` use an interface's own spelling within the block."""
    token = _spelling.set(spell)
    try:
        yield
    finally:
        _spelling.reset(token)
