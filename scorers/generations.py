"""Raw generations, and their pairing with the queries that they answer."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..corpora import Query
from ..corpora.errors import SpanrefError, listing
from ..corpora.fields import Fields
from ..corpora.files import Record, read_records
from ..corpora.limits import MOST_OUTPUT
from ..corpora.names import restored
from ..corpora.sheets import open_sheet, whole_number


@dataclass(frozen=True)
class Generation:
    """A model's output for query number `query` of document `id`.

    `start` and `end`, if given, say which stretch of the document the model was shown.
    """

    id: str
    output: str
    finish_reason: str | None = None
    query: int = 0
    start: int | None = None
    end: int | None = None


_REQUIRED = {"id": ("id", "doc_id", "document_id", "filename"), "output": ("output",)}
_OPTIONAL = {"finish_reason": str, "query": int, "start": int, "end": int}
_AT_LIMIT = ("length", "max_tokens", "max_output_tokens")


def read_generations(path: str | Path, names: Mapping[str, str] | None = None) -> list[Generation]:
    """From JSON, CSV or TSV. `names` has the file's own name for a field, where it differs."""
    path, declared = Path(path), {key: own for key, own in (names or {}).items() if key != own}
    usual = _REQUIRED | {key: (key,) for key in _OPTIONAL}
    in_sheet = path.suffix.lower() in (".csv", ".tsv")
    fields, generations = Fields(usual, {} if in_sheet else declared), []
    for place, record in _rows(path, declared) if in_sheet else read_records(path):
        if not in_sheet and (absent := [key for key in declared if not fields.has(record, key)]):
            raise fields.missing(record, absent[0], place)
        optional = {
            key: fields.optional(record, key, kind, place) for key, kind in _OPTIONAL.items()
        }
        if (optional["finish_reason"] or "").lower() in _AT_LIMIT:
            optional["finish_reason"] = "length"
        name, output = (fields.required(record, key, str, place) for key in _REQUIRED)
        optional["query"] = optional["query"] or 0
        generations.append(Generation(name, output, **optional))
    return generations


def _rows(path: Path, declared: Mapping[str, str]) -> Iterator[Record]:
    required = _REQUIRED | {key: (name,) for key, name in declared.items()}
    optional = {key: (key,) for key in _OPTIONAL if key not in declared}
    for place, cells in open_sheet(path, required, optional).rows():
        record: dict[str, Any] = {"id": cells["id"].strip(), "output": cells["output"]}
        for key, kind in _OPTIONAL.items():
            if cell := cells.get(key, "").strip():
                record[key] = whole_number(cell, key, place) if kind is int else cell
        yield place, record


def with_known_ids(
    generations: Sequence[Generation], known: Collection[str]
) -> Sequence[Generation]:
    if not (names := restored((own.id for own in generations), known)):
        return generations
    return [replace(own, id=names.get(own.id, own.id)) for own in generations]


def pair_with_queries(
    queries: Mapping[str, Sequence[Query]], generations: Sequence[Generation]
) -> dict[str, list[tuple[Query, Generation]]]:
    """Exactly one generation for every query, or an error that names the ids."""
    generations = with_known_ids(generations, queries)
    wanted = {(name, n): query for name, own in queries.items() for n, query in enumerate(own)}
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
        raise SpanrefError("; ".join(found))
    return {
        name: [(query, given[name, n]) for n, query in enumerate(own)]
        for name, own in queries.items()
    }
