"""`open_study`: a study's results as data frames, for a notebook."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from ...analysis.tables.frames import contrasts_frame, runs_frame
from ...corpora import Document, Span
from ...corpora.builtin.named import DataFolders
from ...experiments.design.axes import SEEDS
from ...experiments.design.conditions import axes_among
from ...scorers import Trace
from ..packs.opening import open_stored
from ..results.chosen import chosen_runs
from ..results.evidence import evidence_of
from ..results.scoring import StoredStudy
from ..store.anonymity import anonymous
from ..store.manifest import Manifest
from ..store.store import Store

_OF_A_CANDIDATE = (
    "start",
    "end",
    "label",
    "mention",
    "route",
    "detail",
    "tolerance",
    "fields",
    "fragments",
    "confidence",
)


class OpenStudy:
    """A study's results as data frames.

    `runs` and `contrasts` are results.csv and contrasts.csv. The rest is read when first used. The
    other frames open with `run`, which is a row's index in `runs`, and that run's axes and seeds.
    They cover the finished runs.
    """

    def __init__(self, manifest: Manifest, store: Store) -> None:
        manifest = anonymous(manifest)
        self._study, self._entries = StoredStudy(manifest, store), chosen_runs(manifest, store)
        evidence = evidence_of(self._study, self._entries, {})
        self._results = evidence.runs
        self.runs, self.contrasts = runs_frame(evidence.runs), contrasts_frame(evidence.contrasts)

    @cached_property
    def documents(self) -> pd.DataFrame:
        """A row for each run and `document`, with its `tp`, `fp` and `fn`."""
        rows = [
            (number, name, *counts)
            for number, run in enumerate(self._results)
            for name, counts in zip(run.outcome.ids, run.outcome.counts.tolist(), strict=True)
        ]
        return self._placed(pd.DataFrame(rows, columns=["run", "document", "tp", "fp", "fn"]))

    @cached_property
    def candidates(self) -> pd.DataFrame:
        """A row for each candidate with its route, and for each gold span that is `omitted`."""
        rows = []
        for number, (_, at, source) in enumerate(self._study.readouts(self._entries)):
            if source:
                corpus = self._study.corpora[at.corpus]
                for document, trace in zip(corpus, source.evaluate(corpus).traces, strict=True):
                    rows += [(number, document.id, *row) for row in _rows(document, trace)]
        frame = pd.DataFrame(rows, columns=["run", "document", *_OF_A_CANDIDATE])
        return self._placed(frame.astype({"start": "Int64", "end": "Int64"}))

    def _placed(self, frame: pd.DataFrame) -> pd.DataFrame:
        axes = axes_among(run.condition for run in self._results)
        places = self.runs[[*axes, *SEEDS]].astype(dict.fromkeys(axes, "category"))
        joined = frame.astype({"run": int}).join(places, on="run")
        return joined.reindex(columns=["run", *places.columns, *frame.columns[1:]])


def open_study(
    folder: str | Path, *, data: DataFolders = None, run_plugins: bool = False
) -> OpenStudy:
    """The study in a run's --out `folder`, or in a pack, as for `report`. Nothing is rewritten."""
    return OpenStudy(*open_stored(Path(folder), data, run_plugins))


def _rows(document: Document, trace: Trace) -> Iterator[tuple[Any, ...]]:
    for item in trace.candidates:
        place = (item.span.start, item.span.end) if item.span else (None, None)
        given = item.candidate
        fate = item.route, item.detail, item.tolerance
        yield (
            *place,
            given.label,
            given.mention,
            *fate,
            dict(given.fields) or None,
            _fragments(item.span),
            item.span and item.span.confidence,
        )
    for span in trace.omitted:
        fate = "omitted", None, None
        yield *span, span.mention(document.text), *fate, None, _fragments(span), None


def _fragments(span: Span | None) -> object:
    return span.fragments if span and span.has_gaps else None
