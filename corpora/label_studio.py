"""Label Studio's tasks, in its JSON and JSON-MIN exports."""

import json
import logging
from collections.abc import Iterator, Sequence
from typing import Any

from .errors import SpanrefError, listing
from .files import Record
from .model import Document

log = logging.getLogger("spanref")

_LAYERS = ("annotations", "completions", "predictions")
_ABOUT_A_SPAN = ("textarea", "choices", "rating", "number", "datetime")


def without_label_studio(records: list[Record], path: object, *, predicted: bool) -> list[Record]:
    """Its tasks as plain records. Any other file's records come back as they are."""
    tasks = [task for _, task in records]
    if tasks and all(isinstance(t.get("data"), dict) and t.keys() & _LAYERS for t in tasks):
        return [*_full(records, path, predicted)]
    # JSON-MIN leaves the field out where an annotator marked nothing.
    if tasks and all("annotation_id" in task for task in tasks):
        empty = {key: [] for task in tasks for key in task if isinstance(task[key], list)}
        return [(place, empty | task) for place, task in records]
    return records


def _full(records: list[Record], path: object, predicted: bool) -> Iterator[Record]:
    order = _LAYERS[::-1] if predicted else _LAYERS
    layer = next((key for key in order if any(task.get(key) for _, task in records)), order[0])
    if layer == "predictions" and not predicted:
        log.warning(f"{path}: it has no annotations, so its predictions were read as gold")
    unlabelled = []
    for place, task in records:
        try:
            versions = [own for own in task.get(layer) or () if not own.get("was_cancelled")]
            versions = [own for own in versions if own.get("ground_truth")] or versions
            spans = [_spans(own["result"]) for own in versions]
            differ = len({frozenset(map(_identity, own)) for own in spans}) > 1
        except (AttributeError, KeyError, TypeError):
            raise SpanrefError(f"{place}: its {layer} are not in Label Studio's form") from None
        if differ:
            raise SpanrefError(
                f"{place}: its {len(spans)} {layer} disagree. Mark one as the ground truth."
            )
        if spans or predicted:
            yield place, {"id": task.get("id"), **task["data"], "spans": next(iter(spans), [])}
        else:
            unlabelled.append(place.removeprefix(f"{path}, "))
    if unlabelled:
        log.warning(f"{path}: left out tasks that nobody has labelled: {listing(unlabelled)}")


def _spans(results: list[Any]) -> list[dict[str, Any]]:
    """Relations and choices have no offsets, and a note on a span only repeats them."""
    values = [own.get("value", {}) for own in results if own.get("type") not in _ABOUT_A_SPAN]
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
                "value": {
                    "start": start,
                    "end": end,
                    "text": document.text[start:end],
                    "labels": [label],
                },
            }
            for number, (start, end, label) in enumerate(document.spans)
        ]
        data = {"id": document.id, "text": document.text}
        return {"data": data, "predictions" if predicted else "annotations": [{"result": results}]}

    return json.dumps([*map(task, corpus)], ensure_ascii=False, indent=1)
