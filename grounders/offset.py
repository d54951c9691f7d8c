from collections.abc import Sequence

from ..corpora import Query
from .base import Candidate, Location, confirmed
from .registry import register_grounder


@register_grounder("offset", "mention", "offsets")
def offset(query: Query, candidates: Sequence[Candidate], copy: str | None) -> list[list[Location]]:
    """The emitted offsets must select exactly the emitted text."""
    return [confirmed(query.text, item.offsets, item.mention) for item in candidates]
