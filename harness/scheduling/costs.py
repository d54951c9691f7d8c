"""What the missing jobs will cost: time on devices, and requests to servers."""

import heapq
import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence

from ...experiments.design.grouping import grouped
from ...experiments.planning.plan import DeviceCost, ServerCost
from ..jobs.adapter import AdapterJob
from ..jobs.base import Job
from ..jobs.gathering import StudyJobs
from ..jobs.local_model import LocalModelJob
from ..jobs.server_run import ServerRun
from .speeds import Sourced

# The seconds that each job takes, and the speed behind them.
Timed = Mapping[Job, tuple[float, Sourced]]


def timed(
    jobs: Sequence[Job],
    speed_of: Callable[[LocalModelJob], Sourced | None],
    runs_a_start: int | None,
) -> Timed:
    """Those whose speed is known. The runs of one engine share its starts."""
    found, sharing = {}, Counter(job.loads for job in jobs)
    for job in jobs:
        if isinstance(job, LocalModelJob) and (known := speed_of(job)):
            runs = sharing[job.loads] if job.loads else 1
            starts = math.ceil(runs / (runs_a_start or runs)) / runs
            found[job] = known.speed.seconds(job.tokens) + starts * known.speed.start, known
    return found


def device_costs(jobs: Timed) -> Iterator[DeviceCost]:
    kinds = (((job.verb, job.planned.at.system, jobs[job][1].source), job) for job in jobs)
    for (verb, system, source), alike in grouped(kinds).items():
        tokens = sum(job.tokens.get("training") or job.tokens["expected_output"] for job in alike)
        seconds = sum(jobs[job][0] * job.gpus for job in alike)
        yield DeviceCost(verb, system, source, len(alike), tokens, seconds)


def wall_seconds(jobs: Timed, gathered: StudyJobs, devices: int) -> float:
    """Each stage is spread over the devices, the longest job first, and ends before the next."""
    winners = {option.job for choice in gathered.choices for option in choice.options}
    tried = {job.needs for job in gathered.jobs if job not in winners}

    def stage(job: Job) -> object:
        if isinstance(job, AdapterJob):
            return job.verb, job.round, job.round is None and job.key in tried
        return job.verb, job.gpus, job in winners

    total = 0.0
    for alike in grouped((stage(job), job) for job in jobs).values():
        lanes = [0.0] * min(max(1, devices // alike[0].gpus), len(alike))
        for seconds in sorted((jobs[job][0] for job in alike), reverse=True):
            heapq.heapreplace(lanes, lanes[0] + seconds)
        total += max(lanes)
    return total


def server_costs(jobs: Sequence[Job]) -> Iterator[ServerCost]:
    runs = (job for job in jobs if isinstance(job, ServerRun))
    for system, alike in grouped((job.source.name, job) for job in runs).items():
        counts = [job.expected_use() for job in alike]
        requests, prompts, output, limit = map(sum, zip(*counts, strict=True))
        price = alike[0].server.price
        prices = (price.of(prompts, tokens) if price else None for tokens in (output, limit))
        yield ServerCost(system, requests, prompts, output, limit, *prices)
