"""A setting's queries as token ids, refused by name where they do not fit."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...corpora import Query
from ...experiments.jobs import RunJob, Setting
from ...experiments.schema import Study
from ...experiments.tasks import TaskData
from ..models.chat import Chat
from .questions import Questions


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


class Encoder(Questions):
    def __init__(self, study: Study, setting: Setting, data: TaskData, chat: Chat) -> None:
        super().__init__(study, setting, data)
        self.chat = chat

    @cached_property
    def limit(self) -> int:
        return self.study.generation.max_new_tokens or generation_limit(
            self.gold_tokens("development")
        )

    def examples(self) -> list[Example]:
        most = min(self.study.training.max_tokens, self.chat.context)
        bound = "the model's context" if most == self.chat.context else "training.max_tokens"
        examples = []
        for query, target in self.taught():
            example = Example(self._prompt_ids(query), self.chat.target_ids(target))
            if (length := len(example.prompt) + len(example.target)) > most:
                raise self.refusal(
                    query,
                    f"its training example has {length} tokens, and {bound} allows {most}. "
                    "Nothing is ever cut off: give the task a `window`, or a smaller one.",
                )
            examples.append(example)
        return examples

    def requests(self, job: RunJob) -> list[Request]:
        shown = self.shown_examples(job)
        requests = []
        for query, number in self.numbered(job.split):
            prompt = self._prompt_ids(query, shown)
            if len(prompt) + self.limit > self.chat.context:
                raise self.refusal(
                    query,
                    f"its {job.regime} prompt of {len(prompt)} tokens and the generation "
                    f"limit of {self.limit} exceed the model's context of {self.chat.context}. "
                    "Give the task a `window`, or a smaller one.",
                )
            requests.append(Request(query, number, prompt))
        return requests

    def gold_tokens(self, split: str) -> list[int]:
        """The length of each query's target."""
        answered = self.answered(self.data.splits[split])
        return [len(self.chat.target_ids(target)) for _, target in answered]

    def altered_targets(self, examples: Sequence[Example]) -> list[str]:
        """Training documents whose target the tokenizer changes, as one that normalises does."""
        return sorted(
            {
                query.document_id
                for (query, target), example in zip(self.taught(), examples, strict=True)
                if self.chat.decode(example.target) != target
            }
        )

    def _prompt_ids(self, query: Query, shown: Sequence[tuple[Query, str]] = ()) -> list[int]:
        for part in (query, *(example for example, _ in shown)):
            if token := self.chat.control_token_in(part.text):
                raise self.refusal(
                    part, f"its text has {token!r}, which this model reads as a control token"
                )
        return self.chat.prompt_ids(self.prompter.messages(query, shown))
