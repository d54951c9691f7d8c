"""Scoring and comparing all that a study has stored."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ...analysis.data.contrasts import contrast_runs
from ...analysis.data.evidence import Evidence
from ...analysis.data.runs import RunResult
from ...analysis.page.browser import BrowsedCorpus
from ...corpora.errors import log
from ...scorers.notices import warn_of
from ..store.manifest import RunEntry
from .loss_curves import loss_curves
from .score_cache import Scoring, score_all
from .scoring import Readout, StoredStudy

# By part, task and split.
Browsers = Mapping[tuple[str, str, str], BrowsedCorpus]


def evidence_of(study: StoredStudy, entries: Sequence[RunEntry], browsers: Browsers) -> Evidence:
    """The finished runs also go into any `browsers`."""
    manifest, runs = study.manifest, _scored(study, study.readouts(entries), browsers)
    statistics = manifest.statistics.model_dump()
    evidence = Evidence(
        runs,
        contrast_runs(runs, manifest.declared_contrasts(), **statistics),
        study.corpora,
        **manifest.facts(),
        curves=loss_curves(entries, study.store),
        statistics=manifest.statistics,
        votes=manifest.votes,
        quotable={at for at, browser in browsers.items() if browser.with_text} - study.restricted,
    )
    planned = evidence.once_each()
    if missing := sum(run.is_missing for run in planned):
        log.warning(f"{missing} of {len(planned)} runs are missing, and marked as such.")
    return evidence


def _scored(study: StoredStudy, readouts: Sequence[Readout], browsers: Browsers) -> list[RunResult]:
    def scoring_of(readout: Readout) -> Scoring | None:
        scoring, browser = study.scoring(readout), browsers.get(readout.at.corpus)
        if scoring and browser:
            return replace(scoring, browse=browser.sample, with_text=browser.with_text)
        return scoring

    scorings = [*map(scoring_of, readouts)]
    scores, runs = score_all([*filter(None, scorings)]), []
    for readout, scoring in zip(readouts, scorings, strict=True):
        scored = scoring and scores[scoring]
        runs.append(study.result(readout, scored and scored.outcome))
        if scored and (browser := browsers.get(readout.at.corpus)):
            browser.add(runs[-1], scored.browsed)
        if scored and readout.at == readout.entry.at:
            warn_of(readout.entry.id, scored.notices)
    return runs
