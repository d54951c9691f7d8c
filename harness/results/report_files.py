"""From a study's folder to its report, tables and figures."""

import json
import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...analysis.browser import BrowsedCorpus
from ...analysis.conditions import Condition, Contrast
from ...analysis.contrasts import contrast_runs
from ...analysis.findings import Findings
from ...analysis.report import Report
from ...analysis.results import Results, as_csv, contrasts_frame, runs_frame
from ...corpora.files import read_text
from ..store.manifest import check_formats, read_manifest
from ..store.store import GENERATIONS, PREDICTIONS, Store, write_atomically
from .scoring import Corpora, score_runs, stored_corpora

log = logging.getLogger("spanref")

_BROWSER_BYTES = 20_000_000
_WRITTEN = ".written.json"


def write_report(folder: Path, source_free: bool | None, browse: int | None) -> Results:
    manifest, store = read_manifest(folder)
    check_formats(manifest)
    corpora = stored_corpora(manifest, store)
    browsers = _browsers(manifest, store, corpora, source_free, browse)
    runs = []
    for run, evaluation in score_runs(manifest, store, corpora):
        runs.append(run)
        if evaluation:
            browsers[run.condition[:3]].add(run, evaluation)
    declared = [
        Contrast(Condition(**item["a"]), Condition(**item["b"]), item["family"])
        for item in manifest["contrasts"]
    ]
    facts = {
        kind: [fact for part in manifest["parts"].values() for fact in part.get(kind, ())]
        for kind in ("splits", "conversions", "targets", "tagging")
    }
    contrasts = contrast_runs(runs, declared, **manifest["statistics"])
    findings = Findings(runs, contrasts, corpora, **facts)
    report = Report(manifest, findings)
    summary = tuple(
        replace(table, title=f"{part.name}: {table.title}") if len(report.parts) > 1 else table
        for part in report.parts
        for name, table in part.tables.items()
        if name in ("overview", "differences")
    )
    results = Results(runs_frame(runs), contrasts_frame(contrasts), folder, summary)
    files = {
        "results.csv": as_csv(results.runs),
        "contrasts.csv": as_csv(results.contrasts),
        "report.html": report.page([*dict.fromkeys(browsers.values())]),
    }
    _replace_files(folder, report.files() | files)
    if missing := sum(not run.finished for run in findings.once_each()):
        log.warning(f"{missing} of {len(manifest['runs'])} runs are missing, and marked as such.")
    return results


def _browsers(
    manifest: dict[str, Any],
    store: Store,
    corpora: Corpora,
    source_free: bool | None,
    browse: int | None,
) -> dict[Any, BrowsedCorpus]:
    """By part, task and split. Parts that score the same documents share one."""
    entries = {at: manifest["parts"][at[0]]["corpora"][at[1]][at[2]] for at in corpora}
    # If any part marks a task's split as restricted, none may show it.
    restricted = {at[1:] for at, entry in entries.items() if entry["restricted"]}
    most = _documents_that_fit(manifest, store, corpora) if browse is None else browse
    shared: dict[Any, BrowsedCorpus] = {}
    browsers = {}
    for at, entry in entries.items():
        hidden = manifest["source_free"] or at[1:] in restricted
        if (key := (at[1:], entry["key"])) not in shared:
            with_text = not (hidden if source_free is None else source_free)
            shared[key] = BrowsedCorpus(" · ".join(at[1:]), corpora[at], most, with_text)
        browsers[at] = shared[key]
    return browsers


def _documents_that_fit(manifest: dict[str, Any], store: Store, corpora: Corpora) -> int:
    one_each = 1.0
    for run in manifest["runs"]:
        if run["run"] and store.has("runs", run["run"]):
            at = Condition(**run["conditions"][0])
            file = store.folder("runs", run["run"]) / (PREDICTIONS if at.is_tagger else GENERATIONS)
            size, documents = file.stat().st_size, corpora[at[:3]]
            # The page holds the output once, and about as much again for each grounder.
            one_each += size * (1 + len(run["conditions"])) / len(documents)
    return max(3, int(_BROWSER_BYTES / one_each))


def _replace_files(folder: Path, files: dict[str, str | bytes]) -> None:
    """A table left from an earlier report would pass for a current one. Users' files stay."""
    earlier = json.loads(read_text(folder / _WRITTEN)) if (folder / _WRITTEN).is_file() else []
    stale = set(earlier) - files.keys()
    for path in (*folder.glob("tables/**/*"), *folder.glob("figures/**/*")):
        if path.relative_to(folder).as_posix() in stale:
            path.unlink(missing_ok=True)
    write_atomically(folder / _WRITTEN, json.dumps(sorted(files)))
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / name, content)
