"""What becomes of a span with a gap."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise

from ..errors import QuotingError, log
from ..model import Span
from .annotations import Annotation, Source, checked
from .input_file import InputFile
from .layout import Discontinuous

_EFFECT = {
    "cover": "each became one span from its first to its last character",
    "fragments": "each fragment became a span",
    "drop": "they were left out",
}


def fragments_of(
    place: str, name: str, label: str, ranges: Sequence[Sequence[int]], mention: str | None
) -> list[Annotation]:
    """`mention` has the texts of all the fragments, with one space between them."""
    fragments = []
    for number, (start, end) in enumerate(ranges, 1):
        own = mention
        if mention is not None and number < len(ranges):
            own, mention = mention[: end - start], mention[end - start + 1 :]
        fragments.append(Annotation(place, name, Span(start, end, label), own))
    return fragments


def add_fragmented(
    source: Source,
    spans: Iterable[list[Annotation]],
    texts: Mapping[str, str | None],
    file: InputFile,
) -> None:
    """Adds spans that each come as a list of one or more fragments."""
    with_gaps = 0
    for pieces in spans:
        if len(pieces) > 1 and (text := texts.get(pieces[0].document_id)) is not None:
            if file.layout.trust_offsets:
                pieces = [piece._replace(mention=None) for piece in pieces]
            with suppress(QuotingError):  # It is counted later, with the others that differ.
                pieces = _joined_across_spaces(pieces, text)
                if len(pieces) > 1:
                    with_gaps += 1
                    pieces = under_policy(pieces, file.discontinuous)
        source.annotations += pieces
    source.options.add("discontinuous")
    warn_of_gaps(file.path, with_gaps, file.discontinuous)


def _joined_across_spaces(fragments: list[Annotation], text: str) -> list[Annotation]:
    """brat cuts a span at each line end. A gap of white space alone is no discontinuity."""
    fragments = sorted(fragments, key=lambda fragment: checked(fragment, text))
    joined = fragments[:1]
    for before, after in pairwise(fragments):
        if text[before.span.end : after.span.start].strip():
            joined.append(after)
        else:
            joined[-1] = _cover([joined[-1], after])
    return joined


def under_policy(fragments: list[Annotation], policy: Discontinuous) -> list[Annotation]:
    return {"cover": [_cover(fragments)], "fragments": fragments, "drop": []}[policy]


def _cover(fragments: list[Annotation]) -> Annotation:
    first = fragments[0]
    span = first.span._replace(end=max(fragment.span.end for fragment in fragments))
    return Annotation(first.place, first.document_id, span, None)


def warn_of_gaps(place: object, count: int, policy: Discontinuous) -> None:
    if count:
        log.warning(
            f"{place}: {count} discontinuous spans; under the policy {policy!r} {_EFFECT[policy]}"
        )
