"""How long the missing jobs will take, at the speed of like jobs in the store."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from ..jobs.base import Job
from ..store.records import AdapterRecord, RunRecord


def time_left(
    jobs: Iterable[Job], records: Iterable[AdapterRecord | RunRecord]
) -> tuple[float, int]:
    """The seconds, and how many of the jobs they cover."""
    seconds: dict[object, float] = defaultdict(float)
    tokens: dict[object, float] = defaultdict(float)
    for record in records:
        if record.seconds is not None and record.timed_tokens:
            seconds[_likeness(record.inputs)] += record.seconds
            tokens[_likeness(record.inputs)] += record.timed_tokens
    estimates = []
    for job in jobs:
        if job.tokens and tokens[like := _likeness(job.inputs)]:
            timed = job.tokens.get("training") or job.tokens["expected_output"]
            estimates.append(timed * seconds[like] / tokens[like])
    return sum(estimates), len(estimates)


def _likeness(inputs: Mapping[str, Any]) -> object:
    method = inputs.get("training", {}).get("method")
    return inputs.get("model_revision"), inputs.get("precision"), method, inputs.get("engine")
