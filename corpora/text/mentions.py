"""What the strings of a corpus's mentions reveal: conflicts, oddities and inflected variants."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from ..model import Document, target_order

_EXAMPLES = 5
_MARKUP = re.compile(r"''|\[\[|\]\]|\{\{|\}\}|</?[A-Za-z][^<>]*>|&#?\w+;|\*\*|==")
_SUFFIX = re.compile(r"(?<=[^\s'’])['’]([^\W\d_]+)$")
_SUSPECT: dict[str, Callable[[str], object]] = {
    "no_letter": lambda mention: not any(map(str.isalpha, mention)),
    "markup": _MARKUP.search,
    "edge_space": lambda mention: mention != mention.strip(),
    "unpaired_bracket": lambda mention: mention.count("(") != mention.count(")"),
}


@dataclass(frozen=True)
class MentionAudit:
    """A form is a distinct string. A stem is a form without a suffix after an apostrophe."""

    forms: int
    conflicting_forms: int
    conflicting_spans: int
    suspect: dict[str, int]
    suffixed_spans: int
    stems: int
    stems_with_variants: int
    examples: dict[str, list[str]]


def mentions_of(corpus: Iterable[Document]) -> Iterator[tuple[str, str]]:
    """The string and the label of each distinct span."""
    for document in corpus:
        for span in target_order(document.spans):
            yield span.mention(document.text), span.label


def audit_mentions(corpus: Sequence[Document]) -> MentionAudit:
    labels: dict[str, Counter[str]] = defaultdict(Counter)
    for form, label in mentions_of(corpus):
        labels[form][label] += 1
    forms = sorted(labels, key=lambda form: (-labels[form].total(), form))
    conflicting = [form for form in forms if len(labels[form]) > 1]
    suspect = {kind: [*filter(test, forms)] for kind, test in _SUSPECT.items()}
    stems: dict[str, list[str]] = defaultdict(list)
    for form in forms:
        stems[_stem(form)].append(form)
    variants = sorted((own for own in stems.values() if len(own) > 1), key=len, reverse=True)

    def spans(among: Iterable[str]) -> int:
        return sum(labels[form].total() for form in among)

    def with_labels(form: str) -> str:
        return f"{form} ({', '.join(f'{own} {n}' for own, n in labels[form].most_common())})"

    examples = {
        "conflicting": [*map(with_labels, conflicting[:_EXAMPLES])],
        **{kind: own[:_EXAMPLES] for kind, own in suspect.items()},
        "variants": [", ".join(own[:_EXAMPLES]) for own in variants[:_EXAMPLES]],
    }
    return MentionAudit(
        forms=len(forms),
        conflicting_forms=len(conflicting),
        conflicting_spans=spans(conflicting),
        suspect={kind: spans(own) for kind, own in suspect.items()},
        suffixed_spans=spans(form for form in forms if _stem(form) != form),
        stems=len(stems),
        stems_with_variants=len(variants),
        examples={kind: own for kind, own in examples.items() if own},
    )


def _stem(form: str) -> str:
    """A capital after the apostrophe is part of the name, as in O'Brien."""
    found = _SUFFIX.search(form)
    return form[: found.start()] if found and found[1].islower() else form
