"""One stored run's predictions, as a corpus."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..analysis.conditions import INAPPLICABLE, Condition
from ..corpora import Document, SpanrefError
from ..corpora.errors import listing, unknown
from ..corpora.model import target_order
from .manifest import check_formats, read_manifest
from .scoring_stored import score_runs, stored_corpora

log = logging.getLogger("spanref")


def predicted_corpus(folder: Path, only: Mapping[str, Any]) -> list[Document]:
    """Every scored document, with the distinct spans that were grounded in it."""
    manifest, store = read_manifest(folder)
    check_formats(manifest)
    corpora, chosen = stored_corpora(manifest, store), _the_one(manifest, only, folder)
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


def _the_one(manifest: dict[str, Any], only: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    runs = [
        run | {"conditions": [at]}
        for run in manifest["runs"]
        for at in run["conditions"][: None if "grounder" in only else 1]
    ]
    for axis, value in only.items():
        if axis not in _axes(runs[0]):
            raise SpanrefError(f"--only: {unknown('axis', axis, _axes(runs[0]))}")
        if str(value) not in (known := _values(runs, axis)):
            raise SpanrefError(unknown(f"{axis} among these runs", str(value), known))
        runs = [run for run in runs if _axes(run)[axis] == str(value)]
    if len(runs) > 1:
        open_axes = [axis for axis in _axes(runs[0]) if len(_values(runs, axis)) > 1]
        choices = (f"{axis} ({listing(_values(runs, axis))})" for axis in open_axes)
        raise SpanrefError(
            f"{folder} has several runs. With --only, choose by {'; '.join(choices)}"
        )
    return runs[0]


def _axes(run: dict[str, Any]) -> dict[str, str]:
    seeds = {key: str(run[key]) for key in ("seed", "example_seed")}
    return Condition(**run["conditions"][0])._asdict() | seeds


def _values(runs: list[dict[str, Any]], axis: str) -> list[str]:
    return sorted({_axes(run)[axis] for run in runs} - {INAPPLICABLE, "None"})
