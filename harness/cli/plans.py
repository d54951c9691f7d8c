"""A plan on standard output."""

import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from rich.filesize import decimal

from ...analysis.wording import counted, duration
from .terminal import WIDTH, print_table

if TYPE_CHECKING:
    from ...experiments import Plan

_MOST_LISTED = 40


def _print_jobs(plan: "Plan", every: bool) -> None:
    jobs = [("train", job) for job in plan.adapters] + [(job.verb, job) for job in plan.runs]
    if len(jobs) > _MOST_LISTED and not every:
        kinds = [(verb, job.setting.task, job.setting.system, job.id) for verb, job in jobs]
        stored = Counter(kind[:3] for kind in kinds if plan.states.get(kind[3]) == "stored")
        header = ["job", "task", "system", "jobs", *(["stored"] if plan.states else [])]
        counts = Counter(kind[:3] for kind in kinds).items()
        print_table(
            header, [[*kind, str(n), str(stored[kind])][: len(header)] for kind, n in counts], 3
        )
        print("--jobs lists each one.")
        return
    factors = list(dict.fromkeys(name for job in plan.runs for name in job.factors))
    header = ["job", "id", *factors, *(["state"] if plan.states else [])]
    rows = [
        [
            verb,
            job.id,
            *(job.factors.get(name, "") for name in factors),
            plan.states.get(job.id, ""),
        ]
        for verb, job in jobs
    ]
    print_table(header, [row[: len(header)] for row in rows])


def print_plan(plan: "Plan", every_job: bool) -> None:
    _print_jobs(plan, every_job)
    if plan.tokens:
        print("\nTokens, for the jobs whose data and tokenizer are at hand")
        header = [key.replace("_", " ") for key in plan.tokens[0]]
        rows = [
            [v if isinstance(v, str) else f"{v:,}" for v in row.values()] for row in plan.tokens
        ]
        print_table(header, rows, 1)
    _print_costs(plan)
    if plan.missing:
        wrap = textwrap.TextWrapper(
            WIDTH - 2, subsequent_indent="  ", break_on_hyphens=False, break_long_words=False
        )
        print("\nMissing", *map(wrap.fill, plan.missing), sep="\n- ")

    def with_stored(planned: Sequence[Any], noun: str) -> str:
        stored = sum(plan.states.get(job.id) == "stored" for job in planned)
        return f"{len(planned)} {noun}" + (f" ({stored} stored)" if plan.states else "")

    print(f"\n{with_stored(plan.adapters, 'adapters')}, {with_stored(plan.runs, 'runs')}")
    if plan.bytes_left:
        print(f"The store will grow by about {decimal(plan.bytes_left)}.")
    for sentence in _conclusions(plan):
        print(textwrap.fill(sentence, WIDTH))


def _print_costs(plan: "Plan") -> None:
    if plan.costs:
        print("\nTime on devices, for the jobs to do")
        header = ["job", "system", "speed from", "jobs", "tokens", "a second", "device-hours"]
        rows = [
            [*names, f"{jobs:,}", f"{tokens:,}", f"{tokens / (own or 1):,.0f}", f"{own / 3600:.2f}"]
            for *names, jobs, tokens, own in plan.costs
        ]
        print_table(header, rows, 3)
    if plan.servers:
        print(
            "\nRequests to servers, for the runs to do. Tokens are estimates, at four bytes each."
        )
        header = [key.replace("_", " ") for key in plan.servers[0]._fields]
        rows = [
            [own.system, *(f"{count:,}" for count in own[1:5])]
            + [f"{price:,.2f}" if price is not None else "not stated" for price in own[5:]]
            for own in plan.servers
        ]
        print_table(header, rows, 1)


def _conclusions(plan: "Plan") -> Iterator[str]:
    if (saving := plan.saving) and saving.tokens < saving.full_grid:
        yield (
            f"The search trains on at most {saving.tokens:,} tokens, which is "
            f"{saving.tokens / saving.full_grid:.0%} of its full grid's {saving.full_grid:,}."
        )
    elif saving:
        yield "The selection trains its full grid. The key `search` can make it train less."
    if plan.seconds_left:
        rest = (
            f", and {counted(plan.unmeasured, 'job')} of unknown speed" if plan.unmeasured else ""
        )
        yield (
            f"Left: about {plan.device_hours:.1f} device-hours, or {duration(plan.seconds_left)} "
            f"on {counted(plan.devices, 'device')}{rest}."
        )
    if any(cost.speed_from == "estimate" for cost in plan.costs):
        yield (
            "A speed from `estimate` is a guess from the peaks of the site's device, and has not "
            "been measured. `spanref doctor` measures it there."
        )
    elif plan.seconds_left is None and plan.tokens:
        yield "For its time, run `spanref doctor` on the device, or give a --site with a `device`."
