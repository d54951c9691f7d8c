"""MRC-NER: a record for each text and label, with the first and last word of each answer."""

import re
from collections.abc import Iterable
from typing import Any

from ..errors import SpanrefError
from ..files import Record
from ..parsing.annotations import Source
from ..parsing.form import Form, register_form
from ..parsing.input_file import InputFile
from ..parsing.records import RecordReader
from ..parsing.token_offsets import TokenSpans

_PAIR = re.compile(r"([0-9]{1,12})[;:]([0-9]{1,12})")


@register_form
class Mrc(Form):
    name = "mrc"

    def recognises(self, file: InputFile) -> bool:
        has_answers = bool(file.keys & {"span_position", "start_position"})
        return has_answers and {"context", "entity_label"} <= file.keys

    def read(self, file: InputFile) -> Source:
        documents: list[Record] = []
        for (_, context), questions in _by_text(file.required_records()):
            spans = [span for place, record in questions for span in _answers(place, record)]
            documents.append((questions[0][0], {"tokens": context.split(), "spans": spans}))
        spans = TokenSpans(RecordReader(file, documents))
        spans.add_all()
        source = spans.finished("tokens-inclusive")
        source.options, source.columns = set(), {}
        return source


def _by_text(questions: list[Record]) -> Iterable[tuple[tuple[str, str], list[Record]]]:
    """An id such as 7.2 names the text and the question. Two texts may be the same."""
    groups: dict[tuple[str, str], list[Record]] = {}
    for place, record in questions:
        if not isinstance(context := record.get("context"), str):
            raise SpanrefError(f"{place}: expected its text under 'context'")
        name = str(record.get("qas_id")).rpartition(".")[0]
        groups.setdefault((name, " ".join(context.split())), []).append((place, record))
    return groups.items()


def _answers(place: str, record: dict[str, Any]) -> list[list[Any]]:
    label, pairs = record.get("entity_label"), record.get("span_position")
    starts, ends = record.get("start_position"), record.get("end_position")
    if isinstance(pairs, list):
        found = [_PAIR.fullmatch(str(pair)) for pair in pairs]
        if None not in found:
            return [[int(pair[1]), int(pair[2]), label] for pair in found if pair]
    elif isinstance(starts, list) and isinstance(ends, list) and len(starts) == len(ends):
        return [[start, end, label] for start, end in zip(starts, ends, strict=True)]
    raise SpanrefError(f"{place}: expected 'span_position', with pairs such as \"0;1\"")
