"""A format with a parameter and a field of its own, and a grounder that reads that field."""

import json
from collections.abc import Sequence

from spanref.corpora import Query, Span
from spanref.formats import Format, Parsed, register_format
from spanref.grounders import Candidate, register_grounder

Places = list[tuple[int, int]]


@register_format
class Cued(Format):
    """One line a span: a JSON list of the text before it, the mention and the label."""

    name, grounder = "cued", "after-cue"
    supplies = frozenset({"mention", "cue"})

    def __init__(self, width: int = 20) -> None:
        self.width = width

    def instruction(self, query: Query) -> str:
        return f'One line for each mention: ["{self.width} characters before","mention","LABEL"].'

    def serialise(self, query: Query, spans: Sequence[Span]) -> str:
        text = query.text
        items = ([text[max(s - self.width, 0) : s], text[s:e], label] for s, e, label in spans)
        return "\n".join(json.dumps(item, ensure_ascii=False) for item in items)

    def parse(self, query: Query, output: str) -> Parsed:
        return Parsed.from_items(query, [read_line(line) for line in output.split("\n") if line])


def read_line(line: str) -> Candidate | str:
    try:
        cue, mention, label = map(str, json.loads(line))
    except (ValueError, TypeError, RecursionError):
        return "bad line"
    return Candidate(label, mention, fields={"cue": cue})


@register_grounder("after-cue", "mention", fields=["cue"])
def after_cue(query: Query, candidates: Sequence[Candidate], copy: str | None) -> list[Places]:
    """The first place where the mention follows its cue."""

    def locate(cue: str, mention: str) -> Places:
        start = query.text.find(cue + mention) + len(cue)
        return [(start, start + len(mention))] if start >= len(cue) else []

    return [locate(item.fields["cue"], item.mention) for item in candidates]
