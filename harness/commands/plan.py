"""The `plan` command: what a study needs, what of that is stored, and what this machine lacks."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ...corpora import SpanrefError
from ...corpora.builtin.named import DataFolders, check_data_folders
from ...experiments import Plan
from ...experiments.planning.loading import load_site
from ...experiments.planning.plan import plan_of
from ...experiments.planning.suite import Suite
from ..catalogue import load_study
from ..jobs.base import Job
from ..jobs.gathering import StudyJobs, gather_jobs, jobs_to_do
from ..models.hardware import gpu_count
from ..models.nvidia import why_no_gpu
from ..scheduling.estimates import time_left
from ..store.manifest import open_folders
from ..store.store import Store

_COLUMNS = ("adapters", "runs", "training", "prompts", "expected_output", "output_limit")


def plan(
    study: str | Path,
    *,
    data: DataFolders = None,
    out: str | Path | None = None,
    store: str | Path | None = None,
    models: Sequence[str] = (),
    only: Mapping[str, Any] | None = None,
    changes: Mapping[str, Any] | None = None,
    quick: bool = False,
    site: str | Path | None = None,
) -> Plan:
    """The adapters and runs that `run` would need. Works with no data and no model.

    Unless `quick`, it also looks at the store, the data and the tokenizers. With a `site`, it
    plans for that cluster's devices, as `submit` does.
    """
    suite = load_study(study, models, only, changes)
    check_data_folders(data)
    precision = load_site(site, suite).job_precision() if site else None
    if quick:
        return plan_of(suite.runs)
    gathered, missing = _jobs_at_hand(suite, data, precision)
    _, kept = open_folders(suite.name, out, store)
    return _surveyed(replace(plan_of(gathered.suite.runs), missing=missing), gathered, kept)


def _jobs_at_hand(
    suite: Suite, data: DataFolders, precision: str | None
) -> tuple[StudyJobs, tuple[str, ...]]:
    """The jobs that `run` would make, and all that is missing where it would stop at the first."""
    topics: dict[str, str] = {}

    @contextmanager
    def noting(topic: str) -> Iterator[None]:
        try:
            yield
        except SpanrefError as error:
            topics.setdefault(str(error), topic)

    gathered = gather_jobs(suite, data, precision, noting)
    topics |= dict.fromkeys([*gathered.absent, *gathered.suite.left_out], "data")
    if any(not model.server for part in suite.parts for model in part.models):
        with noting("libraries"):
            if not gpu_count() and precision is None:
                topics[why_no_gpu() or "none is visible, so jobs would run on the CPU"] = "GPU"
            elif precision != "float32" and not find_spec("vllm"):
                topics["vLLM is not installed, so generation would be slow"] = "libraries"
    return gathered, tuple(f"{topic}: {fault}" for fault, topic in topics.items())


def _surveyed(planned: Plan, gathered: StudyJobs, store: Store) -> Plan:
    records, jobs = list(store.job_records()), gathered.expected(store)
    stored_inputs: dict[str, list[Mapping[str, Any]]] = defaultdict(list)
    for record in records:
        stored_inputs[record.id].append(record.inputs)
    states = {
        job.id: "stored, but not checked" if stored_inputs[job.id] else "to do"
        for job in (*planned.adapters, *planned.runs)
    }
    chosen_id = {o.job: choice.planned.id for choice in gathered.choices for o in choice.options}
    by_id = {chosen_id.get(job) or job.planned.id: job for job in jobs}
    lacking = {job.key for job in jobs_to_do(jobs, store) if not job.stored(store)}
    to_do = {name: job for name, job in by_id.items() if job.key in lacking}
    for name, job in by_id.items():
        if name in to_do:
            states[name] = _to_do(job, stored_inputs[name], store)
        elif not job.stored(store) and store.divergence(job.needs or job.key):
            states[name] = "diverged"
        else:
            states[name] = "stored"
    distinct = {job.key: job for job in to_do.values()}.values()
    seconds, measured = time_left(distinct, records)
    unchecked = len(states) - len(by_id)
    unmeasured = unchecked + len(distinct) - measured
    return replace(
        planned,
        states=states,
        tokens=_tokens({job.key: job for job in by_id.values()}.values()),
        bytes_left=None if unchecked else sum(job.disk_bytes for job in distinct),
        seconds_left=seconds if measured or not unmeasured else None,
        unmeasured=unmeasured,
    )


def _to_do(job: Job, earlier: Sequence[Mapping[str, Any]], store: Store) -> str:
    """For a job that costs tokens, it says how the nearest stored one with its id differs."""
    inputs = job.inputs
    if job.needs and (trained := store.trained(job.needs)):
        inputs = inputs | {"adapter": trained.weights_sha256}
    differences = [[key for key in inputs if inputs[key] != old.get(key)] for old in earlier]
    nearest = min(differences, key=len, default=[])
    return f"to do; stored with other {', '.join(nearest)}" if nearest and job.tokens else "to do"


def _tokens(jobs: Iterable[Job]) -> tuple[dict[str, Any], ...]:
    """Training counts every epoch. The expected output is that of the gold targets."""
    sums: dict[str, Counter[str]] = defaultdict(Counter)
    for job in jobs:
        if job.tokens:
            sums[job.planned.setting.format].update({job.kind: 1, **job.tokens})
    return tuple(
        {"format": fmt, **{column: counts[column] for column in _COLUMNS}}
        for fmt, counts in sums.items()
    )
