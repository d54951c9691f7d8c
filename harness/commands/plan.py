"""The `plan` command: what a study needs, what of that is stored, and what this machine lacks."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ...corpora import SpanrefError
from ...corpora.builtin.named import DataFolders, check_data_folders
from ...experiments import Plan
from ...experiments.design.grouping import grouped
from ...experiments.planning.loading import load_site
from ...experiments.planning.plan import Saving, plan_of, winners_adapter
from ...experiments.planning.suite import Suite
from ...experiments.settings.sites import Site
from ..catalogue import load_study
from ..jobs.adapter import AdapterJob
from ..jobs.base import Job, jobs_to_do
from ..jobs.gathering import StudyJobs, gather_jobs
from ..models.hardware import environment, gpu_count
from ..models.nvidia import why_no_gpu
from ..scheduling.costs import device_costs, server_costs, timed, wall_seconds
from ..scheduling.speeds import Speeds
from ..store.manifest import open_folders
from ..store.records import AdapterRecord, RunRecord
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
    devices: int | None = None,
) -> Plan:
    """The adapters and runs that `run` would need. Works with no data and no model.

    Unless `quick`, it also looks at the store, the data and the tokenizers. With a `site`, it
    plans for that cluster's devices, as `submit` does. Its time is that on so many `devices`.
    """
    suite = load_study(study, models, only, changes)
    check_data_folders(data)
    settings = load_site(site, suite) if site else None
    if devices is not None and (quick or devices < 1):
        raise SpanrefError("--devices takes a number above 0, and --quick estimates no time")
    if quick:
        return plan_of(suite.runs)
    gathered, missing = _jobs_at_hand(suite, data, settings.job_precision() if settings else None)
    _, kept = open_folders(suite.name, out, store)
    planned = replace(plan_of(gathered.suite.runs), missing=missing, devices=devices or 1)
    return _surveyed(planned, gathered, kept, settings)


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


def _surveyed(planned: Plan, gathered: StudyJobs, store: Store, site: Site | None) -> Plan:
    records, jobs = list(store.job_records()), gathered.expected(store)
    to_do = [job for job in jobs_to_do(jobs, store) if not job.stored(store)]
    known = _states(gathered, jobs, {job.key for job in to_do}, records, store)
    stored_ids = {record.id for record in records}
    states = {
        job.id: known.get(job.id, "stored, but not checked" if job.id in stored_ids else "to do")
        for job in (*planned.adapters, *planned.runs)
    }
    unchecked = len(states.keys() - known.keys())
    speeds = Speeds(store, records, _devices_meant(site), site.device if site else None)
    times = timed(to_do, speeds.of, site.resources("generate").runs_a_job if site else None)
    servers = tuple(server_costs(to_do))
    unmeasured = unchecked + len(to_do) - len(times)
    return replace(
        planned,
        states=states,
        tokens=_tokens({job.key: job for job in jobs}.values()),
        bytes_left=None if unchecked else sum(job.disk_bytes for job in to_do),
        seconds_left=wall_seconds(times, gathered, planned.devices)
        if times or not unmeasured
        else None,
        unmeasured=unmeasured,
        costs=tuple(device_costs(times)),
        servers=servers,
        saving=_saving(gathered, jobs),
    )


def _devices_meant(site: Site | None) -> Callable[[str], bool]:
    """Whether a speed that was measured on some hardware is one to plan with."""
    if site:
        return lambda hardware: not site.device or site.device.name in hardware
    here = cache(lambda: environment()["hardware"])
    return lambda hardware: hardware == here()


def _states(
    gathered: StudyJobs,
    expected: Sequence[Job],
    lacking: Collection[str],
    records: Sequence[AdapterRecord | RunRecord],
    store: Store,
) -> dict[str, str]:
    """By id, those of the jobs that are at hand."""
    stored_inputs = grouped((record.id, record.inputs) for record in records)

    def state(job: Job, name: str) -> str:
        if job.key in lacking:
            return _to_do(job, stored_inputs.get(name, []), store)
        has_diverged = not job.stored(store) and store.divergence(job.needs or job.key)
        return "diverged" if has_diverged else "stored"

    states, counted = {}, set(expected)
    for halving in gathered.halvings:
        standings = halving.heat.standings(store)
        for job in (*halving.adapters.values(), *halving.trials):
            if (standing := standings[job.needs or job.key]) != "through":
                states[job.id] = (
                    "stopped" if standing == "stopped" else "to do, unless it is stopped"
                )
    for choice in gathered.choices:
        job, adapter, _ = next(own for own in choice.options if own.job in counted)
        states[choice.id] = state(job, choice.id)
        if adapter and (winner := winners_adapter(choice.planned)):
            states[winner.id] = state(adapter, adapter.id)
    due = (job for job in gathered.due(store) if getattr(job, "round", None) is None)
    return states | {job.id: state(job, job.id) for job in due}


def _saving(gathered: StudyJobs, expected: Sequence[Job]) -> Saving | None:
    every = {job.key: job for job in gathered.jobs if isinstance(job, AdapterJob)}
    if not (every and any(part.select for part in gathered.suite.parts)):
        return None
    trained = {job.key: job.tokens.get("training", 0) for job in expected}
    return Saving(sum(trained.values()), sum(job.whole_tokens for job in every.values()))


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
            # An adapter that halving stops counts once, at its first stop.
            is_first = not (isinstance(job, AdapterJob) and job.earlier)
            sums[job.planned.setting.format].update({job.kind: int(is_first), **job.tokens})
    return tuple(
        {"format": fmt, **{column: counts[column] for column in _COLUMNS}}
        for fmt, counts in sums.items()
    )
