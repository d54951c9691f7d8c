"""What becomes of a span with a gap."""

from ..errors import log
from .annotations import Annotation
from .layout import Discontinuous

_EFFECT = {
    "cover": "each became one span from its first to its last character",
    "fragments": "each fragment became a span",
    "drop": "they were left out",
}


def under_policy(fragments: list[Annotation], policy: Discontinuous) -> list[Annotation]:
    return {"cover": [cover(fragments)], "fragments": fragments, "drop": []}[policy]


def cover(fragments: list[Annotation]) -> Annotation:
    first = fragments[0]
    span = first.span._replace(end=max(fragment.span.end for fragment in fragments))
    return Annotation(first.place, first.document_id, span, None)


def warn_of_gaps(place: object, count: int, policy: Discontinuous) -> None:
    if count:
        log.warning(
            f"{place}: {count} discontinuous spans; under the policy {policy!r} {_EFFECT[policy]}"
        )
