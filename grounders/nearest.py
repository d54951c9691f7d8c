from collections.abc import Sequence

from ..corpora import Query
from ..corpora.text.text_index import occurrences
from .base import Candidate, Location, closest, confirmed
from .registry import register_grounder


@register_grounder("nearest", "mention", "offsets")
def nearest(
    query: Query, candidates: Sequence[Candidate], copy: str | None
) -> list[list[Location]]:
    """The emitted start is a hint, and the mention takes the occurrence closest to it."""
    mentions = {item.mention for item in candidates}
    found = {mention: list(occurrences(query.text, mention)) for mention in mentions}
    return [
        confirmed(query.text, item.offsets, item.mention)
        or _closest(found[item.mention], item.offsets[0] if item.offsets else 0)
        for item in candidates
    ]


def _closest(locations: list[Location], start: int) -> list[Location]:
    return [locations[closest(locations, start)]] if locations else []
