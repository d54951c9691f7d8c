"""The tags of sentences as spans."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from ..errors import QuotingError, SpanrefError, listing, log
from ..text.tags import OUTSIDE, Scheme, decode_tags, illegal_transitions, scheme_of
from .annotations import Annotation, Source
from .input_file import InputFile
from .notation import layers_of, notation_of
from .tokens import Tokenised, add_texts, covered


class TaggedSentence(NamedTuple):
    place: str
    document_id: str
    offsets: Sequence[tuple[int, int]]
    tags: Sequence[str]


def add_tagged_documents(
    source: Source,
    documents: Sequence[Tokenised],
    tags: Sequence[Sequence[tuple[str, Sequence[str]]]],
    file: InputFile,
) -> None:
    """`tags` has, for each document, the place and the tags of each sentence."""
    tagged = []
    for document, offsets, rows in zip(documents, add_texts(source, documents), tags, strict=True):
        at = 0
        for place, row in rows:
            tagged.append(TaggedSentence(place, document.id, offsets[at : at + len(row)], row))
            at += len(row)
    add_tags(source, tagged, file)


def add_tags(source: Source, tagged: Sequence[TaggedSentence], file: InputFile) -> None:
    layout, values = file.layout, set(chain.from_iterable(sentence.tags for sentence in tagged))
    standard, has_prefixes = notation_of(values)
    if strays := values - standard.keys():
        place, stray = next((s.place, tag) for s in tagged for tag in s.tags if tag in strays)
        message = f"{place}: expected tags such as O, B-PER and I-PER"
        raise QuotingError(f"{message}; found {stray!r}", message)
    found = scheme_of(chain.from_iterable(standard.values()))
    # Bare labels are IOB1 in which no span follows another of its label.
    scheme: Scheme = (layout.scheme or found) if has_prefixes else "iob1"
    if found == "bioes" and scheme != found:
        raise SpanrefError(f"{file.path}: it has BIOES tags, so its scheme is not {scheme}")
    is_stacked, illegal = any(len(stack) > 1 for stack in standard.values()), Counter[str]()
    for place, name, offsets, row in tagged:
        stacks = [standard[value] for value in row]
        for tags in layers_of(stacks) if is_stacked else [[tag for (tag,) in stacks]]:
            if tags.count(OUTSIDE) == len(tags):
                continue
            for tokens in decode_tags(tags, scheme, layout.decoding):
                if span := covered(tokens, offsets):
                    source.annotations.append(Annotation(place, name, span, None))
                else:
                    source.leave_out("spans of empty tokens", place)
            if count := illegal_transitions(tags, scheme):
                illegal[place.removeprefix(f"{file.path}, ")] += count
    source.in_characters = True
    if has_prefixes:
        source.options |= {"scheme", "decoding"}
    source.tagging = {
        "scheme": scheme if has_prefixes else "io",
        "decoding": layout.decoding,
        "illegal_transitions": illegal.total(),
    }
    if illegal:
        may_be_iob1 = found == "iob2" and not layout.scheme
        advice = " If the file is IOB1, set its scheme." if may_be_iob1 else ""
        log.warning(
            f"{file.path}: transitions that {scheme.upper()} forbids: {illegal.total()}, in the "
            f"sentences at {listing(illegal, 3)}. Decoding is {layout.decoding}.{advice}"
        )
