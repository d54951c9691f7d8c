"""What a format is, and what its parser returns."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal, NamedTuple

from ..corpora import Document, Query, Span
from ..corpora.model import GAP, gold_within, under_policy
from ..corpora.windows import windows
from ..grounders import Candidate
from .chatter import answers_in
from .excerpts import Excerpt, stripped
from .forward import Grammar
from .grammar import FORWARD, UNCONSTRAINED
from .literals import tuples_in

# Every list format asks for its mentions in the same words, so that wording is no confound.
LIST_RULE = "Copia cada mención tal cual, en orden, aunque se repita."
ENGLISH_LIST_RULE = "Copy each mention exactly, in order, even if it repeats."

LABEL_OUTSIDE_THE_TASK = "label outside the task"
LABEL_IN_OTHER_CASE = "label in another case"


class Attempt(NamedTuple):
    """What a rejected item seems to name. A lone marker shows only one `edge` of its mention."""

    label: str
    text: str
    edge: Literal["start", "end", "both"] = "both"


class Rejection(NamedTuple):
    """Why an item is no candidate, with the item as it was written."""

    reason: str
    quote: str = ""
    attempts: tuple[Attempt, ...] = ()


Item = Candidate | Rejection | str


@dataclass(frozen=True)
class Parsed:
    """One output after the syntax and parse stages.

    `rejections` has a reason for each bad item, `rejected_items` its number, from one, and
    `rejected` all that is known of it. `fault` says where the syntax is invalid.
    """

    candidates: tuple[Candidate, ...] = ()
    rejections: tuple[str, ...] = ()
    syntax_valid: bool = True
    shape_valid: bool = True
    copy: str | None = None
    rejected_items: tuple[int, ...] = ()
    rejected: tuple[Rejection, ...] = field(default=(), compare=False)
    fault: str = field(default="", compare=False)

    @classmethod
    def from_items(
        cls,
        query: Query,
        items: Iterable[Item],
        *,
        syntax_valid: bool = True,
        copy: str | None = None,
    ) -> "Parsed":
        """Each item is a candidate, or the reason why it is none. Labels are checked here."""
        candidates, rejected = [], dict[int, Rejection]()
        for number, item in enumerate(items, 1):
            if not isinstance(item, Candidate):
                rejected[number] = Rejection(item) if isinstance(item, str) else item
            elif item.mention == "" or (item.parts and not all(p.mention for p in item.parts)):
                rejected[number] = Rejection("empty mention", str(item.label))
            elif item.label not in query.labels:
                attempt = Attempt(str(item.label), item.mention or "")
                reason = _why_not_a_label(item.label, query.labels)
                rejected[number] = Rejection(reason, f"{attempt.text} ({item.label})", (attempt,))
            else:
                candidates.append(item)
        reasons = tuple(rejection.reason for rejection in rejected.values())
        checks = syntax_valid, syntax_valid
        return cls(tuple(candidates), reasons, *checks, copy, (*rejected,), (*rejected.values(),))

    def out_of(self, excerpt: Excerpt) -> "Parsed":
        """With its candidates' positions counted in the whole of what `excerpt` is from."""
        if not (excerpt.start or excerpt.cuts):
            return self

        def moved(item: Candidate) -> Candidate:
            at = excerpt.in_output
            stretches = [(at(start), at(end - 1) + 1) for start, end in item.position_in_output]
            return replace(item, position_in_output=stretches)

        return replace(self, candidates=tuple(item.changed(moved) for item in self.candidates))

    @property
    def fully_parsed(self) -> bool:
        return self.syntax_valid and self.shape_valid and not self.rejections


def quoting(item: Item, written: object) -> Item:
    """A bare reason gets the item that it is about."""
    return Rejection(item, str(written)) if isinstance(item, str) else item


def written_at(item: Item, start: int, end: int) -> Item:
    """A candidate gets the stretch of the output that it came from."""
    if not isinstance(item, Candidate):
        return item
    return item.changed(lambda own: replace(own, position_in_output=((start, end),)))


def _why_not_a_label(label: str, labels: Sequence[str]) -> str:
    label = str(label)  # A plug-in's parser may pass on whatever the output had.
    if label.strip() in labels:
        return "spaces around the label"
    if label.strip().casefold() in (known.casefold() for known in labels):
        return LABEL_IN_OTHER_CASE
    return LABEL_OUTSIDE_THE_TASK


