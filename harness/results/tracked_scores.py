"""Each run's final scores, sent once to the trackers that its study names."""

from collections.abc import Sequence

from ...analysis.data.runs import RunResult
from ...corpora import SpanrefError
from ...corpora.errors import log
from ...experiments.design.axes import SEEDS
from ..store.keys import key_of
from ..store.manifest import Manifest
from ..store.store import Store
from ..tracking import check_trackers, described, tracking

_SCORES = ("f1", "precision", "recall")


def track_scores(manifest: Manifest, runs: Sequence[RunResult], store: Store) -> None:
    for name, part in manifest.parts.items():
        try:
            check_trackers(part.settings.tracking)
        except SpanrefError as error:
            log.warning(f"the scores of {name} are not tracked: {error}")
            continue
        for tracker in part.settings.tracking:
            for run in runs:
                if run.finished and run.condition.study == name:
                    _track(run, tracker, store)


def _track(run: RunResult, tracker: str, store: Store) -> None:
    at = run.condition.replace(**run.chosen)
    study, name, parameters = described(at, {kind: getattr(run, kind) for kind in SEEDS})
    scores = {score: run.row[score] for score in _SCORES}
    sent = store.tracking / "sent" / key_of([tracker, parameters, scores, run.row.get("run_key")])
    if sent.exists():
        return
    with tracking([tracker], store.tracking, study, name, parameters) as log_metrics:
        log_metrics(0, scores)
    sent.parent.mkdir(parents=True, exist_ok=True)
    sent.touch()
