"""All that comes before a study's first job: every check, its manifest, and any downloads."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from ...corpora import SpanrefError
from ...corpora.builtin.named import DataFolders
from ...corpora.errors import listing, log
from ...experiments.design.conditions import label
from ...experiments.design.factors import is_factor
from ...experiments.planning.suite import Suite
from ..jobs.base import Job, jobs_to_do
from ..jobs.gathering import StudyJobs, gather_jobs
from ..models.nvidia import why_no_gpu
from ..store.locks import lock_fault
from ..store.manifest import MANIFEST, Manifest
from ..store.store import Store
from ..store.study_notes import is_another_study, noting_study
from ..store.versions import read_stored, write_stored
from ..store.workspace import Workspace
from .describing import describe_runs, describe_study
from .failures import divergence_cause

_LOCK = ".lock"


@dataclass(frozen=True)
class Started:
    suite: Suite
    folder: Path
    store: Store
    gathered: StudyJobs
    manifest: Manifest

    @property
    def to_do(self) -> list[Job]:
        """As of now. Each choice that is made adds its winner."""
        return jobs_to_do(self.gathered.due(self.store), self.store)

    def diverged(self) -> dict[str, str]:
        """The cause of failure of each adapter that diverged, now or earlier."""
        awaited = {job.needs for job in self.gathered.due(self.store) if not job.stored(self.store)}
        return {
            job.name: divergence_cause(self.store, job.key)
            for job in self.gathered.jobs
            if job.key in awaited and self.store.divergence(job.key)
        }

    @contextmanager
    def finishing(self) -> Iterator[None]:
        """Brings the manifest up to date, and keeps other studies out of the folder meanwhile."""
        with FileLock(self.folder / _LOCK):
            with suppress(SpanrefError):
                found = read_stored(self.folder / MANIFEST, Manifest)
                if [e.job for e in found.entries()] != [e.job for e in self.manifest.entries()]:
                    log.warning(
                        f"another study was started in {self.folder} meanwhile, and each replaces "
                        "the other's report. Give them different names, or --out folders."
                    )
            parts = self.manifest.parts
            self.manifest.runs = describe_runs(self.suite, parts, self.gathered, self.store)
            write_stored(self.folder / MANIFEST, self.manifest)
            yield


def start_study(
    suite: Suite,
    data: DataFolders,
    folder: Path,
    store: Store,
    source_free: bool,
    is_named: bool,
    precision: str | None = None,
) -> Started:
    """The folder `is_named` if the user chose it. `precision` is for jobs on another machine."""
    gathered = gather_jobs(suite, data, precision)
    suite = gathered.suite
    if not gathered.jobs:
        raise SpanrefError([*gathered.absent, *suite.left_out][0])
    _check_pairing(suite, gathered)
    if precision is None:
        _check_device(jobs_to_do(gathered.expected(store), store))
    for path in (folder, store.root):
        path.mkdir(parents=True, exist_ok=True)
    if fault := lock_fault(store.root):
        log.warning(fault)
    for key in {job.needs for job in gathered.jobs if job.needs}:
        store.note_adapter(key)
    manifest = describe_study(suite, gathered, folder, store, source_free)
    place_study(manifest, folder, store, is_named)
    _warn(manifest, store)
    jobs = gathered.expected(store)
    to_do = jobs_to_do(jobs, store)
    for key in {job.key for job in jobs} - {job.key for job in to_do}:
        _tidy(Workspace(store, key))
    _announce(jobs, [job for job in to_do if not job.stored(store)])
    undecided = [choice for choice in gathered.choices if not choice.chosen(store)]
    for job in (*to_do, *(option.job for choice in undecided for option in choice.options)):
        job.fetch()
    return Started(suite, folder, store, gathered, manifest)


def place_study(manifest: Manifest, folder: Path, store: Store, is_named: bool) -> None:
    """Writes study.json, and notes in the store what it needs."""
    _check_folder_is_its_own(manifest, folder, is_named)
    with FileLock(folder / _LOCK), noting_study(manifest, folder, store):
        write_stored(folder / MANIFEST, manifest)


def _check_folder_is_its_own(manifest: Manifest, folder: Path, is_named: bool) -> None:
    """Studies in different folders often have one name, since `init` gives each the same."""
    try:
        earlier = read_stored(folder / MANIFEST, Manifest)
    except SpanrefError:
        return
    if is_named or not is_another_study(earlier, manifest, folder):
        return
    whose = f", from {os.path.normpath(folder / earlier.source)}" if earlier.source else ""
    raise SpanrefError(
        f"{folder} has the results of another study named {manifest.name}{whose}. Give this one "
        f"another `name`, or another folder with --out. To replace them, give --out {folder}."
    )


def _check_device(to_do: Sequence[Job]) -> None:
    if any(job.needs_device for job in to_do) and (cause := why_no_gpu()):
        raise SpanrefError(cause)


def _check_pairing(suite: Suite, gathered: StudyJobs) -> None:
    settings = {part.name: part for part in suite.parts}
    pairs = (pair for contrast in suite.contrasts for pair in contrast.pairs)
    across = {(a.study, b.study, a.task, a.split) for a, b in pairs if a.study != b.study}
    for *names, task, split in sorted(across):
        documents_a, documents_b = (gathered.tasks[n][()][task].splits.get(split) for n in names)
        protocols = {settings[name].tasks[task].protocol_of(split) for name in names}
        if documents_a != documents_b or len(protocols) > 1:
            raise SpanrefError(
                f"{' and '.join(names)} are contrasted on {task} {split}, "
                "but differ in its documents, gold or protocol"
            )


def _warn(manifest: Manifest, store: Store) -> None:
    for reason in manifest.absent:
        log.warning(f"{reason} Its runs are left out, and marked as missing in the report.")
    for reason in manifest.left_out:
        log.warning(reason)
    missed: dict[str, dict[str, None]] = {}
    for fact in manifest.facts()["conversions"]:
        if fact["split"] == "train" and (lost := fact["gold"] - fact["positions"]):
            task = label(fact, ["task", *filter(is_factor, fact)], ", ")
            missed.setdefault(task, {})[f"{fact['format']} {lost} of {fact['gold']}"] = None
    for task, counts in missed.items():
        log.warning(f"{task}: training spans that a perfect model would miss: {', '.join(counts)}.")
    corpora = [manifest.corpus_of(entry.at) for entry in manifest.runs]
    if any(corpus.restricted and corpus.key for corpus in corpora):
        log.warning(
            f"the store, {store.root}, holds restricted text. Protect it as you do the corpus."
        )


def _announce(jobs: Sequence[Job], missing: Sequence[Job]) -> None:
    def share(kind: str) -> str:
        """The stops of one adapter have one id."""
        ids = {job.key: job.id for job in jobs if job.kind == kind}
        lacking = {ids[job.key] for job in missing if job.kind == kind}
        return f"{len(lacking)} of {len({*ids.values()})} {kind}"

    engines = sorted({job.served["engine"] for job in jobs if job.served})
    log.info(f"To do: {share('adapters')} and {share('runs')} ({listing(engines)}).")


def _tidy(workspace: Workspace) -> None:
    """A process can die between storing a job and clearing up after it."""
    if workspace.folder.exists():
        with workspace.claim() as claimed:
            if claimed:
                workspace.discard()
