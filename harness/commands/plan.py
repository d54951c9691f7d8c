"""What a study needs, what of that is stored, and what this machine lacks."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, TypeVar

from ...corpora import SpanrefError
from ...corpora.builtin import DataFolders
from ...experiments import Plan
from ...experiments.jobs import AdapterJob, RunJob, runs_of
from ...experiments.suite import Suite
from ...experiments.tasks import load_task
from ..jobs.estimates import time_left
from ..jobs.outside import OutsideExecutor, is_outside
from ..jobs.tagger_run import tagging_executors
from ..libraries import set_up_libraries
from ..scheduling.starting import Tasks
from ..store.store import Kind, Store, key_of

if TYPE_CHECKING:
    from ..jobs.adapter import Prepared

T = TypeVar("T")

_TOKENS = ("training", "prompts", "expected_output", "output_limit")


def survey(
    plan: Plan, suite: Suite, data: DataFolders, store: Store, precision: str | None
) -> Plan:
    """`precision` is given where the jobs will run on another machine."""
    missing: dict[str, None] = {}
    tasks = _load_what_is_at_hand(suite, data, missing)
    possible = {
        part.name: [
            run
            for run in runs_of(part)
            if (task := tasks[part.name].get(run.setting.task)) and run.split not in task.absent
        ]
        for part in suite.parts
    }
    prepared = _prepare_local_runs(suite, possible, tasks, missing, precision)
    by_id: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for record in (*store.records("adapters"), *store.records("runs")):
        by_id[record["id"]].append(record["inputs"])
    states = {
        job.id: "stored, but not checked" if by_id[job.id] else "to do"
        for job in (*plan.adapters, *plan.runs)
    }

    to_do: dict[str, tuple[dict[str, Any], int]] = {}

    def state(kind: Kind, name: str, inputs: dict[str, Any], tokens: int) -> str:
        if store.has(kind, key_of(inputs)):
            return "stored"
        to_do[name] = inputs, tokens
        others = [[key for key in inputs if inputs[key] != old.get(key)] for old in by_id[name]]
        return f"to do; stored with other {', '.join(min(others, key=len))}" if others else "to do"

    for part in prepared:
        for job in part.adapter_keys:
            states[job.id] = state("adapters", job.id, part.adapter_inputs(job), _seen(part, job))
        for run in part.runs:
            key = part.adapter_keys[run.adapter] if run.adapter else None
            # Hashing every adapter, as a run does, would take minutes.
            stored = key and store.has("adapters", key) and store.record("adapters", key)
            weights = stored["weights_sha256"] if stored else key
            inputs = part.run_inputs(run, weights)
            states[run.id] = state("runs", run.id, inputs, part.requests[run].targets)
    for own in suite.parts:
        for run in (run for run in possible[own.name] if is_outside(run, own)):
            start = partial(OutsideExecutor, own, [run], tasks[own.name], store)
            if executor := _attempt(missing, "a run would stop", start):
                states[run.id] = "stored" if executor.stored()[run]["run"] else "to do"
        start = partial(
            tagging_executors, own, possible[own.name], tasks[own.name], store, precision
        )
        for tagging in _attempt(missing, "a run would stop", start) or ():
            states |= {w.job.id: "stored" if w.is_stored() else "to do" for w in tagging.work()}
    seconds, measured = time_left(to_do.values(), store)
    unmeasured = sum(own != "stored" for own in states.values()) - measured
    return replace(
        plan,
        states=states,
        tokens=_tokens(prepared),
        missing=tuple(missing),
        seconds_left=seconds if measured or not unmeasured else None,
        unmeasured=unmeasured,
    )


def _attempt(missing: dict[str, None], topic: str, step: Callable[[], T]) -> T | None:
    try:
        return step()
    except SpanrefError as error:
        missing[f"{topic}: {error}"] = None
        return None


def _load_what_is_at_hand(suite: Suite, data: DataFolders, missing: dict[str, None]) -> Tasks:
    tasks: Tasks = {part.name: {} for part in suite.parts}
    for part in suite.parts:
        for name in part.tasks:
            if task := _attempt(missing, "data", partial(load_task, part, name, data)):
                tasks[part.name][name] = task
                missing |= dict.fromkeys(f"data: {reason}" for reason in task.absent.values())
    return tasks


def _prepare_local_runs(
    suite: Suite,
    possible: dict[str, list[RunJob]],
    tasks: Tasks,
    missing: dict[str, None],
    precision: str | None,
) -> list["Prepared"]:
    models = {(m.path, m.revision): m for p in suite.parts for m in p.models if not m.server}
    training = any(run.adapter for part in suite.parts for run in runs_of(part))
    if not models or not _attempt(
        missing, "libraries", lambda: set_up_libraries(training=training) or True
    ):
        return []
    from ..jobs.adapter import Prepared, Tokenisations
    from ..models.hardware import device

    shared, prepared = Tokenisations(), []
    reachable = {
        at for at, m in models.items() if _attempt(missing, "model access", partial(shared.chat, m))
    }
    for part in suite.parts:
        systems = {
            m.name for m in part.models if not m.server and (m.path, m.revision) in reachable
        }
        runs = [run for run in possible[part.name] if run.setting.system in systems]
        prepare = partial(Prepared, part, runs, tasks[part.name], shared, precision)
        prepared.append(_attempt(missing, "a run would stop", prepare))
    if device() == "cpu" and precision is None:
        missing["GPU: none is visible, so jobs would run on the CPU"] = None
    elif precision != "float32" and not find_spec("vllm"):
        missing["libraries: vLLM is not installed, so generation would be slow"] = None
    return [part for part in prepared if part]


def _seen(part: "Prepared", job: AdapterJob) -> int:
    examples = part.examples[job.setting]
    return round((examples.prompts + examples.targets) * part.study.training.epochs)


def _tokens(prepared: list["Prepared"]) -> tuple[dict[str, Any], ...]:
    """Training counts every epoch. The expected output is that of the gold targets."""
    jobs: dict[str, tuple[str, dict[str, int]]] = {}
    for part in prepared:
        for job in part.adapter_keys:
            jobs[job.id] = job.setting.format, {"adapters": 1, "training": _seen(part, job)}
        for run, requests in part.requests.items():
            most = requests.queries * part.encoders[run.setting].limit
            sizes = dict(zip(_TOKENS[1:], (requests.prompts, requests.targets, most), strict=True))
            jobs[run.id] = run.setting.format, {"runs": 1, **sizes}
    sums: dict[str, Counter[str]] = defaultdict(Counter)
    for fmt, counts in jobs.values():
        sums[fmt].update(counts)
    columns = ("adapters", "runs", *_TOKENS)
    return tuple({"format": fmt, **{key: own[key] for key in columns}} for fmt, own in sums.items())
