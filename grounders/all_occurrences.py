from collections.abc import Sequence

from ..corpora import Query
from ..corpora.text.text_index import occurrences
from .base import Candidate, Location
from .registry import register_grounder


@register_grounder("all", "mention")
def all_occurrences(
    query: Query, candidates: Sequence[Candidate], copy: str | None
) -> list[list[Location]]:
    """A string takes every one of its occurrences."""
    mentions = {item.mention for item in candidates}
    found = {mention: list(occurrences(query.text, mention)) for mention in mentions}
    return [found[item.mention].copy() for item in candidates]
