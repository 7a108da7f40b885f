"""Names, numbers and lists as they are put in a sentence, and names as users type them."""

import difflib
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from typing import Any

from edutree.errors import InputError

# The number by which a gradebook knows a piece of work, and which is new each term: Quiz (501),
# Quiz [501], Quiz |501. One or two digits more likely count the quizzes.
_SYSTEM_NUMBER = re.compile(r"(?<=\S)\s*(\(\d{3,}\)|\[\d{3,}\]|[|#]\s*\d{3,})$")


def listed(values: Iterable[Any], limit: int = 8, *, quoted: bool = True) -> str:
    """The values as "'a', 'b' and 'c'", cut short after `limit`."""
    texts = [repr(str(value)) if quoted else str(value) for value in values]
    if len(texts) > limit:
        texts = [*texts[:limit], f"{len(texts) - limit:,} more"]
    return " and ".join([", ".join(texts[:-1]), texts[-1]] if len(texts) > 1 else texts)


def counted(count: int, noun: str) -> str:
    """ "1 row" or "1,200 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def number(value: float, digits: int = 4) -> str:
    """A number to a few significant digits, with its whole part in full."""
    return f"{value:.0f}" if abs(value) >= 10**digits - 0.5 else f"{value + 0.0:.{digits}g}"


def percent(share: float) -> str:
    """A share in whole percent, but never 100% for less than all."""
    return f"{math.floor(share * 1000) / 1000:.1%}" if 0.99 < share < 1 else f"{share:.0%}"


def closest(name: str, choices: Iterable[Any]) -> str:
    """A sentence that offers the most similar choice, or nothing if none is near."""
    by_folded = {str(choice).casefold(): str(choice) for choice in choices}
    found = difflib.get_close_matches(name.casefold(), by_folded, n=1)
    return f" The closest is {by_folded[found[0]]!r}." if found else ""


def folded(text: str) -> str:
    """What two texts share if they differ only in capitals, spaces or the form of their letters."""
    return " ".join(unicodedata.normalize("NFKC", text).split()).casefold()


def name_key(name: object) -> str:
    """What two names of a column share if they differ only in capitals, spaces and underscores."""
    return folded(str(name).replace("_", " "))


def column_like(name: str, columns: Iterable[str]) -> str | None:
    """The one column that differs from `name` at most in capitals, spaces and underscores."""
    key = name_key(name)
    alike = [column for column in columns if name_key(column) == key]
    return alike[0] if len(alike) == 1 else None


def matching_columns(wanted: Collection[str], present: Collection[str]) -> dict[str, str]:
    """For each column of `present` that is one of `wanted` under another name, that name.

    Names match despite capitals, spaces and underscores, or else despite a system's number at the
    end, if no other column on either side could be meant.
    """
    matches: dict[str, str] = {}
    spare = [name for name in present if name not in wanted]
    missing = [name for name in wanted if name not in present]
    for key in (name_key, _without_system_number) if spare and missing else ():
        ours, theirs = _by_unique_key(wanted, key), _by_unique_key(present, key)
        for shared, name in theirs.items():
            if name in spare and ours.get(shared) in missing:
                matches.setdefault(name, ours[shared])
    return matches


def matched_note(matches: Mapping[str, str]) -> str:
    """A sentence that says what `matching_columns` found."""
    pairs = [f"{name!r} to be {wanted!r}" for name, wanted in matches.items()]
    return f"Took column {listed(pairs, 30, quoted=False)}."


def _without_system_number(name: str) -> str:
    return _SYSTEM_NUMBER.sub("", name_key(name))


def _by_unique_key(names: Collection[str], key: Callable[[str], str]) -> dict[str, str]:
    keys = list(map(key, names))
    counts = Counter(keys)
    return {shared: name for shared, name in zip(keys, names, strict=True) if counts[shared] == 1}


def find_column(name: Any, columns: Collection[str], parameter: str) -> str:
    """The column that the user gave as `parameter`; or an error that lists them."""
    found = str(name) if str(name) in columns else column_like(str(name), columns)
    if found is None and {f"{name}_1", f"{name}_2"} <= set(columns):
        numbered = [c for c in columns if re.fullmatch(rf"{re.escape(str(name))}_\d+", c)]
        raise InputError(
            f"{str(name)!r}, given for `{parameter}=`, could be any of {listed(numbered)}; name "
            "those that you mean. Columns of one name are numbered so when a file is read."
        )
    if found is None:
        raise InputError(
            f"The table has no column {str(name)!r}, given for `{parameter}=`."
            f"{closest(str(name), columns)} Choose from {listed(columns, 40)}."
        )
    return found


def refuse_repeated_columns(names: Iterable[Hashable]) -> None:
    """Raise if two columns have one name."""
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"More than one column is named {repeated[0]!r}; rename or drop one.")


def as_list(given: Any) -> list[Any]:
    """None, one value or several, as a list."""
    if given is None:
        return []
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