class Format(ABC):
    """A way to write spans. The docstring's first line describes it in `spanref formats`.

    Any arguments of `__init__` are its parameters, and each needs a default.
    """

    name: ClassVar[str]
    grounder: ClassVar[str]
    supplies: ClassVar[frozenset[str]] = frozenset({"mention"})
    # Only then is `serialise` given spans with gaps.
    writes_gaps: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        # A subclass may write spans in a way of its own, so it must say so again.
        cls.writes_gaps = vars(cls).get("writes_gaps", False)
        # The parent's translation would describe the parent's format.
        if "instruction" in vars(cls) and "english_instruction" not in vars(cls):
            cls.english_instruction = Format.english_instruction

    @abstractmethod
    def instruction(self, query: Query) -> str:
        """The part of the prompt that explains the format."""

    def english_instruction(self, query: Query) -> str:
        """For a prompt with `language: en`, if `instruction` is in another language."""
        return self.instruction(query)

    def gap_instruction(self, *, in_english: bool) -> str:
        """What follows the instruction, where the task's spans may have gaps."""
        if in_english:
            return f"Where a mention skips words, write{GAP}in their place."
        return f"Si una mención se salta palabras, escribe{GAP}en su lugar."

    @abstractmethod
    def serialise(self, query: Query, spans: Sequence[Span]) -> str:
        """The target for `spans`, which come in target order and relative to the query."""

    @abstractmethod
    def parse(self, query: Query, output: str) -> Parsed:
        """Read a model's output, without repair. Must not raise, whatever the output."""

    def queries(self, stretch: Query) -> list[Query]:
        """How a stretch of text with all the task's labels becomes queries."""
        return [stretch]

    def place_in_output(self, query: Query, span: Span) -> tuple[int, ...]:
        """A key that sorts spans as the target has them, to tell what an output was cut before."""
        return span.start, -span.end

    def show(self, query: Query) -> str:
        """The input as the model sees it."""
        return query.text

    def grammar(self, query: Query, constraint: str) -> str | None:
        """What the constraint `syntax` or `source` allows, in llguidance's Lark, if it has one."""
        return None

    def forward_grammar(self, query: Query) -> Grammar | None:
        """What the constraint `forward` allows, if it can say."""
        return None

    def json_schema(self, query: Query) -> dict[str, Any] | None:
        """The `syntax` constraint for a server that takes no grammar."""
        return None

    def salvage(self, query: Query, answer: str) -> Parsed:
        """The lenient reading of an answer that is already out of its fence. Must not raise."""
        bare = stripped(answer)
        return self.parse(query, bare.text).out_of(bare)

    def parse_leniently(self, query: Query, output: str) -> Parsed:
        first = None
        for answer in answers_in(output, query):
            parsed = self.salvage(query, answer.text)
            if not parsed.candidates:
                tuples = tuples_in(answer.text, query.labels, self.supplies)
                listed = Parsed.from_items(query, tuples)
                parsed = listed if listed.candidates else parsed
            if parsed.candidates:
                trimmed = tuple(item.changed(_trimmed) for item in parsed.candidates)
                return replace(parsed, candidates=trimmed).out_of(answer)
            first = parsed if first is None or parsed.fully_parsed > first.fully_parsed else first
        return first or Parsed()


def writable_gold(fmt: Format, document: Document, query: Query) -> list[Span]:
    """The gold that `serialise` is given."""
    return under_policy(gold_within(document, query), "keep" if fmt.writes_gaps else "drop")


def target_of(fmt: Format, document: Document, query: Query) -> str:
    return fmt.serialise(query, writable_gold(fmt, document, query))


def allows_gaps(fmt: Format, constraint: str) -> bool:
    """The only grammars that let a gap through are those in which a mention is any text."""
    is_a_list = not fmt.supplies & {"copy", "offsets"}
    return constraint == UNCONSTRAINED or (constraint == "syntax" and is_a_list)


def grammar_for(fmt: Format, query: Query, constraint: str) -> Grammar | None:
    """A plug-in's `grammar` knows two constraints, and would take a third for one of them."""
    return fmt.forward_grammar(query) if constraint == FORWARD else fmt.grammar(query, constraint)


def _trimmed(item: Candidate) -> Candidate:
    """Without stray spaces around its mention. Markers move with them; emitted numbers do not."""
    if not item.mention or not (mention := item.mention.strip()):
        return item
    position = item.position_in_copy
    if mention == item.mention and not position:
        return item
    if position:
        start = position[0] + item.mention.index(mention)
        position = start, start + len(mention)
    return replace(item, mention=mention, position_in_copy=position)


def queries_for(
    document: Document, fmt: Format, labels: tuple[str, ...], window: int | None
) -> list[Query]:
    return [
        query
        for start, end in windows(document.text, window)
        for query in fmt.queries(Query(document.id, start, document.text[start:end], labels))
    ]
