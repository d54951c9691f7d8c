"""From a study's folder to its report, tables and figures."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from jinja2.utils import htmlsafe_json_dumps

from ...analysis.page.browser import BrowsedCorpus
from ...analysis.page.report import Report
from ...analysis.tables.frames import Results, contrasts_frame, frame_csv, runs_frame
from ...corpora import SpanrefError
from ...corpora.errors import log
from ...corpora.files import read_text
from ..store.anonymity import anonymous
from ..store.files import stays_inside, write_atomically
from ..store.manifest import Manifest, RunEntry
from ..store.store import Store
from .chosen import chosen_runs
from .evidence import evidence_of
from .rescoring import changed_scores, edited_plugins
from .scoring import StoredStudy
from .sources import Output
from .tracked_scores import track_scores

_BROWSER_BYTES = 20_000_000
_WRITTEN = ".written.json"


def write_report(
    manifest: Manifest,
    store: Store,
    folder: Path,
    source_free: bool | None,
    browse: int | None,
    *,
    tracked: bool = True,
    all_tables: bool = False,
) -> Results:
    """Its scores go to the study's trackers too, if it is `tracked`."""
    manifest = anonymous(manifest)
    study, entries = StoredStudy(manifest, store), chosen_runs(manifest, store)
    most = _documents_that_fit(study, entries) if browse is None else browse
    browsers = _browsers(study, source_free, most)
    evidence = evidence_of(study, entries, browsers)
    rescored = [*edited_plugins(manifest), *changed_scores(folder / "results.csv", evidence.runs)]
    report = Report(manifest, replace(evidence, rescored=rescored))
    frames = runs_frame(evidence.runs), contrasts_frame(evidence.contrasts)
    results = Results(*frames, folder, report.summary())
    sheets = {"results.csv": frame_csv(results.runs), "contrasts.csv": frame_csv(results.contrasts)}
    # The browser opens on the first, and a sweep's development runs are mostly its losers.
    in_order = sorted(browsers, key=lambda at: at[2] == "development")
    page = report.page([*dict.fromkeys(browsers[at] for at in in_order)], sheets)
    _replace_files(folder, {**report.files(all_tables), **sheets, "report.html": page})
    if tracked:
        track_scores(manifest, evidence.runs, store)
    for warning in (warning for part in report.parts for warning in part.warnings):
        log.warning(warning)
    return results


def _browsers(
    study: StoredStudy, source_free: bool | None, most: int
) -> dict[tuple[str, str, str], BrowsedCorpus]:
    """By part, task and split. Parts that score the same documents share one."""
    corpora = {
        (part, task, split): study.manifest.parts[part].corpora[task][split]
        for part, task, split in study.corpora
    }
    shared: dict[object, BrowsedCorpus] = {}
    browsers = {}
    for at, corpus in corpora.items():
        hidden = study.manifest.source_free or at in study.restricted
        if (key := (at[1:], corpus.key)) not in shared:
            with_text = not (hidden if source_free is None else source_free)
            shared[key] = BrowsedCorpus(" · ".join(at[1:]), study.corpora[at], most, with_text)
        browsers[at] = shared[key]
    return browsers


def _documents_that_fit(study: StoredStudy, entries: Sequence[RunEntry]) -> int:
    one_each = 1.0
    # Parts that score the same documents share one list of them.
    for documents in {id(documents): documents for documents in study.corpora.values()}.values():
        one_each += _size_in_page([(d.text, d.spans) for d in documents]) / len(documents)
    for entry in entries:
        if isinstance(source := study.readout(entry, entry.at).source, Output):
            size = _size_in_page(read_text(source.path))
            # The page holds the output once, and about as much again for each grounder.
            one_each += size * (1 + len(entry.conditions)) / len(study.corpora[entry.at.corpus])
    return max(3, int(_BROWSER_BYTES / one_each))


def _size_in_page(content: object) -> int:
    """Markup, and all that is not ASCII, takes six bytes a character there."""
    return len(htmlsafe_json_dumps(content))


def _replace_files(folder: Path, files: dict[str, str | bytes]) -> None:
    """A table left from an earlier report would pass for a current one. Users' files stay."""
    if escaping := [name for name in files if not stays_inside(name)]:
        raise SpanrefError(
            f"the name of a part or a table would put {escaping[0]} outside {folder}"
        )
    folder.mkdir(parents=True, exist_ok=True)
    earlier = json.loads(read_text(folder / _WRITTEN)) if (folder / _WRITTEN).is_file() else []
    stale = set(earlier) - files.keys()
    for path in (*folder.glob("tables/**/*"), *folder.glob("figures/**/*")):
        if path.relative_to(folder).as_posix() in stale:
            path.unlink(missing_ok=True)
    write_atomically(folder / _WRITTEN, json.dumps(sorted(files)))
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / name, content)
