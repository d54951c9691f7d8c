"""The `export` command: one stored run's predictions as a corpus, or its adapter."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from ...corpora import Document, SpanrefError
from ...corpora.errors import log
from ...corpora.text.tags import Scheme
from ...corpora.writing import Target
from ...experiments.design.axes import FINE_TUNED
from ..results.adapter_export import adapter_files
from ..results.choosing import matching, the_one
from ..results.chosen import chosen_runs
from ..results.extractors import stored_extractor
from ..results.scoring import StoredStudy
from ..store.manifest import read_manifest
from .convert import check_new_file, target_for, write_corpus, write_folder

Exported = Literal[Target, "adapter"]


def export(
    folder: str | Path,
    out: str | Path,
    *,
    only: Mapping[str, Any] | None = None,
    to: Exported | None = None,
    scheme: Scheme = "iob2",
) -> dict[str, int]:
    """As `convert`, for the predictions of the run in a study's `folder` that `only` picks.

    `to="adapter"` writes that run's adapter instead, as a folder that works without spanref.
    """
    if to == "adapter":
        _export_adapter(Path(folder), Path(out), only or {}, scheme)
        return {}
    target = target_for(Path(out), to, scheme)
    documents = _predicted_corpus(Path(folder), only or {}, with_text=target != "offsets")
    return write_corpus(documents, Path(out), target, scheme, predicted=True)


def _export_adapter(folder: Path, out: Path, only: Mapping[str, Any], scheme: Scheme) -> None:
    check_new_file(out)
    if scheme != "iob2":
        raise SpanrefError(f"--out-scheme {scheme} has no effect on an adapter")
    extractor = stored_extractor(folder, {"regime": FINE_TUNED, **only}, None)
    write_folder(out, adapter_files(extractor))
    log.info(f"Wrote the adapter of {extractor.run.id} to {out}.")
    if any(extractor.study.tasks[own].is_restricted("train") for own in extractor.run.source_tasks):
        log.warning("it was trained on a restricted corpus, whose text its weights can repeat")


def _predicted_corpus(folder: Path, only: Mapping[str, Any], *, with_text: bool) -> list[Document]:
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
    if with_text and manifest.corpus_of(chosen.at).restricted:
        log.warning("this corpus is restricted, and the export holds its text")
    documents = [
        replace(document, spans=tuple(trace.spans))
        for document, trace in zip(study.corpora[chosen.at.corpus], found.traces, strict=True)
    ]
    # Numbered documents go back into their file's order, which CoNLL relies on.
    return sorted(documents, key=lambda d: (len(d.id) * d.id.isdecimal(), d.id))
