"""Every path that uses the device, in one study, with its throughput printed.

`make test-gpu` runs it on a GPU at the size of Llama 3.2 3B. Otherwise the model is tiny.
"""

import json
import os
from importlib.util import find_spec

import yaml
from support.needs import needs_model

needs_model()

import torch
from spanref.harness import run
from spanref.harness.models.hardware import auto_precision, environment
from support.random_models import LLAMA_3B, TINY, save_random_model

ON_GPU = "SPANREF_TEST_GPU" in os.environ
# A token is a byte here, and the paper's examples have about 1,500.
SHAPE, CHARACTERS, DOCUMENTS = (LLAMA_3B, 700, 32) if ON_GPU else (TINY, 30, 8)


def test_training_and_each_way_of_generating(write, tmp_path):
    assert torch.cuda.is_available() or not ON_GPU, "torch sees no GPU"
    model = save_random_model(tmp_path / "model", SHAPE, getattr(torch, auto_precision()))
    for split in ("train", "test"):
        texts = [f"tos {split} {n}. ".ljust(CHARACTERS, "x") for n in range(DOCUMENTS)]
        spans = [{"start": 0, "end": 3, "label": "S"}]
        write(
            f"{split}.jsonl",
            [{"id": f"{split}{n}", "text": text, "spans": spans} for n, text in enumerate(texts)],
        )
    grid = {
        "tasks": {"t": {"train": "train.jsonl", "test": "test.jsonl", "development": 2}},
        "models": {"name": "random", "path": str(model)},
        "formats": "ixml",
        "seeds": 13,
        "training": {"epochs": 3, "learning_rate": 5e-4},
        "constraints": ["none", "source"],
    }
    engines = ["transformers", *["vllm"] * bool(find_spec("vllm"))]
    parts = [
        grid | {"name": f"{name}-{drafts}", "generation": {"engine": name, "draft_tokens": drafts}}
        for name in engines
        for drafts in (0, 8)
    ]
    runs = run(write("study.yaml", yaml.safe_dump({"parts": parts})), out=tmp_path).runs

    [trained] = [json.loads(p.read_text()) for p in tmp_path.glob("store/adapters/*/record.json")]
    assert trained["losses"][-1] < trained["losses"][0]
    assert {trained["hardware"], *runs.hardware} == {environment()["hardware"]}
    assert runs.run_key.nunique() == 4 * len(engines)
    tokens = 3 * (trained["prompt_tokens"] + trained["target_tokens"])
    print(f"\n{trained['hardware']}, {auto_precision()}, random weights. Tokens a second:")
    print(f"training: {tokens / max(trained['seconds'], 0.1):,.0f}")
    for own in runs.itertuples():
        speed = own.output_tokens / max(own.generation_seconds, 0.1)
        print(f"{own.engine}, drafts {own.draft_tokens}, constraint {own.constraint}: {speed:,.0f}")
