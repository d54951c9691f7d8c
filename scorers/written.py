"""What an output names though the parser lost it, and what it never reached."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace

from rapidfuzz.distance import Prefix

from ..corpora import Span
from ..formats import Format
from ..formats.base import Attempt
from ..formats.pipeline import Pipeline
from ..grounders import Candidate
from .routes import Routed
from .traces import Answer

Name = tuple[str, str]  # A mention and its label.

# A copy is followed through the source in pieces, over gaps of so many characters at most.
_PIECE, _LONGEST_GAP = 12, 400
# Fewer repeated items at the end of a list may be the text's own.
_LOOP = 3


def named_but_unparsed(answer: Answer, missing: Sequence[Span], pipeline: Pipeline) -> list[Span]:
    """Those of the `missing` gold that a rejected item names, or that a lenient reading finds."""
    query, output, parsed = answer.query, answer.generation.output, answer.parsed
    names = {gold: (gold.shifted(-query.start).mention(query.text), gold.label) for gold in missing}
    lenient = replace(pipeline, options=pipeline.options | {"lenient"})
    again = parsed if lenient == pipeline else lenient.parse(query, output)
    accepted = _names_of(parsed.candidates)
    attempts = [
        own for rejection in again.rejected or parsed.rejected for own in rejection.attempts
    ]
    found = _names_of(again.candidates) + Counter(_attempted(attempts, {*names.values()}))
    if "copy" not in pipeline.fmt.supplies and not parsed.fully_parsed:
        found |= _in_pieces(output, {*names.values(), *found, *accepted})
    spare, named = found - accepted, []
    for gold, name in names.items():
        if spare[name] > 0:
            spare[name] -= 1
            named.append(gold)
    return named


def beyond_the_copy(answer: Answer, missing: Iterable[Span]) -> set[Span]:
    """The gold that a copy had not passed when it was cut."""
    source, written = answer.query.text, answer.parsed.copy or answer.generation.output
    copy, reach = written.lstrip(), len(source) - len(source.lstrip())
    at = Prefix.similarity(source[reach:], copy)
    reach += at
    while at + _PIECE <= len(copy):
        if (found := source.find(copy[at : at + _PIECE], reach, reach + _LONGEST_GAP)) < 0:
            at += _PIECE // 3
            continue
        shared = Prefix.similarity(source[found:], copy[at:])
        at, reach = at + shared, found + shared
    # A mention at the very end has been passed only if its markers are complete.
    last = len(copy[:at].rstrip()) + len(written) - len(copy)
    ends = {item.position_in_copy[1] for item in answer.parsed.candidates if item.position_in_copy}
    reach = answer.query.start + len(source[:reach].rstrip()) + (last in ends)
    return {gold for gold in missing if gold.end >= reach}


def beyond_the_list(
    answer: Answer,
    missing: Iterable[Span],
    items: Sequence[Routed],
    named: Iterable[Span],
    fmt: Format,
) -> set[Span]:
    """The gold that would come after the last that a list has. `named` are those it lost."""
    firsts = {
        (item.candidate.mention, item.candidate.label): n for n, item in [*enumerate(items)][::-1]
    }
    last_new = max(firsts.values(), default=-1)
    sound = items[: last_new + 1] if len(items) - last_new > _LOOP else items
    reached = [*named, *(item.span for item in sound if item.span)]
    last = max((fmt.place_in_output(answer.query, span) for span in reached), default=())
    return {gold for gold in missing if fmt.place_in_output(answer.query, gold) >= last}


def _names_of(candidates: Iterable[Candidate]) -> Counter[Name]:
    return Counter(((item.mention or "").strip(), item.label) for item in candidates)


def _attempted(attempts: Sequence[Attempt], names: Collection[Name]) -> Iterator[Name]:
    for (label, text, edge), times in Counter(attempts).items():
        fits = {"start": text.startswith, "end": text.endswith, "both": text.strip().__eq__}[edge]
        own = [n for n in names if n[1].casefold() == label.strip().casefold() and fits(n[0])]
        yield from [max(own, key=lambda name: len(name[0]))] * times if own else ()


def _in_pieces(output: str, names: Collection[Name]) -> Counter[Name]:
    """A line, or an object of JSON, names the first mention that stands in it beside its label."""
    spellings = {name: {name[0], json.dumps(name[0], ensure_ascii=False)[1:-1]} for name in names}
    found = Counter[Name]()
    for piece, times in Counter(re.split("[{}]" if '":' in output else "\n", output)).items():
        places = [
            (at, -len(written), name)
            for name, own in spellings.items()
            for written in own
            if written and written in piece and (at := _place(piece, written, name[1])) is not None
        ]
        if places:
            found[min(places)[2]] += times
    return found


def _place(piece: str, mention: str, label: str) -> int | None:
    """Where the mention stands whole: with no word beside it but its label."""
    before, _, after = piece.partition(mention)
    for side in range(2):
        sides = [before, after]
        sides[side], count = re.subn(rf"(?i)(?<!\w){re.escape(label)}(?!\w)", "\t", sides[side])
        if count and not re.search(r"\w *\Z", sides[0]) and not re.match(r" *\w", sides[1]):
            return len(before)
    return None
