"""The `extract` command: spans from new text, each one located in that text."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ...corpora import Document, Span, SpanrefError, read_corpus
from ...corpora.builtin.named import DataFolders
from ...corpora.errors import listing, log, unknown
from ...corpora.files import read_text
from ...corpora.jsonl import span_record
from ...corpora.text.language import language_of
from ...experiments.planning.task_data import TaskData
from ...experiments.settings.prompts import Language
from ...experiments.settings.schema import Study
from ...formats import get_format
from ...formats.grammar import CONSTRAINTS
from ...formats.labels import check_labels
from ...formats.pipeline import pipeline_for
from ...scorers import Generation, Trace
from ...scorers.details import without_confidence
from ...scorers.endings import LOOP
from ...scorers.stages import evaluate_generations
from ..engines.registry import ENGINES, choose_engine
from ..jobs.base import Memo
from ..jobs.gathering import generated_run
from ..progress import showing_progress
from ..results.extractors import Extractor, prompted_extractor, stored_extractor
from .arguments import Corpus, check_threshold


@dataclass(frozen=True)
class Extraction:
    """The spans found in one text.

    `ungrounded` counts the candidates that were dropped, and `under_threshold` the spans. The
    others count queries.
    """

    id: str
    text: str
    spans: tuple[Span, ...]
    ungrounded: int
    not_fully_parsed: int
    truncated: int
    looped: int = 0
    under_threshold: int = 0

    def as_dict(self) -> dict[str, Any]:
        spans = [span_record(span, self.text) for span in self.spans]
        return vars(self) | {"spans": spans}


def extract(
    texts: str | Path | Sequence[str | Path | Document],
    *,
    run: str | Path | None = None,
    only: Mapping[str, Any] | None = None,
    data: DataFolders = None,
    model: str | None = None,
    server: str | None = None,
    format: str | None = None,
    labels: Sequence[str] | Mapping[str, str | None] | None = None,
    examples: Corpus | None = None,
    language: Language | None = None,
    grounder: str | None = None,
    constraint: str | None = None,
    window: int | None = None,
    max_new_tokens: int | None = None,
    min_confidence: float | None = None,
) -> list[Extraction]:
    """Find spans in text files, folders of them, or documents.

    Either `run` is an exported adapter or a study's folder, in which `only` picks one run, or
    `model` is prompted for `labels`, with up to three `examples`. `min_confidence` replaces any
    threshold that the run has.
    """
    check_threshold(min_confidence)
    documents = _documents([texts] if isinstance(texts, str | Path) else texts)
    if run and not (model or server or format or labels or examples or language):
        extractor = stored_extractor(Path(run), only or {}, data)
    elif model and labels and not (run or only):
        labels = [labels] if isinstance(labels, str) else labels
        definitions = dict(labels) if isinstance(labels, Mapping) else dict.fromkeys(labels)
        shown = read_corpus(examples) if isinstance(examples, str | Path) else examples or ()
        extractor = prompted_extractor(
            model, server, format or "mjson", definitions, shown, language
        )
        if shown and not extractor.examples:
            raise SpanrefError(f"the examples have no span labelled {listing(definitions)}")
    else:
        raise SpanrefError(
            "give either --run, a study's folder, or --model and --label. A run has its own model, "
            "format, labels, examples and language."
        )
    if constraint not in (None, *CONSTRAINTS):
        raise SpanrefError(unknown("constraint", str(constraint), CONSTRAINTS))
    at = extractor.run.at.replace(split="new", constraint=constraint or extractor.run.at.constraint)
    extractor = replace(
        extractor,
        run=replace(extractor.run, at=at),
        window=extractor.window if window is None else window,
        limit=max_new_tokens or extractor.limit,
        min_confidence=extractor.min_confidence if min_confidence is None else min_confidence,
    )
    found = _extract(extractor, documents, grounder)
    _warn(found)
    return found


def _documents(sources: Sequence[str | Path | Document]) -> list[Document]:
    documents = []
    for source in sources:
        if isinstance(source, Document):
            documents.append(replace(source, spans=()))
            continue
        inside = Path(source).glob("[!.]*.[tT][xX][tT]")
        if not (paths := sorted(inside) if Path(source).is_dir() else [Path(source)]):
            raise SpanrefError(f"{source}: it has no .txt file")
        documents += [Document(path.stem, read_text(path, keep_bom=True)) for path in paths]
    if repeated := [name for name, n in Counter(d.id for d in documents).items() if n > 1]:
        raise SpanrefError(f"more than one text is named {listing(repeated)}")
    return documents


def _extract(
    extractor: Extractor, documents: list[Document], grounder: str | None
) -> list[Extraction]:
    run, study = extractor.run, extractor.study
    fmt, task = get_format(study.variant(run.at.format)), run.at.task
    grounder = grounder or study.grounders_of(fmt.name)[0]
    pipeline_for(fmt, grounder)
    study = study.model_copy(
        update={
            "tasks": {task: study.tasks[task].model_copy(update={"window": extractor.window})},
            "generation": study.generation.model_copy(update={"max_new_tokens": extractor.limit}),
            "confidence": _asks_for_confidence(extractor),
        }
    )
    written = [document for document in documents if document.text.strip()]
    labels = tuple(extractor.definitions)
    check_labels(fmt, labels)
    splits = {"train": list(extractor.examples), "new": written}
    is_open = not study.prompts[run.at.prompt].language
    language = language_of(d.text for d in (*extractor.examples, *written)) if is_open else None
    data = TaskData(
        labels, extractor.definitions, splits, {}, language=language, gaps={"new": extractor.gaps}
    )
    generations = _generate(extractor, study, data) if written else []
    found = evaluate_generations(
        written,
        generations,
        fmt,
        labels,
        grounder=grounder,
        window=extractor.window,
        gaps=extractor.gaps,
        min_confidence=extractor.min_confidence,
    )
    check_threshold(found.min_confidence, without_confidence(t.tally for t in found.traces))
    traces = {trace.id: trace for trace in found.traces}
    return [_extraction(document, traces.get(document.id)) for document in documents]


def _asks_for_confidence(extractor: Extractor) -> bool:
    """Some servers refuse a request for log-probabilities, so one is asked only where needed."""
    study = extractor.study
    if extractor.min_confidence is not None:
        return True
    if study.model(extractor.run.at.system).server:
        return study.confidence
    return ENGINES.get(choose_engine(study.generation.engine)).gives_logprobs


def _generate(extractor: Extractor, study: Study, data: TaskData) -> list[Generation]:
    model = study.model(extractor.run.at.system).model_copy(update={"revision": extractor.revision})
    job = generated_run(study, replace(extractor.run, source=model), data, Memo())
    job.check()
    if extractor.revision not in (None, job.inputs["model_revision"]):
        raise SpanrefError(f"model {model.path}: its files have changed since the run")
    job.fetch()
    with (
        showing_progress(1) as progress,
        progress.job("extract") as update,
        job.load(update) as loaded,
    ):
        return job.generations(job.complete(loaded, update, extractor.adapter, None))


def _extraction(document: Document, trace: Trace | None) -> Extraction:
    if trace is None:
        return Extraction(document.id, document.text, (), 0, 0, 0)
    return Extraction(
        document.id,
        document.text,
        tuple(trace.spans),
        trace.ungrounded,
        trace.queries - trace.queries_fully_parsed,
        sum(answer.generation.finish_reason == "length" for answer in trace.answers),
        sum(answer.generation.finish_reason == LOOP for answer in trace.answers),
        trace.tally.doubted.fp,
    )


def _warn(found: list[Extraction]) -> None:
    for count, what in (
        ("ungrounded", "candidates could not be located, and were dropped"),
        ("not_fully_parsed", "outputs were not fully parsed"),
        ("truncated", "outputs reached their limit; try a smaller --window"),
        ("looped", "outputs were stopped in a loop"),
    ):
        if hit := [item for item in found if getattr(item, count)]:
            total = sum(getattr(item, count) for item in hit)
            log.warning(f"{total} {what} ({listing((item.id for item in hit), 3)})")
