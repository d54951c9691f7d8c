"""One stored run's predictions, as a corpus."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..corpora import Document, SpanrefError
from ..corpora.model import target_order
from .choosing import matching, the_one
from .manifest import check_formats, read_manifest
from .scoring_stored import score_runs, stored_corpora

log = logging.getLogger("spanref")


def predicted_corpus(folder: Path, only: Mapping[str, Any]) -> list[Document]:
    """Every scored document, with the distinct spans that were grounded in it."""
    manifest, store = read_manifest(folder)
    check_formats(manifest)
    corpora, chosen = stored_corpora(manifest, store), _chosen(manifest, only, folder)
    [(run, found)] = score_runs(manifest | {"runs": [chosen]}, store, corpora)
    if found is None:
        raise SpanrefError(f"{folder}: {chosen['id']} is not finished")
    study, task, split = run.condition[:3]
    if manifest["parts"][study]["corpora"][task][split]["restricted"]:
        log.warning("this corpus is restricted, and the export holds its text")
    documents = [
        replace(document, spans=tuple(target_order(c.span for c in trace.candidates if c.span)))
        for document, trace in zip(corpora[study, task, split], found.traces, strict=True)
    ]
    # Numbered documents go back into their file's order, which CoNLL relies on.
    return sorted(documents, key=lambda d: (len(d.id) * d.id.isdecimal(), d.id))


def _chosen(manifest: dict[str, Any], only: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    runs = [
        run | {"conditions": [at]}
        for run in manifest["runs"]
        for at in run["conditions"][: None if "grounder" in only else 1]
    ]
    return the_one(matching(runs, only, "these runs"), folder)
