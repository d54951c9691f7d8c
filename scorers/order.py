"""Whether a list of mentions is in reading order, whichever grounder reads it."""

from collections.abc import Sequence

from ..corpora.text.text_index import occurs
from ..grounders import Candidate

# A mention is looked for this far ahead first, so that one that is absent reads no long text.
_NEAR = 4000


def in_reading_order(text: str, candidates: Sequence[Candidate]) -> bool | None:
    """Whether each mention occurs at or after the one before it, and after it if they are equal.

    Mentions that the text lacks are passed over. None if fewer than two are left.
    """
    at, seen_there, present, absent = 0, set(), 0, set()
    for item in candidates:
        if not (mention := (item.parts[0] if item.parts else item).mention) or mention in absent:
            continue
        key = item.mention, item.label
        if (found := text.find(mention, at + (key in seen_there), at + _NEAR)) < 0:
            if not occurs(text, mention):
                absent.add(mention)
                continue
            if (found := text.find(mention, at + (key in seen_there))) < 0:
                return False
        if found != at:
            at, seen_there = found, set()
        seen_there.add(key)
        present += 1
    return True if present >= 2 else None
