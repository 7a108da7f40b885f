"""The parameters that messages name, spelt as the commands' options."""

import ast
import shlex
from typing import Any

# The options whose names in the commands are not those of the parameters that they set.
_RENAMED = {"n_jobs": "threads", "random_state": "seed", "n_splits": "splits", "study": "model"}
# The options with which the commands have a column read as a type.
_TYPES = {"category": "categorical", "text": "drop"}


def as_flag(group: Any, name: str, code: str) -> str | None:
    """The option of the command `group` that sets a parameter, or None if there is none."""
    if name == "types" and code.startswith("{"):
        [(column, kind)] = ast.literal_eval(code).items()
        name, code = _TYPES[kind], repr(column)
    options = {o.name: o for command in group.commands.values() for o in command.params}
    option = options.get(_RENAMED.get(name, name))
    if option is None or not option.opts[0].startswith("--"):
        return None
    flag = str(option.opts[0])
    try:
        value = ast.literal_eval(code)
    except (SyntaxError, ValueError):
        return f"{flag} {code}".strip()
    if value is False and option.secondary_opts:
        return str(option.secondary_opts[0])
    if value is True:
        return flag
    if not isinstance(value, list):
        return f"{flag} {shlex.quote(str(value))}"
    # A list of lists, such as the exams, repeats its option.
    lists = value if value and isinstance(value[0], list) else [value]
    return " ".join(f"{flag} {shlex.quote(','.join(map(str, items)))}" for items in lists)
