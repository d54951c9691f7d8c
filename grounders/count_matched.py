from collections.abc import Sequence

from ..corpora import Query
from ..corpora.text.text_index import occurrences
from .base import Candidate, Location
from .registry import register_grounder


@register_grounder("count-matched", "mention")
def count_matched(
    query: Query, candidates: Sequence[Candidate], copy: str | None
) -> list[list[Location]]:
    """The k-th time a string is emitted, whatever its label, it takes its k-th occurrence."""
    unused = {item.mention: occurrences(query.text, item.mention) for item in candidates}
    return [[at] if (at := next(unused[item.mention], None)) else [] for item in candidates]
