"""What a setting asks of a model, before any tokenizer."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from typing import get_args

from ...corpora import Document, Query, SpanrefError
from ...corpora.audit import plain_text
from ...corpora.model import gold_within
from ...corpora.windows import windows
from ...experiments.design.conditions import Condition
from ...experiments.design.regimes import shots
from ...experiments.planning.runs import PlannedRun
from ...experiments.planning.task_data import TaskData
from ...experiments.settings.prompts import DEFAULT_WORDING, Language
from ...experiments.settings.schema import Study
from ...formats import get_format
from ...formats.base import grammar_for, queries_for, target_of
from ...formats.forward import Grammar
from ...formats.grammar import UNCONSTRAINED
from ..models.chat import Message
from .choosers import EXAMPLE_CHOOSERS
from .messages import Prompter


class Questions:
    def __init__(self, study: Study, setting: Condition, data: TaskData) -> None:
        self.study, self.setting, self.data = study, setting, data
        self.window = study.tasks[setting.task].window
        self.fmt = get_format(study.variant(setting.format))

    @cached_property
    def prompter(self) -> Prompter:
        study, at, language = self.study, self.setting, self.data.language
        if taught := next((m.taught for m in study.models if m.name == at.system), None):
            return Prompter(taught.prompt, self.fmt, taught.labels, taught.gaps)
        prompt = study.prompts[at.prompt]
        is_own = prompt.wording != DEFAULT_WORDING and self.fmt.name in prompt.instructions
        if not (prompt.language or is_own or language in (None, *get_args(Language))):
            raise SpanrefError(
                f"task {at.task!r}: its texts are in the language {language!r}, and spanref has "
                "instructions only in English and Spanish. Choose with `language: en` or `es` in "
                f"the prompt {at.prompt!r} (--language for `extract`), or write its `wording` and "
                "`instructions` yourself."
            )
        return Prompter(
            prompt.for_texts_in(language), self.fmt, self.data.definitions, self.data.asks_for_gaps
        )

    def numbered(self, split: str) -> list[tuple[Query, int]]:
        """Each query, with its number within its document."""
        return [
            (query, number)
            for document in self.data.splits[split]
            for number, query in enumerate(self.queries(document))
        ]

    def answered(self, documents: Iterable[Document]) -> Iterator[tuple[Query, str]]:
        for document in documents:
            for query in self.queries(document):
                yield query, self._target(document, query)

    def queries(self, document: Document) -> list[Query]:
        return queries_for(document, self.fmt, self.data.labels, self.window)

    def with_examples(self, run: PlannedRun) -> Iterator[tuple[Query, list[tuple[Query, str]]]]:
        """Each query of a run, with the examples and their targets that come before it."""
        shown = cache(self._as_example)
        choose = self._chooser(run, lambda document: shown(document)[0].text)
        for query, _ in self.numbered(run.at.split):
            if len(examples := choose(query)) != shots(run.at.regime):
                cause = f"{len(examples)} examples were chosen for a {run.at.regime} prompt"
                raise self.refusal(query, cause)
            yield query, [*map(shown, examples)]

    def conversations(self, run: PlannedRun) -> list[list[Message]]:
        return [self.prompter.messages(*asked) for asked in self.with_examples(run)]

    def grammars(self, run: PlannedRun) -> list[Grammar] | None:
        if run.at.constraint == UNCONSTRAINED:
            return None
        grammars = []
        for query, _ in self.numbered(run.at.split):
            try:
                grammar = grammar_for(self.fmt, query, run.at.constraint)
            except SpanrefError as error:
                raise self.refusal(query, str(error)) from None
            if grammar is None:
                raise SpanrefError(
                    f"the format {self.fmt.name!r} has no grammar for `{run.at.constraint}`"
                )
            grammars.append(grammar)
        return grammars

    def refusal(self, query: Query, cause: str) -> SpanrefError:
        at = self.setting
        place = f"task {at.task!r}, format {at.format}, model {at.system}"
        return SpanrefError(f"{place}, document {query.document_id!r}: {cause}")

    def _chooser(
        self, run: PlannedRun, text_shown: Callable[[Document], str]
    ) -> Callable[[Query], Sequence[Document]]:
        if run.example_seed is None:
            return lambda query: ()
        name, _, argument = self.prompter.prompt.examples.partition(":")
        chooser, count = EXAMPLE_CHOOSERS.get(name), shots(run.at.regime)
        training = self.data.splits["train"]
        if getattr(chooser, "by_window", False):
            training = [part for document in training for part in self._windows_of(document)]
        annotated = [document for document in training if document.spans]

        def among(documents: Sequence[Document]) -> Callable[[Query], Sequence[Document]]:
            if len(documents) < count:
                raise SpanrefError(
                    f"{count} examples are asked for, but {len(documents)} training documents "
                    "have a span" + ("" if documents is annotated else " and another text")
                )
            return chooser(documents, count, run.example_seed, *filter(None, [argument]))

        def choose(query: Query) -> Sequence[Document]:
            asked = plain_text(query.text)

            def gives_it_away(document: Document) -> bool:
                return asked in plain(document.text) and plain(text_shown(document)) == asked

            if any(map(gives_it_away, examples := usual(query))):
                return among([d for d in annotated if not gives_it_away(d)])(query)
            return examples

        usual, plain = among(annotated), cache(plain_text)
        return choose

    def _windows_of(self, document: Document) -> Iterator[Document]:
        for start, end in windows(document.text, self.window):
            stretch = Query(document.id, start, document.text[start:end], self.data.labels)
            yield Document(document.id, stretch.text, tuple(gold_within(document, stretch)))

    def _as_example(self, document: Document) -> tuple[Query, str]:
        """Of a document with several queries, the first that has a span is shown."""
        queries = self.queries(document)
        query = next((query for query in queries if gold_within(document, query)), queries[0])
        return query, self._target(document, query)

    def _target(self, document: Document, query: Query) -> str:
        return target_of(self.fmt, document, query)
