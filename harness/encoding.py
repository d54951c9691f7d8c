"""A setting's queries as token ids, refused by name where they do not fit."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..corpora import Document, Query, SpanrefError
from ..corpora.model import gold_within
from ..corpora.splits import choose_examples
from ..experiments.jobs import RunJob, Setting
from ..experiments.regimes import shots
from ..experiments.schema import Study
from ..experiments.tasks import TaskData
from ..formats import get_format
from ..formats.base import queries_for
from .chat import Chat
from .prompts import Prompter


class Example(NamedTuple):
    prompt: list[int]
    target: list[int]


class Request(NamedTuple):
    query: Query
    number: int
    prompt: list[int]


def generation_limit(target_lengths: Sequence[int]) -> int:
    """The 99th percentile plus 20%, rounded up."""
    # Float error must not push a whole number up to the next.
    return math.ceil(round(float(np.percentile(target_lengths, 99)) * 1.2, 6))


class Encoder:
    def __init__(self, study: Study, setting: Setting, data: TaskData, chat: Chat) -> None:
        self.study, self.setting, self.data, self.chat = study, setting, data, chat
        self.window = study.tasks[setting.task].window
        self.fmt = get_format(setting.format)
        self._prompter = Prompter(study.prompts[setting.prompt], self.fmt, data.definitions)

    @cached_property
    def limit(self) -> int:
        return self.study.generation.max_new_tokens or generation_limit(
            self.gold_tokens("development")
        )

    def examples(self) -> list[Example]:
        most = min(self.study.training.max_tokens, self.chat.context)
        bound = "the model's context" if most == self.chat.context else "training.max_tokens"
        examples = []
        for query, target in self._answered("train"):
            example = Example(self._prompt_ids(query), self.chat.target_ids(target))
            if (length := len(example.prompt) + len(example.target)) > most:
                raise self._refusal(
                    query,
                    f"its training example has {length} tokens, and {bound} allows {most}. "
                    "Nothing is ever cut off: give the task a `window`, or a smaller one.",
                )
            examples.append(example)
        return examples

    def requests(self, job: RunJob) -> list[Request]:
        shown = self._shown_examples(job)
        requests = []
        for document in self.data.splits[job.split]:
            for number, query in enumerate(self._queries(document)):
                prompt = self._prompt_ids(query, shown)
                if len(prompt) + self.limit > self.chat.context:
                    raise self._refusal(
                        query,
                        f"its {job.regime} prompt of {len(prompt)} tokens and the generation "
                        f"limit of {self.limit} exceed the model's context of {self.chat.context}. "
                        "Give the task a `window`, or a smaller one.",
                    )
                requests.append(Request(query, number, prompt))
        return requests

    def gold_tokens(self, split: str) -> list[int]:
        """The length of each query's target."""
        return [len(self.chat.target_ids(target)) for _, target in self._answered(split)]

    def altered_targets(self, examples: Sequence[Example]) -> list[str]:
        """Training documents whose target the tokenizer changes, as one that normalises does."""
        return sorted(
            {
                query.document_id
                for (query, target), example in zip(self._answered("train"), examples, strict=True)
                if self.chat.decode(example.target) != target
            }
        )

    def _queries(self, document: Document) -> list[Query]:
        return queries_for(document, self.fmt, self.data.labels, self.window)

    def _target(self, document: Document, query: Query) -> str:
        return self.fmt.serialise(query, gold_within(document, query))

    def _answered(self, split: str) -> Iterator[tuple[Query, str]]:
        for document in self.data.splits[split]:
            for query in self._queries(document):
                yield query, self._target(document, query)

    def _shown_examples(self, job: RunJob) -> list[tuple[Query, str]]:
        """Of a document with several queries, the first that has a span is shown."""
        if job.example_seed is None:
            return []
        shown = []
        for doc in choose_examples(self.data.splits["train"], shots(job.regime), job.example_seed):
            queries = self._queries(doc)
            query = next((query for query in queries if gold_within(doc, query)), queries[0])
            shown.append((query, self._target(doc, query)))
        return shown

    def _prompt_ids(self, query: Query, shown: Sequence[tuple[Query, str]] = ()) -> list[int]:
        for part in (query, *(example for example, _ in shown)):
            if token := self.chat.control_token_in(part.text):
                raise self._refusal(
                    part, f"its text has {token!r}, which this model reads as a control token"
                )
        return self.chat.prompt_ids(self._prompter.messages(query, shown))

    def _refusal(self, query: Query, cause: str) -> SpanrefError:
        task, system, _, fmt = self.setting
        return SpanrefError(
            f"task {task!r}, format {fmt}, model {system}, document {query.document_id!r}: {cause}"
        )
