"""Tokens as a text: found in the document's own, or joined as their script is written."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import regex

from ..errors import SpanrefError, listing, log
from ..model import Span
from ..text.sentences import UNSPACED
from .annotations import Source

TokenOffsets = list[tuple[int, int]]
Sentences = Sequence[Sequence[str]]

_BY_CHARACTER = regex.compile(rf"[{UNSPACED}\p{{Hangul}}]")
_UNSPACED = regex.compile(f"[{UNSPACED}]")
_ONE_CHARACTER = regex.compile(r"\X")
_GAP = regex.compile(r"[\s\ufeff\u200b]*")
# Shares of a file's tokens. Fewer are quotations from another script, or stray blanks.
_LEAST_UNSPACED, _LEAST_BLANK = 0.05, 0.01


class Tokenised(NamedTuple):
    """A document as sentences of tokens, with its own text if the file has one."""

    place: str
    id: str
    sentences: Sentences
    text: str | None = None


def add_texts(source: Source, documents: Sequence[Tokenised]) -> list[TokenOffsets]:
    """The offsets of each document's tokens. An empty token has a place, but no length."""
    counts = Counter(chain.from_iterable(chain.from_iterable(d.sentences for d in documents)))
    if counts and not any(map(str.strip, counts)):
        raise SpanrefError(f"{documents[0].place}: every token in the file is blank")
    join, all_offsets, mismatched = _joiner(counts), [], []
    for place, name, sentences, text in documents:
        offsets = None if text is None else located(chain.from_iterable(sentences), text)
        if offsets is None:
            if text:
                mismatched.append(place)
            text, offsets = join(sentences)
        source.texts[name], source.tokens[name] = text, tuple(offsets)
        if "" in counts:
            source.tokens[name] = tuple((start, end) for start, end in offsets if start < end)
            for _ in range(len(offsets) - len(source.tokens[name])):
                source.leave_out("tokens with no character", f"{place} or after")
        all_offsets.append(offsets)
    if mismatched:
        log.warning(
            f"the tokens of {len(mismatched)} documents do not spell their text, so it was made "
            f"from the tokens instead: {listing(mismatched, 3)}"
        )
    return all_offsets


def _joiner(counts: Counter[str]) -> Callable[[Sentences], tuple[str, TokenOffsets]]:
    """How the tokens of this file make a text. Its documents may be in several languages."""
    if are_characters(counts):
        return _unspaced
    unspaced = {token for token in counts if not token.isascii() and _UNSPACED.search(token)}
    lettered = {token for token in counts if any(map(str.isalpha, token))} if unspaced else set()
    share = sum(map(counts.__getitem__, unspaced)) / max(1, sum(map(counts.__getitem__, lettered)))
    if share < _LEAST_UNSPACED:
        return _as_words
    spells_spaces = counts[" "] + counts[""] >= _LEAST_BLANK * counts.total()

    def join(sentences: Sentences) -> tuple[str, TokenOffsets]:
        own = [word in unspaced for words in sentences for word in words if word in lettered]
        if 2 * sum(own) > len(own) or (share > 0.5 and (spells_spaces or any(own))):
            return _unspaced(sentences, spells_spaces)
        return _as_words(sentences)

    return join


def are_characters(counts: Mapping[str, int]) -> bool:
    """Whether a file has a character a token, as most Chinese and Korean corpora do."""
    if (" " in counts or "" in counts) and all(len(token) <= 1 for token in counts):
        return True
    lettered = single = longer = 0
    for token, times in counts.items():
        if any(map(str.isalpha, token)):
            lettered += times
            if token.isascii() or not _BY_CHARACTER.search(token):
                continue
            if _ONE_CHARACTER.fullmatch(token):
                single += times
            else:
                longer += times
    return 2 * single > lettered and 50 * longer <= single


def located(words: Iterable[str], text: str) -> TokenOffsets | None:
    """None unless the text is these words, with nothing but white space between them."""
    offsets, at = [], 0
    for word in words:
        if not text.startswith(word, at):
            at += 1 if text.startswith(f" {word}", at) else _gap(text, at, word)
            if not text.startswith(word, at):
                return None
        offsets.append((at, at + len(word)))
        at += len(word)
    return offsets if _GAP.fullmatch(text, at) else None


def _gap(text: str, at: int, word: str) -> int:
    """The white space before `word`, which may itself be white space."""
    space = _GAP.match(text, at)
    end = space.end() if space else at
    found = text.find(word, at, end + len(word))
    return (end if found < 0 else found) - at


def _as_words(sentences: Sentences) -> tuple[str, TokenOffsets]:
    """A sentence a line, and a space between tokens."""
    offsets, at = [], 0
    for words in sentences:
        for word in words:
            end = at + len(word)
            offsets.append((at, end))
            if word:
                at = end + 1
    lines = (" ".join(filter(None, words)) for words in sentences)
    return "\n".join(filter(None, lines)), offsets


def _unspaced(sentences: Sentences, spells_spaces: bool = False) -> tuple[str, TokenOffsets]:
    """A blank token is a space. Whole words of a script with spaces get one between them."""
    text, offsets = "", []
    for words in filter(None, sentences):
        before = ""
        if text:
            text += "\n"
        for word in words:
            word = word or " "
            edge = before[-1:] + word[0]
            is_word_edge = before and len(before + word) > 2 and edge.isalnum()
            if is_word_edge and not spells_spaces and not _BY_CHARACTER.search(edge):
                text += " "
            offsets.append((len(text), len(text) + len(word)))
            text += word
            before = word
    return text, offsets


def covered(span: Span, offsets: Sequence[tuple[int, int]]) -> Span | None:
    """A span of tokens as a span of characters. None if all its tokens are empty."""
    (start, first_end), (last_start, end) = offsets[span.start], offsets[span.end - 1]
    if start < first_end and last_start < end:
        return Span(start, end, span.label)
    filled = [(start, end) for start, end in offsets[span.start : span.end] if start < end]
    return Span(filled[0][0], filled[-1][1], span.label) if filled else None


def move_to_texts(source: Source, texts: Mapping[str, str]) -> None:
    """Puts spans of tokens on the corpus's text, where that only spaces the tokens otherwise."""
    moves: dict[str, tuple[dict[int, int], dict[int, int]]] = {}
    for name, tokens in source.tokens.items():
        text = source.texts[name]
        if text is None or texts.get(name, text) == text:
            continue
        visible = [(start, end) for start, end in tokens if text[start:end].strip()]
        found = located((text[start:end] for start, end in visible), texts[name])
        if found is not None and located((text[start:end] for start, end in visible), text):
            pairs = [*zip(visible, found, strict=True)]
            moves[name] = {old[0]: new[0] for old, new in pairs}, {o[1]: n[1] for o, n in pairs}
    for _, name, span, *_ in source.annotations:
        if name in moves and not (span.start in moves[name][0] and span.end in moves[name][1]):
            del moves[name]
    for number, item in enumerate(source.annotations):
        if item.document_id in moves:
            (starts, ends), span = moves[item.document_id], item.span
            moved = Span(starts[span.start], ends[span.end], span.label)
            source.annotations[number] = item._replace(span=moved, mention=None)
    source.texts |= {name: texts[name] for name in moves}
