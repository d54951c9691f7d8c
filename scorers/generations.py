"""Raw generations, and their pairing with the queries that they answer."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..corpora import Query
from ..corpora.errors import SpanrefError, listing
from ..corpora.files import field, read_records, record_id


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


_OPTIONAL = {"finish_reason": str, "query": int, "start": int, "end": int}
_AT_LIMIT = ("length", "max_tokens", "max_output_tokens")


def read_generations(path: str | Path, names: Mapping[str, str] | None = None) -> list[Generation]:
    """`names` has the file's own name for a field, where it differs."""
    renamed = {key: name for key, name in (names or {}).items() if key != name}
    generations = []
    for place, record in read_records(Path(path)):
        record |= {key: _reach(record, name, place) for key, name in renamed.items()}
        optional = {
            key: field(record, key, kind, place)
            for key, kind in _OPTIONAL.items()
            if record.get(key) is not None
        }
        if optional.get("finish_reason", "").lower() in _AT_LIMIT:
            optional["finish_reason"] = "length"
        generations.append(
            Generation(record_id(record, place), field(record, "output", str, place), **optional)
        )
    return generations


def _reach(record: Any, name: str, place: str) -> Any:
    for step in [name] if name in record else name.split("."):
        try:
            record = record[int(step) if isinstance(record, list) else step]
        except (KeyError, IndexError, TypeError, ValueError):
            raise SpanrefError(f"{place}: {name!r} is missing") from None
    return record


def pair_with_queries(
    queries: Mapping[str, Sequence[Query]], generations: Sequence[Generation]
) -> dict[str, list[tuple[Query, Generation]]]:
    """Exactly one generation for every query, or an error that names the ids."""
    wanted = {(name, n): query for name, own in queries.items() for n, query in enumerate(own)}
    given = {(generation.id, generation.query): generation for generation in generations}
    times = Counter((generation.id, generation.query) for generation in generations)
    faults = {
        "no generation for": [key for key in wanted if key not in given],
        "more than one generation for": [key for key in given if times[key] > 1],
        "generations for unknown documents or queries:": [k for k in given if k not in wanted],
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
