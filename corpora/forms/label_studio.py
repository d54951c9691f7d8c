"""Label Studio's tasks, in its JSON and JSON-MIN exports."""

import json
import re
from collections.abc import Sequence
from typing import Any

from ..errors import SpanrefError
from ..files import Record
from ..model import Document
from ..parsing.annotations import Source
from ..parsing.form import Form, register_form
from ..parsing.input_file import InputFile
from ..parsing.record_shapes import has_words
from ..parsing.records import RecordReader

_LAYERS = ("annotations", "completions", "predictions")
_ABOUT_A_SPAN = ("textarea", "choices", "rating", "number", "datetime")
_UNLABELLED = "tasks that nobody has labelled"
_STORED_FILE = re.compile(
    r"(/?data/(upload|local-files)/|upload/\d+/|/tasks/\d+/|/storage-data/"
    r"|(s3|gs|azure-blob|file)://).*"
)
_ADDRESS = re.compile(r"https?://\S+|(/|[A-Za-z]:\\)\S+\.\w{2,5}")


@register_form
class LabelStudio(Form):
    name = "label-studio"

    def recognises(self, file: InputFile) -> bool:
        return _is_full(file) or _is_minimal(file)

    def read(self, file: InputFile) -> Source:
        source = _read_full(file) if _is_full(file) else _read_minimal(file)
        _refuse_addresses(source, file)
        return source


def _is_full(file: InputFile) -> bool:
    return "data" in file.keys and any(
        isinstance(task.get("data"), dict) and task.keys() & _LAYERS for _, task in file.records
    )


def _is_minimal(file: InputFile) -> bool:
    if "annotation_id" not in file.keys or file.once(has_words):
        return False
    return "annotator" in file.keys or all("annotation_id" in task for _, task in file.records)


def _read_minimal(file: InputFile) -> Source:
    """JSON-MIN leaves the field out where an annotator marked nothing."""
    tasks = file.required_records()
    empty = {key: [] for _, task in tasks for key in task if isinstance(task[key], list)}
    labelled = [(place, empty | task) for place, task in tasks if "annotation_id" in task]
    reader = RecordReader(file, labelled)
    for place, task in tasks:
        if "annotation_id" not in task:
            reader.source.leave_out(_UNLABELLED, place)
    return reader.read_spans()


def _layer_to_read(file: InputFile) -> str:
    if (named := file.layout.fields.get("spans")) in _LAYERS:
        return named
    order = _LAYERS[::-1] if file.predicted else _LAYERS
    layer = next((key for key in order if any(t.get(key) for _, t in file.records)), order[0])
    if layer == "predictions" and not file.predicted:
        raise SpanrefError(
            f"{file.path}: it has predictions and no annotations, so it has no gold. To take "
            f"its predictions as gold, give {file.flag('field')} spans=predictions."
        )
    return layer


def _read_full(file: InputFile) -> Source:
    layer = _layer_to_read(file)
    records: list[Record] = []
    unlabelled = []
    for place, task in file.records:
        try:
            versions = [item for item in task.get(layer) or () if not item.get("was_cancelled")]
            versions = [item for item in versions if item.get("ground_truth")] or versions
            spans = [_spans(version["result"]) for version in versions]
            differ = len({frozenset(map(_identity, version)) for version in spans}) > 1
            record = {"id": task.get("id"), **task["data"], layer: next(iter(spans), [])}
        except (AttributeError, KeyError, TypeError):
            raise SpanrefError(f"{place}: its {layer} are not in Label Studio's form") from None
        if differ:
            raise SpanrefError(
                f"{place}: its {len(spans)} {layer} disagree. Mark one as the ground truth."
            )
        if spans or file.predicted:
            records.append((place, record))
        else:
            unlabelled.append(place)
    reader = RecordReader(file, records, {"spans": (layer,)})
    for place in unlabelled:
        reader.source.leave_out(_UNLABELLED, place)
    return reader.read_spans()


def _refuse_addresses(source: Source, file: InputFile) -> None:
    """A task made from an uploaded file holds its address, and offsets into the file itself."""
    texts = {name: text for name, text in source.texts.items() if text}
    stored = {name for name, text in texts.items() if _STORED_FILE.fullmatch(text)}
    addresses = stored | {name for name, text in texts.items() if _ADDRESS.fullmatch(text)}
    # A short message may be nothing but a link, and its mentions then show that.
    suspects = addresses if len(addresses) == len(texts) else stored
    for _, name, span, mention, *_ in source.annotations:
        if name in addresses and mention == span.mention(texts[name]):
            suspects = suspects - {name}
        elif name in addresses:
            suspects = suspects | {name}
    if suspects:
        raise SpanrefError(
            f"{file.path}: the text of task {min(suspects)!r} is a path or URL, not the document "
            "itself. Put each file's text in its task's data."
        )


def _spans(results: list[Any]) -> list[dict[str, Any]]:
    """Relations and choices have no offsets, and a note on a span only repeats them."""
    regions = [item for item in results if item.get("type") not in _ABOUT_A_SPAN]
    values = [{"score": item.get("score")} | item.get("value", {}) for item in regions]
    return [value for value in values if "start" in value]


def _identity(span: dict[str, Any]) -> object:
    return span["start"], span["end"], frozenset(span.get("labels", ()))


def as_label_studio(corpus: Sequence[Document], *, predicted: bool) -> str:
    """For its named entity template, whose controls are called `label` and `text`."""

    def task(document: Document) -> dict[str, Any]:
        results = [
            {
                "id": f"s{number}",
                "from_name": "label",
                "to_name": "text",
                "type": "labels",
                **({} if span.confidence is None else {"score": span.confidence}),
                "value": {
                    "start": span.start,
                    "end": span.end,
                    "text": span.mention(document.text),
                    "labels": [span.label],
                },
            }
            for number, span in enumerate(document.spans)
        ]
        data = {"id": document.id, "text": document.text}
        return {"data": data, "predictions" if predicted else "annotations": [{"result": results}]}

    return json.dumps([*map(task, corpus)], ensure_ascii=False, indent=1)
