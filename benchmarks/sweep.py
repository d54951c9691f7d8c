"""Eight fine-tuned runs in one `spanref run`, against a process each with stock `generate`.

python benchmarks/sweep.py DATA STORE, where STORE has the `laptop` study's adapters.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

from spanref.harness import run
from spanref.harness.store.store import Store
from workload import in_new_process, laptop_jobs, timed

ONLY = {"format": ["ixml", "mjson", "tsv", "ojson"]}
CHANGES = {
    "splits": ["test", "development"],
    "tasks.*.max_documents.test": 2,
    "tasks.*.max_documents.development": 2,
    "generation.engine": "transformers",
}
BATCH = 32


def stock(
    model: Path, adapter: Path, dtype: str, prompts: list[list[int]], limit: int
) -> list[str]:
    import torch
    from peft import PeftModel
    from transformers import AutoModelForCausalLM, AutoTokenizer

    device = "cuda" if torch.cuda.is_available() else "cpu"
    tokenizer = AutoTokenizer.from_pretrained(model, padding_side="left")
    base = AutoModelForCausalLM.from_pretrained(model, dtype=dtype).to(device)
    adapted, texts = PeftModel.from_pretrained(base, adapter), []
    for first in range(0, len(prompts), BATCH):
        batch = tokenizer.pad({"input_ids": prompts[first : first + BATCH]}, return_tensors="pt")
        written = adapted.generate(**batch.to(device), max_new_tokens=limit, do_sample=False)
        texts += tokenizer.batch_decode(
            written[:, batch.input_ids.shape[1] :], skip_special_tokens=True
        )
    return texts


def ours(data: str, out: str) -> list[str]:
    """With its checks, scoring and report, which the baseline is spared."""
    keys = run("laptop", data=data, out=out, only=ONLY, changes=CHANGES).runs.run_key.unique()
    files = [Path(out, "store/runs", key, "generations.jsonl") for key in keys]
    return [json.loads(line)["output"] for path in files for line in path.read_bytes().splitlines()]


def main(data: str, store: str) -> None:
    runs = [job for job in laptop_jobs(data, ONLY, CHANGES) if job.needs]
    with tempfile.TemporaryDirectory() as out:
        kept = Store(Path(out, "store"))
        for key in {job.needs for job in runs}:
            shutil.copytree(
                Store(Path(store)).folder("adapters", key), kept.folder("adapters", key)
            )
        together, apart = timed(in_new_process, ours, data, out), []
        for job in runs:
            adapter, prompts = kept.folder("adapters", job.needs), job.encoder.prompts(job.planned)
            given = job.chat.files.folder, adapter, job.precision, prompts, job.encoder.limit
            apart.append(timed(in_new_process, stock, *given))
    seconds, texts = sum(own.seconds for own in apart), [t for own in apart for t in own.value]
    same = sum(a == b for a, b in zip(together.value, texts, strict=True))
    print(
        f"{len(apart)} runs: {seconds / together.seconds:.2f} times as fast "
        f"({together.seconds:.0f} s and {seconds:.0f} s), {same} of {len(texts)} outputs the same"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
