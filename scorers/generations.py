"""Raw generations, and their pairing with the queries that they answer."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..corpora import InputFile, Layout, Query, Reply
from ..corpora.errors import QuotingError, listing, log
from ..corpora.parsing.form import replies_in
from ..corpora.parsing.limits import MOST_OUTPUT
from ..corpora.parsing.logprobs import Logprobs
from ..corpora.parsing.names import restored
from ..corpora.parsing.replies import Usage
from ..formats import Format
from ..formats.labels import asks_each_label
from .endings import ending, is_failure


@dataclass(frozen=True)
class Generation:
    """A model's output for query number `query` of document `id`.

    `start` and `end`, if given, say which stretch of the document the model was shown, and
    `label` which one it was asked for by a format that asks for each apart. `logprobs` has each
    token's start and end in the output, and its log-probability.
    """

    id: str
    output: str
    finish_reason: str | None = None
    query: int = 0
    start: int | None = None
    end: int | None = None
    label: str | None = None
    usage: Usage = field(default=Usage(), compare=False)
    logprobs: Logprobs | None = field(default=None, compare=False, repr=False)

    @property
    def failed(self) -> bool:
        """Whether an error, a filter or a refusal stands in the place of the model's answer."""
        return is_failure(self.finish_reason)


def generation_of(reply: Reply, name: str) -> Generation:
    reason = ending(reply.finish_reason, has_content=reply.output is not None)
    where = reply.query, reply.start, reply.end, reply.label
    return Generation(name, reply.output or "", reason, *where, reply.usage, reply.logprobs)


def stored_generations(path: Path) -> list[Generation]:
    """The form is named, so that no plug-in can claim a stored file."""
    replies = replies_in(InputFile(path, Layout(form="answers"), "answers"))
    return [generation_of(reply, str(reply.id)) for reply in replies]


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
