"""Scoring many runs: on several cores, and not again while nothing behind a score has changed."""

import inspect
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...analysis.data.runs import Outcome
from ...analysis.page.browser import browsed_documents
from ...corpora import Document, read_corpus
from ...corpora.model import without_cycle_collection
from ...scorers.notices import notices_of, strictness_notices
from ...scorers.stages import lenient_f1
from ..libraries import versions
from ..store.files import write_atomically
from ..store.keys import digest, file_digest, key_of
from ..store.reading import Reading
from ..store.store import OUR_LAYOUT
from .sources import Ballot, Output, WithheldOutput

# Less output than this is scored before more processes would have started.
_BYTES_WORTH_SHARING = 4_000_000
# A login node has many cores, and many users.
_MOST_PROCESSES = 8


class Scored(NamedTuple):
    """One run's scores.

    `notices` are warnings. `browsed` is what the report's browser shows, by document.
    """

    outcome: Outcome
    notices: list[str]
    browsed: dict[str, Any]


@dataclass(frozen=True)
class Scoring:
    """The scoring of one output on one corpus. `folder` is where its scores are kept."""

    source: Output | Ballot
    documents: Path
    documents_digest: str
    folder: Path
    browse: tuple[str, ...] = ()
    with_text: bool = False

    @property
    def is_built_in(self) -> bool:
        """A plug-in's code can change unseen, and other processes may not know it."""
        return all(output.is_built_in for output in self.source.outputs)

    def recalled(self) -> Scored | None:
        with suppress(OSError, ValueError, LookupError, TypeError):  # It is only a cache.
            kept = json.loads(self._file.read_bytes())
            browsed = {name: kept["browsed"][name] for name in self.browse}
            shows_the_same = not self.browse or kept["with_text"] == self.with_text
            if self.is_built_in and kept["made_from"] == self._all_behind_it and shows_the_same:
                return Scored(Outcome.from_json(kept["outcome"]), kept["notices"], browsed)
        return None

    @without_cycle_collection()
    def score(self) -> Scored:
        documents, pipeline = (
            _documents(self.documents, self.documents_digest),
            self.source.pipeline,
        )
        found, protocol = self.source.evaluate(documents), self.source.outputs[0].reading.protocol
        outcome = Outcome.of(found, pipeline and lenient_f1(documents, found, pipeline, protocol))
        notices = [*notices_of(found), *strictness_notices(found.score.f1, outcome.lenient_f1)]
        if isinstance(self.source, WithheldOutput):
            outcome, notices = self.source.kept.completing(outcome), self.source.kept.notices
        grounder = pipeline and pipeline.grounder
        browsed = browsed_documents(found, self.browse, grounder, self.with_text)
        scored = Scored(outcome, notices, browsed)
        if self.is_built_in:
            kept = scored._asdict() | {"outcome": vars(scored.outcome), "with_text": self.with_text}
            kept["made_from"] = self._all_behind_it
            with suppress(OSError):  # A store can be read-only.
                self.folder.mkdir(parents=True, exist_ok=True)
                write_atomically(self._file, json.dumps(kept, default=np.ndarray.tolist))
        return scored

    @property
    def _file(self) -> Path:
        return self.folder / f"{key_of([self.documents_digest, self.source.how])}.json"

    @property
    def _all_behind_it(self) -> str:
        outputs = [output.digest for output in self.source.outputs]
        return digest([outputs, self.documents_digest, _code_digest()])


def score_all(scorings: Sequence[Scoring]) -> dict[Scoring, Scored]:
    found = {scoring: scored for scoring in set(scorings) if (scored := scoring.recalled())}
    left = [scoring for scoring in dict.fromkeys(scorings) if scoring not in found]
    shared = [scoring for scoring in left if scoring.is_built_in]
    outputs = (output for scoring in shared for output in scoring.source.outputs)
    if sum(output.path.stat().st_size for output in outputs) > _BYTES_WORTH_SHARING:
        joblib = import_module("joblib")
        # Unlike multiprocessing's, its processes do not run the user's script again.
        with joblib.Parallel(min(joblib.cpu_count(), _MOST_PROCESSES)) as parallel:
            scored = parallel(joblib.delayed(Scoring.score)(scoring) for scoring in shared)
        # They would idle for five minutes, and a caller's own subprocess would wait for them.
        import_module("joblib.externals.loky").get_reusable_executor().shutdown()
        found |= zip(shared, scored, strict=True)
    return found | {scoring: scoring.score() for scoring in left if scoring not in found}


@lru_cache(maxsize=8)
def _documents(path: Path, content_digest: str) -> list[Document]:
    return read_corpus(path, layout=OUR_LAYOUT)


@cache
def _code_digest() -> str:
    """Of all the source that a score passes through, and the libraries that it calls."""
    root = __name__.partition(".")[0]
    files = [Path(inspect.getfile(kind)) for kind in (Scoring, Output, Reading)]
    for package in ("corpora", "grounders", "formats", "scorers", "analysis"):
        [folder] = import_module(f"{root}.{package}").__path__
        files += sorted(Path(folder).rglob("*.py"))
    return digest([[*map(file_digest, files)], versions(["rapidfuzz", "regex", "scipy", "numpy"])])
