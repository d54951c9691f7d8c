"""Whether a list of mentions is in reading order, whichever grounder reads it."""

from collections.abc import Sequence

from ..grounders import Candidate


def in_reading_order(text: str, candidates: Sequence[Candidate]) -> bool | None:
    """Whether each mention occurs at or after the one before it, and after it if they are equal.

    Mentions that the text lacks are passed over. None if fewer than two are left.
    """
    found_in_text = {m for m in {item.mention for item in candidates} if m and m in text}
    present = [(m, item.label) for item in candidates if (m := item.mention) in found_in_text]
    if len(present) < 2:
        return None
    at, seen_there = 0, set()
    for mention, label in present:
        found = text.find(mention, at + ((mention, label) in seen_there))
        if found < 0:
            return False
        seen_there = {(mention, label), *(seen_there if found == at else ())}
        at = found
    return True
