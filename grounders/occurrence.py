from collections.abc import Sequence

from ..corpora import Query
from ..corpora.text.text_index import occurrences
from .base import Candidate, Location
from .registry import register_grounder


@register_grounder("occurrence", "mention", "occurrence")
def occurrence(
    query: Query, candidates: Sequence[Candidate], copy: str | None
) -> list[list[Location]]:
    """The emitted number, counted from zero, selects the occurrence."""
    mentions = {item.mention for item in candidates}
    numbered = {mention: dict(enumerate(occurrences(query.text, mention))) for mention in mentions}
    return [
        [numbered[item.mention][item.occurrence]]
        if item.occurrence in numbered[item.mention]
        else []
        for item in candidates
    ]
