import re
from bisect import bisect_left
from functools import lru_cache
from itertools import count
from typing import Any, ClassVar

from ..corpora import Query, Span
from ..grounders import Candidate
from .json_family import JsonFormat
from .registry import register_format

# Chinese and Japanese have no spaces, so each of their characters is numbered.
_WORD = re.compile(r"(?:[^\W\u3040-\u30ff\u3400-\u9fff]|[\u0300-\u036f])+|\S")


@register_format
class WordJson(JsonFormat):
    """A JSON list of mentions with word numbers, over an input that shows those numbers."""

    name = "wjson"
    grounder = "offset"
    supplies = frozenset({"mention", "offsets"})
    fields: ClassVar = {"first": int, "last": int, "text": str, "label": str}

    def instruction(self, query: Query) -> str:
        first, last, text = map(self.key, ("first", "last", "text"))
        return (
            f"{self.request()} {first} y {last} son los números de su primera y su última "
            f"palabra. No copies los números en {text}."
        )

    def english_instruction(self, query: Query) -> str:
        first, last, text = map(self.key, ("first", "last", "text"))
        return (
            f"{self.english_request()} {first} and {last} are the numbers of its first and "
            f"last words. Do not copy the numbers into {text}."
        )

    def show(self, query: Query) -> str:
        numbers = count()
        return _WORD.sub(lambda word: f"[{next(numbers)}]{word[0]}", query.text)

    def item(self, query: Query, span: Span) -> dict[str, Any] | None:
        starts, ends = _edges(query.text)
        first, last = bisect_left(starts, span.start), bisect_left(ends, span.end)
        if starts[first : first + 1] + ends[last : last + 1] != [span.start, span.end]:
            return None
        mention = span.mention(query.text)
        return {"first": first, "last": last, "text": mention, "label": span.label}

    def candidate(self, query: Query, item: dict[str, Any]) -> Candidate:
        def offset(edges: list[int], number: int) -> int:
            # A word that the text lacks lies outside it, on that side.
            return -1 if number < 0 else edges[number] if number < len(edges) else outside

        (starts, ends), outside = _edges(query.text), len(query.text) + 1
        offsets = offset(starts, item["first"]), offset(ends, item["last"])
        return Candidate(item["label"], item["text"], offsets=offsets)


@lru_cache(maxsize=1)
def _edges(text: str) -> tuple[list[int], list[int]]:
    words = list(_WORD.finditer(text))
    return [word.start() for word in words], [word.end() for word in words]
