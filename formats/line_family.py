"""What the formats with one line a mention share."""

import re
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

from ..corpora import Query, Span
from ..grounders import Candidate
from .base import Format, Parsed
from .grammar import any_of, lark, separated, substring

_ESCAPES = {"\t": r"\t", "\n": r"\n", "\r": r"\r", "\\": r"\\"}
_ESCAPE = str.maketrans(_ESCAPES)
_UNESCAPE = {escaped: plain for plain, escaped in _ESCAPES.items()}
_BULLET = re.compile(r"^(?:[-*•]|[0-9]+[.)])\s+")


class LineFormat(Format):
    grounder = "count-matched"
    bad_line: ClassVar[str]

    @abstractmethod
    def ending(self, label: str) -> str:
        """What follows the mention on its line."""

    @abstractmethod
    def split(self, line: str, labels: Sequence[str]) -> tuple[str, str] | None:
        """The mention, still escaped, and the label."""

    def serialise(self, query: Query, spans: Sequence[Span]) -> str:
        return "\n".join(
            _escape(query.text[start:end]) + self.ending(label) for start, end, label in spans
        )

    def parse(self, query: Query, output: str) -> Parsed:
        lines = [line.removesuffix("\r") for line in output.split("\n") if line.strip()]
        items = [self._item(line, query) for line in lines]
        return Parsed.from_items(query, items, syntax_valid=self.bad_line not in items)

    def salvage(self, query: Query, answer: str) -> Parsed:
        """A line of another shape is prose, or was cut off."""
        items = [self._item(line.strip(), query) for line in answer.split("\n")]
        return Parsed.from_items(
            query, [_without_bullet(item, query) for item in items if isinstance(item, Candidate)]
        )

    def grammar(self, query: Query, constraint: str) -> str:
        mention = r"MENTION: /([^\t\n\r\\]|\\[tnr\\])+/"
        if constraint == "source":
            mention = f"MENTION: {substring(query.text, _escape)}"
        endings = [*map(self.ending, query.labels)]
        # No mention holds a tab, so the lexer can tell where one ends before it.
        line = "line" if endings[0].startswith("\t") else "LINE"
        return lark(separated(line, "\n"), f"{line}: MENTION {any_of(endings)}", mention)

    def _item(self, line: str, query: Query) -> Candidate | str:
        if (cells := self.split(line, query.labels)) is None:
            return self.bad_line
        return Candidate(cells[1], re.sub(r"\\[tnr\\]", lambda m: _UNESCAPE[m[0]], cells[0]))


def _escape(text: str) -> str:
    return text.translate(_ESCAPE)


def _without_bullet(item: Candidate, query: Query) -> Candidate:
    mention = (item.mention or "").strip()
    mention = mention if mention in query.text else _BULLET.sub("", mention)
    return replace(item, label=item.label.strip(), mention=mention)
