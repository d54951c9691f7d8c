"""Prodigy's tasks. Only those that the annotator accepted are documents."""

from typing import Any

from ..errors import SpanrefError, log
from ..parsing.annotations import Source
from ..parsing.form import Form, register_form
from ..parsing.input_file import InputFile
from ..parsing.record_shapes import has_words
from ..parsing.records import RecordReader

_MARKS = {"_input_hash", "_task_hash", "_view_id"}
_ANSWERS = ("accept", "reject", "ignore")


@register_form
class Prodigy(Form):
    name = "prodigy"

    def recognises(self, file: InputFile) -> bool:
        if file.keys & _MARKS and "answer" not in file.keys:
            return not file.once(has_words)
        return "answer" in file.keys and any(_answer(task) in _ANSWERS for _, task in file.records)

    def read(self, file: InputFile) -> Source:
        tasks = file.required_records()
        for place, task in tasks:
            if _answer(task) not in (None, *_ANSWERS):
                raise SpanrefError(f"{place}: 'answer' must be accept, reject or ignore")
        accepted = [(place, task) for place, task in tasks if _is_accepted(task)]
        reader = RecordReader(file, accepted)
        for place, task in tasks:
            if not _is_accepted(task):
                reader.source.leave_out("rows answered reject or ignore", place)
        # A task with nothing marked has no list of spans, but a file of another recipe has none.
        has_spans = any(reader.fields.find(task, "spans") is not None for _, task in tasks)
        optional = has_spans or any(task.get("_view_id") == "ner_manual" for _, task in tasks)
        for entry in reader.entries():
            for item in reader.span_items(entry, optional=optional):
                if isinstance(item, dict) and not _is_accepted(item):
                    reader.source.leave_out("spans answered reject or ignore", entry.place)
                else:
                    reader.source.annotations += reader.annotations(entry, [item])
        _warn_of_partial_gold(file, [task for _, task in accepted])
        return reader.finished("text", "spans")


def _answer(task: dict[str, Any]) -> Any:
    answer = task.get("answer")
    return answer.strip().lower() if isinstance(answer, str) else answer


def _is_accepted(task: dict[str, Any]) -> bool:
    return _answer(task) not in ("reject", "ignore")


def _warn_of_partial_gold(file: InputFile, tasks: list[dict[str, Any]]) -> None:
    if binary := sum(task.get("_view_id") == "ner" for task in tasks):
        log.warning(
            f"{file.path}: {binary} rows are yes-or-no answers about suggested spans, so their "
            "texts may have other entities"
        )
    annotators: dict[str, set[str]] = {}
    for task in tasks:
        annotator = task.get("_annotator_id") or task.get("_session_id")
        if annotator and "_input_hash" in task:
            annotators.setdefault(str(task["_input_hash"]), set()).add(str(annotator))
    if repeated := sum(len(names) > 1 for names in annotators.values()):
        log.warning(
            f"{file.path}: {repeated} texts have several annotators, and each one's row is read "
            "as a document"
        )
