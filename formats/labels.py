"""What a format can do with a task's labels."""

from collections.abc import Sequence

from ..corpora import Query, Span, SpanrefError
from ..corpora.errors import listing
from .base import Format

_TEXT = "one two three"


def check_labels(fmt: Format, labels: Sequence[str]) -> None:
    """Refuses a label that the format cannot write and read back: it could never be scored."""
    if not _comes_back(fmt, "A", ("A",)):
        return  # The fault is then not the label's, and `formats check` names it.
    if lost := [label for label in labels if not _comes_back(fmt, label, tuple(labels))]:
        raise SpanrefError(
            f"the format {fmt.name!r} cannot write and read back the label "
            f"{listing(map(repr, lost))}. Rename the label, or use another format."
        )


def asks_each_label(fmt: Format) -> bool:
    """Whether it has a query of its own for each label."""
    return [query.labels for query in fmt.queries(Query("", 0, _TEXT, ("A", "B")))] == [
        ("A",),
        ("B",),
    ]


def _comes_back(fmt: Format, label: str, labels: tuple[str, ...]) -> bool:
    for query in fmt.queries(Query("", 0, _TEXT, labels)):
        if label in query.labels and (start := query.text.find("two")) >= 0:
            parsed = fmt.parse(query, fmt.serialise(query, [Span(start, start + 3, label)]))
            found = [(item.label, item.mention or "two") for item in parsed.candidates]
            return parsed.fully_parsed and found == [(label, "two")]
    return False
