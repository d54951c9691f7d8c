"""What the formats with one line a mention share."""

import re
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import ClassVar

from ..corpora import Query, Span
from ..corpora.text.text_index import occurs
from ..grounders import Candidate
from .base import Format, Item, Parsed, quoting, written_at
from .excerpts import lines_of
from .forward import ForwardList, Part
from .grammar import any_of, lark, separated, substring
from .markdown_tables import lines_and_rows, without_row_number

_ESCAPES = {"\t": r"\t", "\n": r"\n", "\r": r"\r", "\\": r"\\"}
_ESCAPE = str.maketrans(_ESCAPES)
_UNESCAPE = {escaped: plain for plain, escaped in _ESCAPES.items()}
_BULLET = re.compile(r"^(?:[-*•]|[0-9]+[.)])\s+")


class LineFormat(Format):
    grounder = "count-matched"
    reference_grammar: ClassVar[str] = ""

    @abstractmethod
    def ending(self, label: str) -> str:
        """What follows the mention on its line."""

    @abstractmethod
    def split(self, line: str, labels: Sequence[str]) -> tuple[str, str] | str:
        """The mention, still escaped, and the label; or why the line does not have them."""

    def reference(self, query: Query, span: Span) -> str:
        """What follows the label, to say which occurrence is meant."""
        return ""

    def serialise(self, query: Query, spans: Sequence[Span]) -> str:
        return "\n".join(
            escape(span.mention(query.text)) + self.ending(span.label) + self.reference(query, span)
            for span in spans
        )

    def parse(self, query: Query, output: str) -> Parsed:
        lines = [line.removesuffix("\r") for line in output.split("\n") if line.strip()]
        items = [quoting(self.item(line, query), line) for line in lines]
        if query.positions:
            starts = (own.start for own in lines_of(output) if own.text.strip())
            placed = zip(items, starts, lines, strict=True)
            items = [written_at(item, start, start + len(line)) for item, start, line in placed]
        return Parsed.from_items(
            query, items, syntax_valid=all(isinstance(i, Candidate) for i in items)
        )

    def salvage(self, query: Query, answer: str) -> Parsed:
        """A line of another shape is prose, or was cut off. A table's row is always an item."""
        items: list[Item] = []
        for (line, start, _), cells in lines_and_rows(answer):
            if cells is not None:
                item = quoting(self._row([*cells], query), " | ".join(cells))
            elif isinstance(item := self.item(line, query), Candidate):
                item = _without_bullet(item, query)
            else:
                continue
            items.append(written_at(item, start, start + len(line)))
        return Parsed.from_items(query, items)

    def grammar(self, query: Query, constraint: str) -> str:
        mention = r"MENTION: /([^\t\n\r\\]|\\[tnr\\])+/"
        if constraint == "source":
            mention = f"MENTION: {substring(query.text, escape)}"
        endings = [*map(self.ending, query.labels)]
        # No mention holds a tab, so the lexer can tell where one ends before it.
        line = "line" if endings[0].startswith("\t") else "LINE"
        item = f"{line}: MENTION {any_of(endings)} {self.reference_grammar}".rstrip()
        return lark(separated(line, "\n"), item, mention)

    def forward_grammar(self, query: Query) -> ForwardList:
        reference = partial(self.reference, query)
        return ForwardList(query, [Part("", query.labels)], "\n", escape, self.ending, reference)

    def item(self, line: str, query: Query) -> Candidate | str:
        if isinstance(cells := self.split(line, query.labels), str):
            return cells
        return Candidate(cells[1], unescape(cells[0]))

    def _row(self, cells: list[str], query: Query) -> Candidate | str:
        """From a cell with the label and one with the mention, or from a cell with both."""
        if labels := [cell for cell in cells if cell in query.labels]:
            cells.remove(labels[-1])
            others = without_row_number(cells)
            mention = next((cell for cell in others if occurs(query.text, cell)), None)
            return Candidate(labels[-1], mention or next(iter(others), ""))
        items = (self.item(cell, query) for cell in cells)
        found = next((item for item in items if isinstance(item, Candidate)), None)
        return found or "a table's row has no mention with a label of the task"


def escape(text: str) -> str:
    return text.translate(_ESCAPE)


def unescape(text: str) -> str:
    return re.sub(r"\\[tnr\\]", lambda match: _UNESCAPE[match[0]], text) if "\\" in text else text


def _without_bullet(item: Candidate, query: Query) -> Candidate:
    mention = (item.mention or "").strip()
    if (bullet := _BULLET.match(mention)) and not occurs(query.text, mention):
        mention = mention[bullet.end() :]
    return replace(item, label=item.label.strip(), mention=mention)
