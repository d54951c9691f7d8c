from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, ClassVar

from ..corpora import Query, Span
from ..corpora.text.text_index import occurrences
from ..grounders import Candidate
from ..grounders.gaps import placements
from .forward import ForwardList
from .grammar import any_of, literal
from .json_family import (
    JsonFormat,
    compact,
    escape,
    mention_terminal,
)
from .registry import register_format

# Under the source constraint, a longer mention can only take number 0.
_LONGEST_REPEAT = 80


@register_format
class OccurrenceJson(JsonFormat):
    """A JSON list of mentions, each with the number of its occurrence."""

    name = "occjson"
    writes_gaps = True
    grounder = "occurrence"
    supplies = frozenset({"mention", "occurrence"})
    fields: ClassVar = {"text": str, "label": str, "occurrence": int}
    first = 0

    def __init__(
        self, wrapper: str = "entities", keys: dict[str, str] | None = None, first: int = 0
    ) -> None:
        """`first` is the number of the first occurrence."""
        super().__init__(wrapper, keys)
        if first not in (0, 1):
            raise ValueError("first: expected 0 or 1")
        self.first = first

    def instruction(self, query: Query) -> str:
        key, first = self.key("occurrence"), ("cero", "uno")[self.first]
        return f"{self.request()} {key} numera desde {first} sus apariciones exactas."

    def english_instruction(self, query: Query) -> str:
        key, first = self.key("occurrence"), ("zero", "one")[self.first]
        return f"{self.english_request()} {key} numbers its exact matches from {first}."

    def item(self, query: Query, span: Span) -> dict[str, Any] | None:
        if (number := _number(query.text, span)) is None:
            return None
        mention = span.mention(query.text)
        return {"text": mention, "label": span.label, "occurrence": number + self.first}

    def candidate(self, query: Query, item: dict[str, Any]) -> Candidate:
        return Candidate(item["label"], item["text"], occurrence=item["occurrence"] - self.first)

    def forward_grammar(self, query: Query) -> ForwardList:
        return replace(
            self.forward_list(query, f",{self.member('occurrence')}"),
            reference=lambda span: f"{(_number(query.text, span) or 0) + self.first}}}",
            admits=lambda listed, span: (
                listed.is_free(span) and _number(query.text, span) is not None
            ),
        )

    def item_grammar(self, query: Query, constraint: str) -> tuple[str, list[str]]:
        if constraint == "syntax":
            return super().item_grammar(query, constraint)
        text, label, occurrence = map(self.member, self.fields)
        between = any_of(f'",{label}{compact(own)},{occurrence}' for own in query.labels)
        terminals = [mention_terminal(query, constraint), f"BETWEEN: {between}"]
        repeated = " | ".join(_repeated_strings(query.text, self.first, terminals))
        terminals += [f"REPEATED: {repeated}"] if repeated else []
        opening, once = literal(f'{{{text}"'), f'MENTION BETWEEN "{self.first}"'
        return f'{opening} ({once}{" | REPEATED" * bool(repeated)}) "}}"', terminals


def _number(text: str, span: Span) -> int | None:
    """None if the span overlaps an earlier occurrence of its own text, or is not a closest one."""
    if span.has_gaps:
        every = placements(text, [text[start:end] for start, end in span.fragments])
        return every.index(edges) if (edges := sum(span.fragments, ())) in every else None
    found = enumerate(occurrences(text, span.mention(text)))
    return next((number for number, (start, _) in found if start == span.start), None)


def _repeated_strings(text: str, first: int, terminals: list[str]) -> list[str]:
    """A trie of the strings that occur again, each followed by the numbers that it has.

    Equal branches are defined once, in `terminals`.
    """
    names: dict[str, str] = {}

    def named(expression: str) -> str:
        return names.setdefault(expression, f"BRANCH_{len(names)}")

    def branches(prefix: str, ends: Iterable[int]) -> list[str]:
        following = defaultdict(list)
        for end in ends if len(prefix) < _LONGEST_REPEAT else ():
            following[text[end : end + 1]].append(end + 1)
        options = []
        for character, own in following.items():
            if character and len(own) > 1 and (times := text.count(prefix + character)) > 1:
                numbers = named(f"BETWEEN {any_of(map(str, range(first, first + times)))}")
                rest = named(" | ".join([numbers, *branches(prefix + character, own)]))
                options.append(f"{literal(escape(character))} {rest}")
        return options

    options = branches("", range(len(text)))
    terminals += [f"{name}: {expression}" for expression, name in names.items()]
    return options
