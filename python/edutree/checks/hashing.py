"""Text in a form that a model can learn from, and that nobody can read in its file."""

import hashlib
from functools import lru_cache

import pandas as pd

from edutree.encoding.terms import WORD
from edutree.wording import folded


def pseudonym(text: str) -> str:
    """A name from which the text cannot be read, and which its other spellings share.

    Six digits keep a few thousand schools apart, while many of all possible names share each.
    """
    return f"(rare value {_digest(folded(text).lstrip('0'))})"


def hashed_words(cells: pd.Series) -> pd.Series:
    """Each text as the hashes of its words.

    They are short, so that each stands for several words of a dictionary, and sorted, so that the
    sentence does not tell which.
    """

    def hashed(text: object) -> str:
        return " ".join(sorted(_digest(word)[:3] for word in WORD.findall(folded(str(text)))))

    return cells.astype(object).map(hashed, na_action="ignore")


@lru_cache(maxsize=2**16)
def _digest(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=3).hexdigest()
