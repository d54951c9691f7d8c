"""The language that some texts are plainly in."""

import re
from collections.abc import Iterable
from importlib import import_module
from itertools import islice

_MOST_TEXTS, _MOST_CHARACTERS = 200, 500
# The log-odds against Spanish that make another language plain. A sentence of English has twice
# the first. A line of Spanish abbreviations can pass for a rarer language by a quarter of the next.
_FOR_ENGLISH, _FOR_ANY_OTHER = 15, 40
_OF_NO_LANGUAGE = "zxx"


def language_of(texts: Iterable[str]) -> str | None:
    """Its ISO 639 code, or None if the texts are too short to say."""
    sample = " ".join(text[:_MOST_CHARACTERS] for text in islice(texts, _MOST_TEXTS))
    # Each word counts once, so that a template which fills the corpus is no strong evidence.
    ranked = import_module("py3langid").rank(
        " ".join(dict.fromkeys(re.findall(r"[^\W\d_]+", sample)))
    )
    scores = dict(ranked)
    best, score = ranked[0]
    lead = score - scores["en" if best == "es" else "es"]
    is_plain = lead > (_FOR_ENGLISH if best in ("en", "es") else _FOR_ANY_OTHER)
    return best if is_plain and best != _OF_NO_LANGUAGE else None
