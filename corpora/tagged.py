"""Sentences of tokens as a text, and their tags as spans."""

import logging
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from .annotations import Annotation, Source
from .errors import SpanrefError, listing
from .layout import Layout
from .sentences import Sentence
from .tags import decode_tags, illegal_transitions, scheme_of

log = logging.getLogger("spanref")


class TaggedSentence(NamedTuple):
    place: str
    document_id: str
    sentence: Sentence
    tags: Sequence[str]


def add_text(source: Source, name: str, lines: Sequence[list[str]]) -> list[Sentence]:
    """The text has a sentence a line, and a space between tokens."""
    sentences, at = [], 0
    for words in lines:
        offsets = []
        for word in words:
            offsets.append((at, at + len(word)))
            at += len(word) + 1
        sentences.append(Sentence(words, offsets))
    source.texts[name] = "\n".join(" ".join(words) for words in lines if words)
    source.tokens[name] = tuple(token for own in sentences for token in own.offsets)
    return sentences


def add_tags(
    source: Source, tagged: Sequence[TaggedSentence], layout: Layout, path: object
) -> None:
    found = scheme_of(tag for own in tagged for tag in own.tags)
    scheme, illegal = layout.scheme or found, Counter[str]()
    if found == "bioes" and scheme != found:
        raise SpanrefError(f"{path}: it has BIOES tags, so its scheme is not {scheme}")
    for place, name, sentence, tags in tagged:
        spans = sentence.in_document(decode_tags(tags, scheme, layout.decoding))
        source.annotations += [Annotation(place, name, span, None) for span in spans]
        if count := illegal_transitions(tags, scheme):
            illegal[place.removeprefix(f"{path}, ")] += count
    source.tagging = {
        "scheme": scheme,
        "decoding": layout.decoding,
        "illegal_transitions": illegal.total(),
    }
    if illegal:
        advice = " If the file is IOB1, set its scheme." * (found == "iob2" and not layout.scheme)
        log.warning(
            f"{path}: transitions that {scheme.upper()} forbids: {illegal.total()}, in the "
            f"sentences at {listing(illegal, 3)}. Decoding is {layout.decoding}.{advice}"
        )
