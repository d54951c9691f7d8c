from collections.abc import Sequence
from itertools import islice

from ..corpora import Query
from .base import Candidate, Location, occurrences
from .registry import register_grounder


@register_grounder("count-matched", "mention")
def count_matched(
    query: Query, candidates: Sequence[Candidate], copy: str | None
) -> list[list[Location]]:
    """The k-th time a string is emitted, whatever its label, it takes its k-th occurrence."""
    unused = {item.mention: occurrences(query.text, item.mention) for item in candidates}
    return [list(islice(unused[item.mention], 1)) for item in candidates]
