"""Drafts against plain decoding, and shared examples against reading them for each prompt.

python benchmarks/generation.py DATA STORE ENGINE, where STORE has the `laptop` study's adapters.
"""

import sys
from functools import partialmethod
from pathlib import Path
from typing import Any
from unittest.mock import patch

from spanref.harness.engines.answers import Answers
from spanref.harness.engines.base import Requests
from spanref.harness.store.store import Store
from workload import Measured, in_new_process, laptop_jobs, timed

DRAFT_TOKENS = 8


def without_reuse(engine: str) -> Any:
    if engine == "transformers":
        return patch("spanref.harness.engines.transformers_engine.shared_prefix", lambda _: 0)
    from vllm import LLM

    return patch.object(LLM, "__init__", partialmethod(LLM.__init__, enable_prefix_caching=False))


def measure(
    data: str, store: str, regime: str, fmt: str, count: int, settings: dict[str, Any]
) -> Measured:
    """Times `count` prompts from all over the test set, once the weights are loaded."""
    changes = {"regimes": regime, "example_seeds": 13, "generation": settings}
    job = laptop_jobs(data, {"format": fmt}, changes)[-1]
    every = job.encoder.prompts(job.planned)
    adapter = Store(Path(store)).adapter(job.needs) if job.needs else None
    with job.load(lambda *_: None) as engine:

        def complete(prompts: list[list[int]], limit: int) -> list[Any]:
            return Answers(len(prompts)).collect(engine.generate(Requests(prompts, limit, adapter)))

        complete([every[0][-8:]], 4)
        return timed(complete, every[:: len(every) // count][:count], job.encoder.limit)


def measure_without_reuse(*arguments: Any) -> Measured:
    with without_reuse(arguments[-1]["engine"]):
        return measure(*arguments)


def show(title: str, ours: Measured, baseline: Measured) -> None:
    same = sum(a.text == b.text for a, b in zip(ours.value, baseline.value, strict=True))
    print(
        f"{title}: {baseline.seconds / ours.seconds:.2f} times as fast ({ours.seconds:.1f} s and "
        f"{baseline.seconds:.1f} s), {same} of {len(ours.value)} outputs the same",
        flush=True,
    )


def main(data: str, store: str, engine: str) -> None:
    for concurrency, count in ((1, 16), (32, 32)):
        work = data, store, "fine-tuned", "ixml", count
        plain = {"engine": engine, "concurrency": concurrency}
        drafted = in_new_process(measure, *work, plain | {"draft_tokens": DRAFT_TOKENS})
        show(f"drafts, {concurrency} at once", drafted, in_new_process(measure, *work, plain))
    work = data, store, "three-shot", "mjson", 32, {"engine": engine}
    show("three-shot", in_new_process(measure, *work), in_new_process(measure_without_reuse, *work))


if __name__ == "__main__":
    main(*sys.argv[1:])
