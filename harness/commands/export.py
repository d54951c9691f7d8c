"""The `export` command: one stored run's predictions, as a corpus."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...corpora import Document, SpanrefError
from ...corpora.model import target_order
from ...corpora.tags import Scheme
from ...corpora.writing import Target
from ..results.choosing import matching, the_one
from ..results.chosen import chosen_runs
from ..results.scoring import StoredStudy
from ..store.manifest import read_manifest
from .convert import target_for, write_corpus

log = logging.getLogger("spanref")


def export(
    folder: str | Path,
    out: str | Path,
    *,
    only: Mapping[str, Any] | None = None,
    to: Target | None = None,
    scheme: Scheme = "iob2",
) -> dict[str, int]:
    """As `convert`, for the predictions of the run in a study's `folder` that `only` picks."""
    target = target_for(Path(out), to, scheme)
    documents = _predicted_corpus(Path(folder), only or {})
    return write_corpus(documents, Path(out), target, scheme, predicted=True)


def _predicted_corpus(folder: Path, only: Mapping[str, Any]) -> list[Document]:
    """Every scored document, with the distinct spans that were grounded in it."""
    manifest, store = read_manifest(folder)
    study = StoredStudy(manifest, store)
    readouts = [
        readout
        for readout in study.readouts(chosen_runs(manifest, store))
        if "grounder" in only or readout.at == readout.entry.at
    ]
    runs = [entry.model_copy(update={"conditions": [at]}) for entry, at, _ in readouts]
    chosen = the_one(matching(runs, only, "these runs"), folder)
    if not (source := readouts[runs.index(chosen)].source):
        raise SpanrefError(f"{folder}: {chosen.id} is not finished")
    found = source.evaluate(study.corpora[chosen.at.corpus])
    if manifest.corpus_of(chosen.at).restricted:
        log.warning("this corpus is restricted, and the export holds its text")
    documents = [
        replace(document, spans=tuple(target_order(c.span for c in trace.candidates if c.span)))
        for document, trace in zip(study.corpora[chosen.at.corpus], found.traces, strict=True)
    ]
    # Numbered documents go back into their file's order, which CoNLL relies on.
    return sorted(documents, key=lambda d: (len(d.id) * d.id.isdecimal(), d.id))
