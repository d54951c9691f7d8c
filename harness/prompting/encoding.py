"""A setting's queries as token ids, refused by name where they do not fit."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...corpora import Document, Query, SpanrefError
from ...experiments.design.conditions import Condition
from ...experiments.planning.runs import PlannedRun
from ...experiments.planning.task_data import TaskData
from ...experiments.settings.schema import Study
from ..models.chat import Chat
from .questions import Questions


class Example(NamedTuple):
    prompt: list[int]
    target: list[int]

    @property
    def length(self) -> int:
        return len(self.prompt) + len(self.target)


class Development(NamedTuple):
    """The examples for the development loss.

    `left_out` has the document of each example that is too long or cannot be encoded.
    """

    examples: list[Example]
    left_out: list[str]


def shared_prefix(prompts: Sequence[Sequence[int]]) -> int:
    """How many tokens all prompts open with, leaving each at least one of its own."""
    shortest = min(map(len, prompts)) - 1
    return next(
        (n for n in range(shortest) if any(p[n] != prompts[0][n] for p in prompts)), shortest
    )


def generation_limit(target_lengths: Sequence[int]) -> int:
    """The 99th percentile plus 20%, rounded up."""
    # Float error must not push a whole number up to the next.
    return math.ceil(round(float(np.percentile(target_lengths, 99)) * 1.2, 6))


class Encoder(Questions):
    """One task's queries for one model. `teachers` are those of the tasks that it learns from."""

    def __init__(
        self,
        study: Study,
        setting: Condition,
        data: TaskData,
        chat: Chat,
        teachers: Sequence["Encoder"] = (),
    ) -> None:
        super().__init__(study, setting, data)
        self.chat, self._teachers = chat, teachers

    @cached_property
    def limit(self) -> int:
        if self._teachers:
            return max(teacher.limit for teacher in self._teachers)
        return self.study.generation.max_new_tokens or generation_limit(
            self.gold_tokens("development")
        )

    def examples(self, documents: Sequence[Document]) -> list[Example]:
        return [self._example(*answered, "training") for answered in self.answered(documents)]

    def development(self, *, strict: bool) -> Development:
        """`strict` refuses an example that would otherwise be left out."""
        found = Development([], [])

        @contextmanager
        def leaving_out(document: Document) -> Iterator[None]:
            try:
                yield
            except SpanrefError:
                if strict:
                    raise
                found.left_out.append(document.id)

        for document in self.data.for_choosing:
            with leaving_out(document):
                for query in self.queries(document):
                    with leaving_out(document):
                        target = self._target(document, query)
                        found.examples.append(self._example(query, target, "development"))
        return found

    def prompts(self, run: PlannedRun) -> list[list[int]]:
        prompts = []
        for query, shown in self.with_examples(run):
            prompt = self._prompt_ids(query, shown)
            if len(prompt) + self.limit > self.chat.context:
                raise self.refusal(
                    query,
                    f"its {run.at.regime} prompt of {len(prompt)} tokens and the generation "
                    f"limit of {self.limit} exceed the model's context of {self.chat.context}. "
                    "Give the task a `window`, or a smaller one.",
                )
            prompts.append(prompt)
        return prompts

    def gold_tokens(self, split: str) -> list[int]:
        """The length of each query's target."""
        answered = self.answered(self.data.splits[split])
        return [len(self.chat.target_ids(target)) for _, target in answered]

    def altered_targets(
        self, documents: Sequence[Document], examples: Sequence[Example]
    ) -> list[str]:
        """Training documents whose target the tokenizer changes, as one that normalises does."""
        return sorted(
            {
                query.document_id
                for (query, target), example in zip(self.answered(documents), examples, strict=True)
                if self.chat.decode(example.target) != target
            }
        )

    def _example(self, query: Query, target: str, use: str) -> Example:
        most = min(self.study.training.max_tokens, self.chat.context)
        bound = "the model's context" if most == self.chat.context else "training.max_tokens"
        example = Example(self._prompt_ids(query), self.chat.target_ids(target))
        if example.length > most:
            raise self.refusal(
                query,
                f"its {use} example has {example.length} tokens, and {bound} allows {most}. "
                "Nothing is ever cut off: give the task a `window`, or a smaller one.",
            )
        return example

    def _prompt_ids(self, query: Query, shown: Sequence[tuple[Query, str]] = ()) -> list[int]:
        for part in (query, *(example for example, _ in shown)):
            if token := self.chat.control_token_in(part.text):
                raise self.refusal(
                    part, f"its text has {token!r}, which this model reads as a control token"
                )
        return self.chat.prompt_ids(self.prompter.messages(query, shown))
