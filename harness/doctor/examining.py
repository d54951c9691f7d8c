"""Every check of a study on this machine, in order."""

import logging
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ...analysis.wording import counted, duration, listed
from ...corpora import SpanrefError
from ...corpora.builtin.named import DataFolders
from ...corpora.errors import discreetly, log
from ...experiments.design.axes import FINE_TUNED
from ...experiments.planning.suite import Suite
from ...experiments.settings.sites import Site
from ..jobs.adapter import AdapterJob
from ..jobs.base import Job, jobs_to_do
from ..jobs.gathering import gather_jobs
from ..scheduling.costs import timed
from ..scheduling.speeds import Sourced
from ..store.speeds import keep_speed, kind_of
from ..store.store import Store
from . import machine
from .checks import Check, Checkup, checked
from .rehearsing import Rehearsals

# Two checkpoints, each with the weights and Adam's two moments, stand side by side for a moment.
_COPIES_IN_TRAINING = 6


def examine(
    suite: Suite, data: DataFolders, store: Store, workers: int | None, site: Site | None
) -> Checkup:
    checks = [*_machine(suite, site)]
    jobs, found = jobs_at_hand(suite, data, store, None)
    to_do = [job for job in jobs_to_do(jobs, store) if not job.stored(store)]
    near = next(
        path for path in (store.root.resolve(), *store.root.resolve().parents) if path.is_dir()
    )
    checks += [
        *found,
        checked("file locks", lambda: machine.file_locks(near)),
        checked("disk", lambda: machine.disk(near, _bytes_needed(to_do))),
    ]
    if not all(check.passed for check in checks):
        return Checkup((*checks, Check("rehearsal", False, "not tried until the rest passes")))
    with tempfile.TemporaryDirectory(prefix=".spanref-doctor-", dir=near) as scratch:
        rehearsals = Rehearsals(Store(Path(scratch)), workers)
        checks += rehearsals.checks(jobs)
    if not (all(check.passed for check in checks) and any(job.tokens for job in jobs)):
        return Checkup(tuple(checks))
    for speed in rehearsals.speeds:
        keep_speed(store, speed)
    by_kind = {own.kind: Sourced(own, "doctor") for own in rehearsals.speeds}
    times = timed(to_do, lambda job: by_kind.get(kind_of(job.inputs)), None)
    seconds = sum(own for own, _ in times.values())
    at_most = seconds + sum(
        (job.tokens["output_limit"] - job.tokens["expected_output"])
        * speed.a_token["expected_output"]
        for job, (_, (speed, _)) in times.items()
        if job.kind == "runs"
    )
    estimate = (
        f"about {duration(seconds)} on one device for the {len(times)} jobs to do, or "
        f"{duration(at_most)} if every output reaches its limit"
    )
    return Checkup((*checks, Check("estimate", True, estimate)), seconds)


def _machine(suite: Suite, site: Site | None) -> Iterator[Check]:
    cells = [cell for grid in suite.grids for cell in grid.cells.values()]
    has_models = any(not model.server for cell in cells for model in cell.models)
    if has_models or any(getattr(t, "needs_device", False) for c in cells for t in c.baselines):
        yield checked("driver", machine.driver)
        yield checked("torch", machine.torch_computes)
        if site:
            yield checked("site", lambda: machine.fits_site(site))
    if has_models:
        if any(FINE_TUNED in cell.regimes and cell.training.method == "qlora" for cell in cells):
            yield checked("bitsandbytes", machine.bitsandbytes)
        yield checked("compiler", machine.compiler)
        yield checked("grammars", machine.grammars)


def jobs_at_hand(
    suite: Suite, data: DataFolders, store: Store, precision: str | None
) -> tuple[list[Job], list[Check]]:
    """With their weights downloaded, and every refusal that `run` would make."""
    faults: dict[str, str] = {}

    @contextmanager
    def noting(topic: str) -> Iterator[None]:
        try:
            with discreetly(restricted=True):
                yield
        except SpanrefError as error:
            faults.setdefault(str(error), topic)

    with _withheld_warnings() as withheld:
        jobs = gather_jobs(suite, data, precision, noting).expected(store)
    for job in jobs:
        with noting("model access"):
            job.fetch()
    if faults:
        return jobs, [Check(topic, False, fault) for fault, topic in faults.items()]
    seen = f"every example and prompt of its {len(jobs)} jobs can be used"
    if withheld:
        seen += f"; `spanref plan` shows {counted(len(withheld), 'warning')}"
    checks = [Check("data", True, seen)]
    if systems := [job.planned.at.system for job in jobs if job.needs_device]:
        checks.append(Check("model access", True, f"the weights of {listed(systems)} are here"))
    return jobs, checks


@contextmanager
def _withheld_warnings() -> Iterator[set[str]]:
    """One about a corpus may quote it."""
    withheld: set[str] = set()

    def passes(record: logging.LogRecord) -> bool:
        if record.levelno >= logging.WARNING:
            withheld.add(record.getMessage())
        return record.levelno < logging.WARNING

    log.addFilter(passes)
    try:
        yield withheld
    finally:
        log.removeFilter(passes)


def _bytes_needed(jobs: Sequence[Job]) -> int:
    largest = max((job.disk_bytes for job in jobs if isinstance(job, AdapterJob)), default=0)
    return sum(job.disk_bytes for job in jobs) + _COPIES_IN_TRAINING * largest
