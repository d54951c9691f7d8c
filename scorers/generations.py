"""Raw generations, and their pairing with the queries that they answer."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..corpora import Query
from ..corpora.errors import QuotingError, listing, log
from ..corpora.files import Record, read_records
from ..corpora.parsing.fields import Fields
from ..corpora.parsing.limits import MOST_OUTPUT
from ..corpora.parsing.names import restored
from ..corpora.parsing.sheets import open_sheet, whole_number
from ..formats import Format
from ..formats.labels import asks_each_label
from .endings import ending, is_error, is_failure


@dataclass(frozen=True)
class Generation:
    """A model's output for query number `query` of document `id`.

    `start` and `end`, if given, say which stretch of the document the model was shown, and
    `label` which one it was asked for by a format that asks for each apart.
    """

    id: str
    output: str
    finish_reason: str | None = None
    query: int = 0
    start: int | None = None
    end: int | None = None
    label: str | None = None

    @property
    def failed(self) -> bool:
        """Whether an error, a filter or a refusal stands in the place of the model's answer."""
        return is_failure(self.finish_reason)


_REQUIRED = {"id": ("id", "doc_id", "document_id", "filename"), "output": ("output",)}
_NUMBERS = ("query", "start", "end")
_OPTIONAL = {
    "finish_reason": ("finish_reason", "stop_reason", "done_reason", "finishreason"),
    "label": ("label", "entity_type"),
    "error": ("error",),
    **{key: (key,) for key in _NUMBERS},
}


def read_generations(path: str | Path, names: Mapping[str, str] | None = None) -> list[Generation]:
    """From JSON, CSV or TSV. `names` has the file's own name for a field, where it differs."""
    path, declared = Path(path), {key: name for key, name in (names or {}).items() if key != name}
    if path.suffix.lower() in (".csv", ".tsv"):
        records, declared = _rows(path, declared), {}
    else:
        records = read_records(path)
    fields = Fields(_REQUIRED | _OPTIONAL, declared)
    return [_generation(record, fields, place) for place, record in records]


def _generation(record: dict[str, Any], fields: Fields, place: str) -> Generation:
    name = fields.required(record, "id", str, place)
    output = fields.optional(record, "output", str, place)
    if is_error(fields.find(record, "error")):  # Such a line often lacks the other fields.
        reason = "error"
    elif absent := [key for key in fields.declared if not fields.has(record, key)]:
        raise fields.missing(record, absent[0], place)
    elif output is None and "output" not in (*record, *fields.declared):
        raise fields.missing(record, "output", place)
    else:
        reason = ending(_finish_reason(record, fields, place), has_content=output is not None)
    query, start, end = (fields.optional(record, key, int, place) for key in _NUMBERS)
    label = label if isinstance(label := fields.find(record, "label"), str) else None
    return Generation(name, output or "", reason, query or 0, start, end, label)


def _finish_reason(record: dict[str, Any], fields: Fields, place: str) -> str | None:
    """Unless it is declared, it is looked for in each object that holds the output."""
    reason = fields.optional(record, "finish_reason", str, place)
    holder = "" if "finish_reason" in fields.declared else fields.declared.get("output", "")
    while reason is None and (holder := holder.rpartition(".")[0]):
        inner = Fields({}, {"holder": holder}).find(record, "holder")
        if isinstance(inner, dict):
            reason = fields.optional(inner, "finish_reason", str, place)
    return reason


def _rows(path: Path, declared: Mapping[str, str]) -> Iterator[Record]:
    required = _REQUIRED | {key: (name,) for key, name in declared.items()}
    optional = {key: names for key, names in _OPTIONAL.items() if key not in declared}
    for place, cells in open_sheet(path, required, optional).rows():
        record: dict[str, Any] = {"id": cells["id"].strip(), "output": cells["output"]}
        for key in _OPTIONAL:
            if cell := cells.get(key, "").strip():
                record[key] = whole_number(cell, key, place) if key in _NUMBERS else cell
        yield place, record


def warn_if_labels_are_unnamed(
    path: str | Path, generations: Sequence[Generation], fmt: Format, labels: Sequence[str]
) -> None:
    if len(labels) > 1 and asks_each_label(fmt) and not all(item.label for item in generations):
        log.warning(
            f"{path}: its answers name no `label`, so the queries of a text are taken to ask for "
            f"{listing(labels)}, in that order."
        )


def with_known_ids(
    generations: Sequence[Generation], known: Collection[str]
) -> Sequence[Generation]:
    if not (names := restored((item.id for item in generations), known)):
        return generations
    return [replace(item, id=names.get(item.id, item.id)) for item in generations]


def pair_with_queries(
    queries: Mapping[str, Sequence[Query]], generations: Sequence[Generation], fmt: Format
) -> dict[str, list[tuple[Query, Generation]]]:
    """Exactly one generation for every query, or an error that names the ids."""
    generations = with_known_ids(generations, queries)
    if asks_each_label(fmt):
        generations = _numbered_by_label(generations, queries)
    wanted = {(name, n): query for name, asked in queries.items() for n, query in enumerate(asked)}
    given = {(generation.id, generation.query): generation for generation in generations}
    times = Counter((generation.id, generation.query) for generation in generations)
    faults = {
        "no generation for": [key for key in wanted if key not in given],
        "more than one generation for": [key for key in given if times[key] > 1],
        "generations for unknown documents or queries:": [k for k in given if k not in wanted],
        f"outputs over the limit of {MOST_OUTPUT:,} characters:": [
            key for key in given if len(given[key].output) > MOST_OUTPUT
        ],
        "generations made with another window size:": [
            key
            for key, query in wanted.items()
            if key in given
            and not (
                given[key].start in (None, query.start) and given[key].end in (None, query.end)
            )
        ],
    }
    if found := [
        f"{fault} {listing(f'{name} (query {n})' if n else name for name, n in keys)}"
        for fault, keys in faults.items()
        if keys
    ]:
        # An unknown id may be text from a column that was taken for the ids.
        counts = [
            f"{fault.rstrip(':')} {len(keys)} of them" for fault, keys in faults.items() if keys
        ]
        quotes = any(name not in queries for name, _ in given)
        raise QuotingError("; ".join(found), "; ".join(counts if quotes else found))
    return {
        name: [(query, given[name, n]) for n, query in enumerate(asked)]
        for name, asked in queries.items()
    }


def _numbered_by_label(
    generations: Sequence[Generation], queries: Mapping[str, Sequence[Query]]
) -> list[Generation]:
    """A document's answers for one label go, in their own order, to the queries for that label."""
    numbers: dict[tuple[str, str], list[int]] = defaultdict(list)
    for name, asked in queries.items():
        for number, query in enumerate(asked):
            numbers[name, query.labels[0]].append(number)
    labels, others = {label for _, label in numbers}, Counter[str]()
    numbered = []
    for generation in sorted(generations, key=lambda item: (item.start or 0, item.query)):
        if generation.label is None:
            numbered.append(generation)
        elif generation.label not in labels:
            others[generation.label] += 1
        else:
            # A surplus answer takes the last number again, and is refused as a repeat.
            free = numbers[generation.id, generation.label] or [generation.query]
            numbered.append(replace(generation, query=free.pop(0) if len(free) > 1 else free[0]))
    if others:
        log.warning(f"{others.total()} answers ask for a label outside the task, and are left out.")
    return numbered
