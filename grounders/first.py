from collections.abc import Sequence
from itertools import islice

from ..corpora import Query
from ..corpora.text.text_index import occurrences
from .base import Candidate, Location
from .registry import register_grounder


@register_grounder("first", "mention")
def first(query: Query, candidates: Sequence[Candidate], copy: str | None) -> list[list[Location]]:
    """A string always takes its first occurrence."""
    mentions = {item.mention for item in candidates}
    found = {mention: list(islice(occurrences(query.text, mention), 1)) for mention in mentions}
    return [found[item.mention].copy() for item in candidates]
