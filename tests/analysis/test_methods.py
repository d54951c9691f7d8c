"""What the methods paragraph says of a task's documents."""

import pytest
import yaml
from spanref.corpora.jsonl import as_jsonl
from spanref.harness import run
from support.notes import notes

OWN_FILE = {"development": {"path": "dev.jsonl"}}


@pytest.mark.parametrize(
    ("task", "settings", "drawn"),
    [
        (OWN_FILE, {}, False),
        ({}, {}, True),
        ({"development": 2}, {}, True),
        (OWN_FILE | {"confirmation": 2}, {}, True),
        (OWN_FILE | {"max_documents": {"test": 2}}, {}, True),
        (OWN_FILE, {"training_sizes": 3}, True),
    ],
)
def test_the_split_seed_is_named_only_if_it_drew_documents(write, tmp_path, task, settings, drawn):
    for seed, split in enumerate(["train", "dev", "test"]):
        write(f"{split}.jsonl", as_jsonl(notes(seed, 6)))
    task = {"train": "train.jsonl", "test": "test.jsonl", **task}
    study = {"tasks": {"t": task}, "baselines": "gazetteer", **settings}
    run(write("study.yaml", yaml.safe_dump(study)), out=tmp_path / "out")
    assert ("split seed 13" in (tmp_path / "out/methods.txt").read_text("utf-8")) == drawn
