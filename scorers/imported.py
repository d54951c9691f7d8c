"""Generations that were made elsewhere, read from a file and fitted to a task's queries."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ..corpora import Document, InputFile, Layout, Query, Reply, SpanrefError
from ..corpora.audit import plain_text
from ..corpora.errors import listing, log
from ..corpora.model import gold_within
from ..corpora.parsing.form import replies_in
from ..corpora.parsing.replies import names_a_reference, which_output
from ..formats import Format
from ..formats.base import queries_for
from ..formats.labels import asks_each_label
from .generations import Generation, generation_of, with_known_ids

# A batch needs an id of its own for each query, and Anthropic's take few characters.
_WITH_QUERY = re.compile(r"(.+)[-_#]q([0-9]{1,6})")
_ENOUGH_TO_COMPARE = 200
_SHARE_OF_A_REFERENCE = 0.95


class Imported(NamedTuple):
    """A file's generations, and the task's name for each label that they call otherwise."""

    generations: Sequence[Generation]
    rename: dict[str, str]


def imported_generations(
    path: Path,
    corpus: Sequence[Document],
    fmt: Format,
    labels: tuple[str, ...],
    window: int | None,
    layout: Layout,
) -> Imported:
    """`corpus` is in the order of its file, since answers with no ids are paired by position."""
    file = InputFile(path, layout, "answers")
    queries = {document.id: queries_for(document, fmt, labels, window) for document in corpus}
    replies = replies_in(file)
    _check_logprobs(replies)
    generations = _named(path, replies, queries)
    # Every name that the file may have for a label.
    every = tuple(dict.fromkeys([*labels, *layout.inherited.names, *layout.rename]))
    if "output" not in layout.fields and any(reply.others for reply in replies):
        _check_no_reference(file, replies, generations, corpus, queries, fmt, every)
    if not asks_each_label(fmt):
        is_renamed = layout.inherited.names or layout.rename
        found = _labels_in(generations, queries, fmt, every) if is_renamed else ()
        return Imported(generations, _rename(file, found))
    rename = _rename(file, {item.label for item in generations if item.label})
    if len(labels) > 1 and not all(item.label for item in generations):
        log.warning(
            f"{path}: its answers name no `label`, so the queries of a text are taken to ask for "
            f"{listing(labels)}, in that order."
        )
    return Imported([replace(g, label=rename.get(g.label or "", g.label)) for g in generations], {})


def _check_logprobs(replies: Sequence[Reply]) -> None:
    lacking = [reply for reply in replies if reply.output and not reply.logprobs]
    if lacking and (count := sum(bool(reply.logprobs) for reply in replies)):
        raise SpanrefError(
            f"{lacking[0].place}: it has no `logprobs` of its output, and {count} other answers "
            "have. Give them for every answer, or for none."
        )
    if unread := next((reply for reply in lacking if reply.offers_logprobs), None):
        log.warning(
            f"{unread.place}: its `logprobs` are not its output's tokens in JSON, as OpenAI's or "
            "as [start, end, log-probability]. So no span of this file has a confidence."
        )


def _named(
    path: Path, replies: Sequence[Reply], queries: Mapping[str, Sequence[Query]]
) -> Sequence[Generation]:
    if all(reply.id is not None for reply in replies):
        generations = [generation_of(reply, str(reply.id)) for reply in replies]
        for number, item in enumerate(generations):
            if item.id not in queries and (found := _WITH_QUERY.fullmatch(item.id)):
                generations[number] = replace(item, id=found[1], query=int(found[2]))
        return with_known_ids(generations, queries)
    asked = [(query, n) for own in queries.values() for n, query in enumerate(own)]
    if len(replies) != len(asked):
        raise SpanrefError(
            f"{path}: its {len(replies)} answers have no ids, and there are {len(asked)} queries"
        )
    for reply, (query, _) in zip(replies, asked, strict=True):
        if plain_text(query.text) not in plain_text(reply.input or ""):
            raise SpanrefError(
                f"{reply.place}: it has no id, and its input lacks the text of document "
                f"{query.document_id!r}, which stands at its position. Give each answer an `id`."
            )
    return [
        generation_of(reply._replace(query=number), query.document_id)
        for reply, (query, number) in zip(replies, asked, strict=True)
    ]


def _labels_in(
    generations: Sequence[Generation],
    queries: Mapping[str, Sequence[Query]],
    fmt: Format,
    labels: tuple[str, ...],
) -> set[str]:
    return {
        candidate.label
        for item in generations
        for query in queries.get(item.id, [])[item.query :][:1]
        for candidate in fmt.parse_leniently(replace(query, labels=labels), item.output).candidates
    }


def _rename(file: InputFile, found: Collection[str]) -> dict[str, str]:
    own = file.layout.rename
    if own and own.keys().isdisjoint(found):
        raise SpanrefError(f"{file.path}: `rename` has no effect: no answer has {listing(own)}")
    return file.layout.inherited.for_file(found, own)


def _check_no_reference(
    file: InputFile,
    replies: Sequence[Reply],
    generations: Sequence[Generation],
    corpus: Sequence[Document],
    queries: Mapping[str, Sequence[Query]],
    fmt: Format,
    labels: tuple[str, ...],
) -> None:
    """Refuses outputs that are the gold, where another field of theirs holds an answer too."""
    documents, perfect, compared = {document.id: document for document in corpus}, 0, 0
    rivals = Counter[str]()
    for reply, item in zip(replies, generations, strict=True):
        for query in queries.get(item.id, [])[item.query :][:1]:
            gold = {span.mention(query.text) for span in gold_within(documents[item.id], query)}
            if not gold or compared == _ENOUGH_TO_COMPARE:
                continue
            query = query if asks_each_label(fmt) else replace(query, labels=labels)
            read = fmt.parse_leniently(query, item.output).candidates
            compared, perfect = compared + 1, perfect + (gold == {own.mention for own in read})
            rivals.update(
                key
                for key, text in reply.others.items()
                if text != item.output and not names_a_reference(key)
                if plain_text(query.text) not in plain_text(text) or "copy" in fmt.supplies
                if fmt.parse_leniently(query, text).candidates
            )
    if rivals and perfect >= _SHARE_OF_A_REFERENCE * compared:
        others = listing(map(repr, sorted(rivals)))
        raise which_output(file, f"its outputs are the gold itself, and {others} has other answers")
