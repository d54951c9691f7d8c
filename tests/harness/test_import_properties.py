"""Gold that comes back as predictions scores 1, by each way in, under any labels and renaming."""

import random
from pathlib import Path

import pytest
import yaml
from spanref.corpora import Document, Span
from spanref.corpora.model import labels_of
from spanref.corpora.reading import renamed
from spanref.formats import get_format
from spanref.formats.registry import FORMATS, fitting_grounders
from spanref.grounders.registry import GROUNDERS
from spanref.harness import convert, run
from spanref.scorers.stages import gold_generations
from support.imported_study import write_lines

RENAMES = {
    "none": {},
    "plain": {"A": "X"},
    "merge": {"A": "B"},
    "chain": {"A": "B", "B": "C"},
    "onward": {"A": "B", "B": "X"},
    "swap": {"A": "B", "B": "A"},
    "cycle": {"A": "B", "B": "C", "C": "A"},
}
# Each grounder, with a format that supplies what it needs.
FORMAT_OF = {
    grounder: next(f for f in FORMATS.names() if grounder in fitting_grounders(get_format(f)))
    for grounder in GROUNDERS.names()
}


def corpus(chance):
    """No word is part of another, so that every grounder can find each mention."""
    documents = []
    for number in range(6):
        words = [f"w{word}x" for word in chance.sample(range(100, 999), 12)]
        text = "".join(word + (".\n" if n % 3 == 2 else ", ") for n, word in enumerate(words))
        chosen = sorted(chance.sample(range(12), chance.randint(3, 6) if number else 0))
        labels = chance.sample("ABC" * 2, 6) if number > 1 else "ABCABC"
        spans = (Span(7 * n, 7 * n + 5, label) for n, label in zip(chosen, labels, strict=False))
        documents.append(Document(f"d{number}", text, tuple(spans)))
    return documents


def write_answers(name, documents, fmt, window, as_batch):
    found = gold_generations(documents, get_format(fmt), tuple(labels_of(documents)), window)
    lines = [{"id": g.id, "query": g.query, "output": g.output} for g in found]
    if as_batch:
        bodies = ({"choices": [{"message": {"content": g.output}}]} for g in found)
        lines = [
            {"custom_id": f"{g.id}-q{g.query}", "response": {"body": body}}
            for g, body in zip(found, bodies, strict=True)
        ]
    write_lines(Path(name), lines)


@pytest.fixture(params=[(name, seed) for name in RENAMES for seed in range(2)], ids=str)
def case(request, tmp_path, monkeypatch):
    """The gold, written as a corpus and as each kind of import, and a task's random settings."""
    monkeypatch.chdir(tmp_path)
    chance = random.Random(str(request.param))
    gold, rename = corpus(chance), RENAMES[request.param[0]]
    labels = [*labels_of(renamed(gold, rename, ""))]
    task = {
        "rename": rename,
        "labels": chance.choice([None, chance.sample(labels, chance.randint(1, len(labels)))]),
        "window": chance.choice([None, 25, 50]),
        "protocol": chance.choice(["strict", "official"]),
    }
    for name in ("gold.jsonl", "spans.tsv", "spans.json", "brat"):
        convert(gold, name)
    for fmt in sorted({*FORMAT_OF.values()}):
        write_answers(f"{fmt}.jsonl", gold, fmt, task["window"], chance.random() < 0.5)
    return {key: value for key, value in task.items() if value}


def test_in_a_study(case, bare_reports):
    formats = sorted({*FORMAT_OF.values()})
    spans = {"own": "gold.jsonl", "table": "spans.tsv", "studio": "spans.json", "brat": "brat"}
    study = {
        "tasks": {"t": {"test": "gold.jsonl", **case}},
        "formats": formats,
        "grounders": {f: [g for g in FORMAT_OF if FORMAT_OF[g] == f] for f in formats},
        "imported": [
            *({"path": f"{fmt}.jsonl", "system": "m", "format": fmt} for fmt in formats),
            *({"predictions": path, "system": name} for name, path in spans.items()),
        ],
        "votes": [{"system": "all", "of": {"system": ["m", *spans]}}],
        "statistics": {"resamples": 10},
    }
    Path("s.yaml").write_text(yaml.safe_dump(study))
    runs = run("s.yaml").runs
    assert {*runs.grounder} > {*FORMAT_OF}
    assert runs.query("f1 != 1")[["system", "grounder", "f1"]].values.tolist() == []


def test_in_commands(case, cli):
    options = [f"--rename={old}={new}" for old, new in case.get("rename", {}).items()]
    options += [f"--label={label}" for label in case.get("labels", ())]
    options += ["--protocol", case["protocol"], "--json"]
    for name in ("gold.jsonl", "spans.tsv", "spans.json", "brat"):
        assert cli("score", "gold.jsonl", name, *options).json()["f1"] == 1
    options += ["--window", case["window"]] if "window" in case else []
    for grounder, fmt in FORMAT_OF.items():
        how = ["--format", fmt, "--grounder", grounder, *options]
        assert cli("evaluate", "gold.jsonl", f"{fmt}.jsonl", *how).json()["f1"] == 1, grounder
