"""A study that the tiny model can learn."""

import json

import yaml

TASK = {"train": "train.jsonl", "test": "test.jsonl", "development": 2}
TRAINING = {"rank": 8, "alpha": 16, "learning_rate": 0.01, "epochs": 20, "batch_size": 4}
PROMPT = {"wording": "{labels} {format} [{text}]", "instructions": {"tsv": "T", "ojson": "O"}}
SHORT_STUDY = {
    "regimes": ["fine-tuned", "two-shot"],
    "example_seeds": [13],
    "training": {"rank": 8, "dropout": 0.1, "learning_rate": 0.01, "epochs": 10, "batch_size": 4},
    "generation": {"engine": "transformers", "concurrency": 2},
    "contrasts": [],
}
RATE = "training.learning_rate"
# Four adapters of eight steps, which are stopped after two and after four.
HALVED = SHORT_STUDY | {
    "regimes": "fine-tuned",
    "formats": "tsv",
    "seeds": [13, 17],
    "training": SHORT_STUDY["training"] | {"method": "lora", "epochs": 4},
    "sweep": {RATE: [1e-6, 1e-5, 1e-4, 1e-3]},
    "select": RATE,
    "search": {"seeds": 1, "halving": [{"after": 0.25, "keep": 2}, {"after": 0.5, "keep": 1}]},
}


def write_study(folder, model, text="Con tos {}.", **changes):
    folder.mkdir(exist_ok=True)
    span = {"start": 4, "end": 7, "label": "S"}
    for part, numbers in (("train", range(10, 20)), ("test", range(20, 28))):
        lines = [{"id": f"d{n}", "text": text.format(n), "spans": [span]} for n in numbers]
        (folder / f"{part}.jsonl").write_text("\n".join(map(json.dumps, lines)))
    study = {
        "description": "<script>alert(1)</script>",
        "tasks": {"=task": TASK},
        "models": [{"name": "tiny", "path": str(model)}],
        "formats": ["tsv", "ojson"],
        "regimes": ["fine-tuned", "zero-shot", "two-shot"],
        "seeds": [13],
        "example_seeds": [13, 17],
        "prompts": {"p": PROMPT},
        "training": TRAINING,
        "generation": {"engine": "transformers"},
        "contrasts": [
            {"a": {"regime": "fine-tuned"}, "b": {"regime": "zero-shot"}, "family": "tuning"},
            {"a": "tsv", "b": "ojson"},
        ],
    }
    (folder / "study.yaml").write_text(yaml.safe_dump(study | changes))
    return folder / "study.yaml"


def stored(out, pattern):
    return {path.relative_to(out): path.read_bytes() for path in out.glob(f"store/*/*/{pattern}")}
