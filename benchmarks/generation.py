"""Drafts against plain decoding, and shared examples against reading them for each prompt.

python benchmarks/generation.py DATA STORE ENGINE, where STORE has the `laptop` study's adapters.
"""

import sys
from contextlib import closing
from functools import partialmethod
from pathlib import Path
from typing import Any
from unittest.mock import patch

from spanref.harness.store.store import Store
from workload import Measured, in_new_process, prepare, timed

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
    prepared = prepare(data, {"format": fmt}, changes)
    from spanref.harness.engines import start_engine
    from spanref.harness.engines.base import Adapter

    [job], [encoder], study = prepared.runs, prepared.encoders.values(), prepared.study
    every, adapter = [request.prompt for request in encoder.requests(job)], None
    prompts = every[:: len(every) // count][:count]
    if job.adapter:
        key = prepared.adapter_keys[job.adapter]
        adapter = Adapter(Store(Path(store)).folder("adapters", key), key)
    longest, rank = max(prepared.longest.values()), adapter and study.training.rank
    engine = start_engine(prepared.engine, encoder.chat, study.generation, longest, rank)
    with closing(engine):
        engine.generate([prompts[0][-8:]], 4, adapter, lambda _: None)
        return timed(engine.generate, prompts, encoder.limit, adapter, lambda _: None)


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
