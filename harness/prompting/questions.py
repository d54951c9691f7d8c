"""What a setting asks of a model, before any tokenizer."""

from collections.abc import Iterable, Iterator

from ...corpora import Document, Query, SpanrefError
from ...corpora.model import gold_within
from ...corpora.splits import choose_examples
from ...experiments.jobs import RunJob, Setting
from ...experiments.regimes import shots
from ...experiments.schema import Study
from ...experiments.tasks import TaskData
from ...formats import get_format
from ...formats.base import queries_for
from ...formats.grammar import UNCONSTRAINED
from .messages import Prompter


class Questions:
    def __init__(self, study: Study, setting: Setting, data: TaskData) -> None:
        self.study, self.setting, self.data = study, setting, data
        self.window = study.tasks[setting.task].window
        self.fmt = get_format(setting.format)
        self.prompter = Prompter(study.prompts[setting.prompt], self.fmt, data.definitions)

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

    def taught(self) -> Iterator[tuple[Query, str]]:
        return self.answered(self.data.training(self.setting.training_size))

    def queries(self, document: Document) -> list[Query]:
        return queries_for(document, self.fmt, self.data.labels, self.window)

    def shown_examples(self, job: RunJob) -> list[tuple[Query, str]]:
        """Of a document with several queries, the first that has a span is shown."""
        if job.example_seed is None:
            return []
        shown = []
        for doc in choose_examples(self.data.splits["train"], shots(job.regime), job.example_seed):
            queries = self.queries(doc)
            query = next((query for query in queries if gold_within(doc, query)), queries[0])
            shown.append((query, self._target(doc, query)))
        return shown

    def grammars(self, job: RunJob) -> list[str] | None:
        if job.constraint == UNCONSTRAINED:
            return None
        grammars = []
        for query, _ in self.numbered(job.split):
            try:
                grammar = self.fmt.grammar(query, job.constraint)
            except SpanrefError as error:
                raise self.refusal(query, str(error)) from None
            if grammar is None:
                raise SpanrefError(
                    f"the format {self.fmt.name!r} has no grammar for `{job.constraint}`"
                )
            grammars.append(grammar)
        return grammars

    def refusal(self, query: Query, cause: str) -> SpanrefError:
        task, system, _, fmt, _ = self.setting
        return SpanrefError(
            f"task {task!r}, format {fmt}, model {system}, document {query.document_id!r}: {cause}"
        )

    def _target(self, document: Document, query: Query) -> str:
        return self.fmt.serialise(query, gold_within(document, query))
