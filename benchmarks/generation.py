"""One run's generation against transformers' own `generate`, at the best of its settings.

python benchmarks/generation.py STUDY DATA STORE [AXIS=VALUE | DOTTED.KEY=VALUE]...

It takes the study's last run on those axes, with any adapter from STORE. Loading is not timed.
"""

import sys
from itertools import takewhile
from pathlib import Path
from typing import Any

from spanref.harness.engines.answers import Answers
from spanref.harness.engines.base import Requests
from spanref.harness.store.store import Store
from workload import Measured, in_new_process, jobs_of, timed

PROMPTS = 32
# Looking drafts up in the prompt takes one sequence at a time.
STOCK_SETTINGS = {
    "batches of 32": (32, {}),
    "batches of 8": (8, {}),
    "prompt lookup": (1, {"prompt_lookup_num_tokens": 8}),
}


def workload(study: str, data: str, store: str, *options: str) -> tuple[Any, Any, list[list[int]]]:
    """The run, its adapter, and prompts from all over its documents, the shortest first."""
    pairs = dict(option.split("=", 1) for option in options)
    changes = {key: value for key, value in pairs.items() if "." in key}
    only = {key: value for key, value in pairs.items() if key not in changes}
    job = jobs_of(study, data, only, changes)[-1]
    every = job.encoder.prompts(job.planned)
    prompts = sorted(every[:: max(1, len(every) // PROMPTS)][:PROMPTS], key=len)
    return job, Store(Path(store)).adapter(job.needs) if job.needs else None, prompts


def ours(with_logprobs: bool, *arguments: str) -> Measured:
    job, adapter, prompts = workload(*arguments)
    with job.load(lambda *_: None) as engine:

        def complete(prompts: list[list[int]], limit: int) -> list[str]:
            answers = engine.generate(
                Requests(prompts, limit, adapter, with_logprobs=with_logprobs)
            )
            return [own.text for own in Answers(len(prompts)).collect(answers)]

        complete([prompts[0][-8:]], 4)
        return timed(complete, prompts, job.encoder.limit)


def stock(setting: str, *arguments: str) -> Measured:
    import torch
    from peft import PeftModel
    from transformers import AutoModelForCausalLM, AutoTokenizer

    (job, adapter, prompts), (size, options) = workload(*arguments), STOCK_SETTINGS[setting]
    device, folder = "cuda" if torch.cuda.is_available() else "cpu", job.chat.files.folder
    tokenizer = AutoTokenizer.from_pretrained(folder, padding_side="left")
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=job.precision).to(device)
    if adapter:
        model = PeftModel.from_pretrained(model, adapter.folder).merge_and_unload()
    stops = job.chat.stop_ids
    options = options | {"do_sample": False, "repetition_penalty": 1.0, "eos_token_id": stops}

    def complete(prompts: list[list[int]], limit: int) -> list[str]:
        texts = []
        for first in range(0, len(prompts), size):
            batch = tokenizer.pad({"input_ids": prompts[first : first + size]}, return_tensors="pt")
            written = model.generate(**batch.to(device), max_new_tokens=limit, **options)
            for ids in written[:, batch.input_ids.shape[1] :].tolist():
                texts.append(job.chat.decode([*takewhile(lambda n: n not in stops, ids)]))
        return texts

    complete([prompts[0][-8:]], 4)
    return timed(complete, prompts, job.encoder.limit)


def main(*arguments: str) -> None:
    own, seconds = in_new_process(ours, False, *arguments), []
    kept = in_new_process(ours, True, *arguments)
    print(
        f"spanref: {own.seconds:.1f} s, and {kept.seconds:.1f} s with log-probabilities", flush=True
    )
    for setting in STOCK_SETTINGS:
        theirs = in_new_process(stock, setting, *arguments)
        same = sum(a == b for a, b in zip(own.value, theirs.value, strict=True))
        seconds.append(theirs.seconds)
        print(f"{setting}: {theirs.seconds:.1f} s, {same} of {len(own.value)} the same", flush=True)
    print(f"{min(seconds) / own.seconds:.2f} times the speed of the fastest")


if __name__ == "__main__":
    main(*sys.argv[1:])
