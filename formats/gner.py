import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from ..corpora import Query, Span
from ..corpora.text.tags import OUTSIDE, decode_tags
from .base import Format, Item, Parsed, Rejection
from .inline_family import marked
from .registry import register_format

_TAG = re.compile(r"\((O|[BI]-[^()\n]{1,100})\)")
_SPACE = re.compile(r"\s*")
# After a miscopied word, the next is looked for within so many characters.
_REACH = 80


@register_format
class TaggedWords(Format):
    """Every word of the text, each followed by its BIO tag, as in GNER (Ding et al. 2024)."""

    name = "gner"
    grounder = "aligned"
    supplies = frozenset({"mention", "copy"})

    def instruction(self, query: Query) -> str:
        return (
            "Responde solo con cada palabra del texto, en orden y seguida de su marca: "
            "palabra(B-ETIQUETA) si abre una mención, palabra(I-ETIQUETA) si la continúa y "
            "palabra(O) si no."
        )

    def english_instruction(self, query: Query) -> str:
        return (
            "Answer only with each word of the text, in order and followed by its tag: "
            "word(B-LABEL) if it opens a mention, word(I-LABEL) if it continues one, and word(O) "
            "otherwise."
        )

    def serialise(self, query: Query, spans: Sequence[Span]) -> str:
        """A word is what stands between spaces, unless a span starts or ends within it."""
        flat: list[Span] = []
        for span in spans:
            mention = span.mention(query.text)
            if mention == mention.strip() and (not flat or flat[-1].end <= span.start):
                flat.append(span)
        edges = [0, *(edge for span in flat for edge in (span.start, span.end)), len(query.text)]
        words = []
        for number, (start, end) in enumerate(pairwise(edges)):
            for n, word in enumerate(query.text[start:end].split()):
                tag = f"{'I' if n else 'B'}-{flat[number // 2].label}" if number % 2 else OUTSIDE
                words.append(f"{word}({tag})")
        return " ".join(words)

    def parse(self, query: Query, output: str) -> Parsed:
        """The copy gets the source's white space wherever its words are the source's."""
        pieces, places, tags, length, untagged = [], [], [], 0, ""
        for space, word, tag in _words(query.text, output):
            pieces += [space, word]
            length += len(space) + len(word)
            if tag:
                places.append((length - len(word), length))
                tags.append(tag)
            else:
                untagged = word
        copy, items = "".join(pieces), list[Item]()
        for words in decode_tags([tag[1] for tag in tags]):
            position = places[words.start][0], places[words.end - 1][1]
            written = [tag.span() for tag in tags[words.start : words.end]]
            items.append(marked(words.label, copy, *position, written))
        items += [Rejection("words with no tag", untagged)] if untagged else []
        return Parsed.from_items(query, items, syntax_valid=not untagged, copy=copy)


def _words(source: str, output: str) -> Iterator[tuple[str, str, re.Match[str] | None]]:
    """Each word, with the space before it and its tag. The last may have none."""
    at = read = 0
    for found in (*_TAG.finditer(output), None):
        word = output[read : found and found.start()].strip()
        space = _SPACE.match(source, at)
        next_word = space.end() if space else at
        # A word such as C(O)N has a tag's form within it.
        if found and source.startswith(word + found[0], next_word):
            continue
        read = found.end() if found else read
        if not word:
            continue
        if (start := source.find(word, next_word, next_word + len(word) + _REACH)) < 0:
            yield " ", word, found
            continue
        skipped, at = source[at:start], start + len(word)
        yield skipped[len(skipped.rstrip()) :], word, found
