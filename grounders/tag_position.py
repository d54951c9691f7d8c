from collections.abc import Sequence

from ..corpora import Query
from .base import Candidate, Location, confirmed
from .registry import register_grounder


@register_grounder("tag-position", "mention", "copy")
def tag_position(
    query: Query, candidates: Sequence[Candidate], copy: str | None
) -> list[list[Location]]:
    """The copy must equal the source, white space at its two ends aside; markers give offsets."""
    if copy is None or copy.strip() != query.text.strip():
        return [[] for _ in candidates]
    shift = _indent(query.text) - _indent(copy)
    return [
        confirmed(query.text, item.position_in_copy, item.mention, shift) for item in candidates
    ]


def _indent(text: str) -> int:
    return len(text) - len(text.lstrip())
