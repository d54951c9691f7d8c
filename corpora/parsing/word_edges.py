"""The check of offsets that have no recorded mention: do they fall on the edges of words?"""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import regex

from ..errors import listing, log
from ..text.sentences import UNSPACED
from .annotations import Annotation, utf16_cause

# From a text and two offsets, the offsets that were meant.
Remedy = Callable[[str, int, int], tuple[int, int]]
Offsets = tuple[str, int, int]

# These scripts do not mark where a word ends, and Korean writes particles on to names.
_HAS_NO_EDGES = regex.compile(rf"[{UNSPACED}\p{{Hangul}}]")
_SAMPLE = 300
_ENOUGH_SPANS, _SURE_SPANS = 4, 10
_MENDED_SHARE = 0.8


class Diagnosis(NamedTuple):
    """Why offsets look wrong. It `is_sure` if one cause explains too many for chance."""

    cause: str
    is_sure: bool


def diagnosis(
    annotations: Sequence[Annotation], texts: Mapping[str, str], flag: str
) -> Diagnosis | None:
    """What would mend the offsets, if most of those that it moves cut words."""
    spans = [(texts[item.document_id], item.span.start, item.span.end) for item in annotations]
    misfits = [item for item, span in zip(annotations, spans, strict=True) if _bad_edges(*span)]
    if not misfits:
        return None
    trials = [*_recounts(spans, flag)]
    if 2 * len(misfits) > len(spans) > 1:
        trials += [(cause, remedy, spans) for cause, remedy in _renumberings(len(spans))]
    best_share, best, explained = 0.0, "", 0
    for cause, remedy, affected in trials:
        share = _share_mended(affected[:: len(affected) // _SAMPLE + 1], remedy)
        if share >= _MENDED_SHARE and share > best_share:
            best_share, best = share, cause
            explained = sum(_bad_edges(*span) > 0 for span in affected)
    if not best and (len(spans) < _ENOUGH_SPANS or len(misfits) < _MENDED_SHARE * len(spans)):
        return None
    cause = f"They would fit if {best}" if best else "They may be for a text with another opening"
    places = listing(map(_placed, misfits), 2)
    found = f"{len(misfits)} of {len(spans)} spans cut words, as at {places}. {cause}."
    return Diagnosis(found, bool(best) and explained >= _SURE_SPANS)


def _placed(item: Annotation) -> str:
    return f"{item.place} ({item.span.start}-{item.span.end})"


def _bad_edges(text: str, start: int, end: int) -> int:
    if not 0 <= start < end <= len(text):
        return 1
    return (text[start].isspace() or _cuts_a_word(text, start)) + (
        text[end - 1].isspace() or _cuts_a_word(text, end)
    )


def _cuts_a_word(text: str, at: int) -> bool:
    around = text[at - 1 : at + 1]
    return 0 < at < len(text) and around.isalnum() and not _HAS_NO_EDGES.search(around)


def _share_mended(spans: Sequence[Offsets], remedy: Remedy) -> float:
    """Of the spans that the remedy moves. Zero unless most of them need it."""
    moved = [
        (_bad_edges(text, start, end), _bad_edges(text, *meant))
        for text, start, end in spans
        if (meant := remedy(text, start, end)) != (start, end)
    ]
    # One edge is no evidence: a correct span may well end inside a word.
    mended_edges = sum(before for before, after in moved if not after)
    if mended_edges < 2 or 2 * sum(before > 0 for before, _ in moved) <= len(moved):
        return 0
    return sum(not after for _, after in moved) / len(moved)


def _renumberings(spans: int) -> Iterator[tuple[str, Remedy]]:
    def moved(start_by: int, end_by: int) -> Remedy:
        return lambda _, start, end: (start + start_by, end + end_by)

    yield "the end were inclusive; spanref's is exclusive", moved(0, 1)
    yield "they counted from 1 with an inclusive end; spanref counts from 0", moved(-1, 0)
    yield "each end were shifted by -1", moved(0, -1)
    for by in (-1, 1, -2, 2, -3, 3):
        yield f"they were shifted by {by:+}", moved(by, by)
    if spans >= _ENOUGH_SPANS:
        yield "they counted words, not characters", _from_words


def _from_words(text: str, first: int, last: int) -> tuple[int, int]:
    """Only whether there are so many words matters, so the end may be of either kind."""
    words = [found.span() for found in re.finditer(r"\w+|\S", text)]
    return words[first] if 0 <= first < len(words) and first <= last <= len(words) else (0, 0)


def _recounts(spans: Sequence[Offsets], flag: str) -> Iterator[tuple[str, Remedy, list[Offsets]]]:
    """Other ways of counting, each with the spans that come after a character that it concerns."""
    for cause, concerned, width in (
        (utf16_cause(flag), "[\U00010000-\U0010ffff]", lambda _: 2),
        ("the text's line ends were LF, not CRLF", "\r(?=\n)", lambda _: 0),
        ("the text's line ends were CRLF, not LF", "(?<!\r)\n", lambda _: 2),
        ("the text had no white space or byte-order mark first", r"\A[\s\ufeff]+", lambda _: 0),
        ("the text were in Unicode form NFC", "[\u0300-\u036f]", lambda _: 0),
        ("they counted UTF-8 bytes", "[^\0-\x7f]", lambda one: len(one.encode(errors="replace"))),
    ):
        pattern = re.compile(concerned)
        firsts = {text: pattern.search(text) for text in {text for text, _, _ in spans}}
        affected = [span for span in spans if (at := firsts[span[0]]) and at.start() < span[2]]
        yield cause, _recount(pattern, width), affected


def _recount(concerned: re.Pattern[str], width: Callable[[str], int]) -> Remedy:
    @lru_cache(1)
    def positions(text: str) -> list[int]:
        widths = [1] * len(text)
        for found in concerned.finditer(text):
            widths[found.start() : found.end()] = map(width, found[0])
        return [0, *accumulate(widths)]

    def remedy(text: str, start: int, end: int) -> tuple[int, int]:
        counted = positions(text)
        return bisect_left(counted, start + 1) - 1, bisect_left(counted, end)

    return remedy


def warn_of_odd_edges(annotations: Sequence[Annotation], texts: Mapping[str, str]) -> None:
    if suspects := [
        _placed(item)
        for item in annotations
        if _looks_shifted(texts[item.document_id], item.span.start, item.span.end)
    ]:
        log.warning(
            "spans with an edge in white space, or out of step with decomposed accents, so their "
            f"offsets may be shifted: {listing(suspects, 3)}"
        )


def _looks_shifted(text: str, start: int, end: int) -> bool:
    """Whether an edge lies in white space, parts a letter from its accent, or lags by accents."""
    if text[start].isspace() or text[end - 1].isspace():
        return True
    if text.isascii():
        return False
    if any(map(unicodedata.combining, text[start] + text[end : end + 1])):
        return True

    def splits_letters(version: str) -> bool:
        edges = (at for at in (start, end) if 0 < at < len(version))
        return any(version[at - 1 : at + 1].isalnum() for at in edges)

    composed = _composed(text)
    return composed != text and splits_letters(text) and not splits_letters(composed)


@lru_cache(1)
def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)
