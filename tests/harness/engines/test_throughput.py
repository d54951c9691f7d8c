"""Every path that uses the device, in one study, with its throughput printed.

`make test-gpu` runs it on a GPU at the size of Llama 3.2 3B. Otherwise the model is tiny.
"""

import json
import os
import random
from importlib.util import find_spec

import pytest
import yaml
from support.needs import needs_model

needs_model()

import torch
from spanref.experiments.settings.models import Model
from spanref.experiments.settings.training import Training
from spanref.harness import run
from spanref.harness.models.chat import Chat
from spanref.harness.models.files import locate
from spanref.harness.models.hardware import auto_precision, environment, release_memory
from spanref.harness.prompting.encoding import Example
from spanref.harness.training.trainer import train_adapter
from support.random_models import LLAMA_3B, TINY, save_random_model
from support.stock_trainer import train_stock

ON_GPU = "SPANREF_TEST_GPU" in os.environ
# A token is a byte here, and the paper's examples have about 1,500.
SHAPE, CHARACTERS, DOCUMENTS = (LLAMA_3B, 700, 32) if ON_GPU else (TINY, 30, 8)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    assert torch.cuda.is_available() or not ON_GPU, "torch sees no GPU"
    folder = tmp_path_factory.mktemp("model")
    return save_random_model(folder, SHAPE, getattr(torch, auto_precision()))


def test_training_has_the_losses_of_stock_trl(model, tmp_path):
    chat, chance = Chat(locate(Model(name="random", path=str(model)))), random.Random(0)

    def text(most):
        return chance.choices(range(3, 259), k=chance.randint(most // 4, most))

    instruction = text(CHARACTERS // 2)
    examples = [
        Example(instruction + text(2 * CHARACTERS), text(CHARACTERS)) for _ in range(2 * DOCUMENTS)
    ]
    given = chat, examples, Training(dropout=0, epochs=1, warmup=0), auto_precision(), 13
    trainers = {
        "spanref": lambda: train_adapter(*given, tmp_path, lambda *_: None),
        "stock trl": lambda: train_stock(*given),
    }
    tokens, measured = sum(example.length for example in examples), {}
    print(f"\n{environment()['hardware']}, {auto_precision()}, random weights. QLoRA:")
    for name, train in trainers.items():
        release_memory()
        if ON_GPU:
            torch.cuda.reset_peak_memory_stats()
        measured[name] = train()
        memory = f" in {torch.cuda.max_memory_allocated() / 1e9:.1f} GB" if ON_GPU else ""
        speed = tokens / sum(measured[name]["step_seconds"])
        print(f"{name}: {speed:,.0f} tokens a second{memory}")
    print(f"fused kernels: {', '.join(measured['spanref']['fused_kernels']) or 'none'}")
    ours, stock = (found["losses"] for found in measured.values())
    assert ours == pytest.approx(stock, rel=1e-4 if auto_precision() == "float32" else 0.02)


def test_training_and_each_way_of_generating(model, write, tmp_path):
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
