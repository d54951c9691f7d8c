"""The mark that stands for a gap in a listed mention."""

import re
from dataclasses import replace

from ..corpora.model import GAP
from ..corpora.text.text_index import occurs
from ..grounders import Candidate

# Models often type three dots, or leave out the spaces.
_LOOSE_MARK = re.compile(r"…|\.\.\.")


def pieces_of(mention: str) -> list[str]:
    if GAP in mention:
        return mention.split(GAP)
    return [piece.strip() for piece in _LOOSE_MARK.split(mention)]


def cut_at_marks(item: Candidate, text: str) -> Candidate:
    """A mention that the text has as it stands has no gap, nor has one with a place of its own."""
    if item.parts or item.offsets or item.position_in_copy or not item.mention:
        return item
    pieces = pieces_of(item.mention)
    if len(pieces) == 1 or not all(pieces) or occurs(text, item.mention):
        return item
    return Candidate.of([replace(item, mention=piece) for piece in pieces])
