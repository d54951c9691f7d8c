from collections.abc import Sequence

from ..corpora import Query
from ..corpora.text.text_index import overlapping_starts
from .base import ByOrder, Candidate, Location
from .ordered import in_reading_order
from .registry import register_grounder


@register_grounder("context", "mention", fields=["before", "after"])
def context(
    query: Query, candidates: Sequence[Candidate], copy: str | None
) -> list[list[Location]]:
    """The words beside a mention select its occurrence. Where they do not, reading order does."""
    quotes = [_quote(item) for item in candidates]
    fitting = {quote: _places(query.text, *quote[:3]) for quote in set(quotes)}
    pinned = {(places[0], quote[3]) for quote, places in fitting.items() if len(places) == 1}

    def options(quote: tuple[str, str, str, str]) -> list[Location]:
        if len(fitting[quote]) == 1:
            return fitting[quote]
        places = fitting[quote] or _places(query.text, "", quote[1], "")
        return [place for place in places if (place, quote[3]) not in pinned]

    offered = {quote: options(quote) for quote in fitting}
    chosen = in_reading_order(query.text, candidates, quotes, offered)
    located: list[list[Location]] = []
    for quote, places in zip(quotes, chosen, strict=True):
        # An item whose places are all taken repeats an earlier one.
        is_settled = len(fitting[quote]) == 1 or not places
        located.append(fitting[quote][:1] if is_settled else ByOrder(places))
    return located


def _quote(item: Candidate) -> tuple[str, str, str, str]:
    before, after = (item.fields.get(side, "") for side in ("before", "after"))
    return before, item.mention or "", after, item.label


def _places(text: str, before: str, mention: str, after: str) -> list[Location]:
    starts = overlapping_starts(text, before + mention + after) if mention else ()
    return [(at + len(before), at + len(before) + len(mention)) for at in starts]
