"""A study of two models, two seeds and two tasks, whose outputs have faults of every kind."""

import random
from dataclasses import replace

import yaml
from spanref.formats import get_format
from spanref.harness import convert
from spanref.scorers.stages import gold_generations

from .imported_study import write_lines
from .notes import marked

LABELS, WINDOW = ("PER", "PERSONA", "LOC"), 45
WORDS = ("Orla", "Venn", "Oslo", "Lima", "Tobin")
GROUNDERS = {
    "tsv": ["count-matched", "ordered+case+lenient"],
    "ojson": ["offset"],
    "tags": ["tag-position", "aligned"],
}


def corpus(chance):
    def piece():
        word = chance.choice(WORDS)
        return (word, chance.choice(LABELS)) if chance.random() < 0.5 else word

    documents = [
        marked(f"d{n}", *(p for _ in range(6) for p in ("and ", piece(), ". "))) for n in range(12)
    ]
    return [
        *documents,
        marked("no-gold", "Oslo rains."),
        marked("arabic", "زار ", ("عمان", "LOC"), " أمس."),
    ]


def miswritten(document, chance):
    def spoiled(span):
        wrong = span._replace(label=chance.choice(LABELS)), span._replace(start=span.start - 4)
        return chance.choice([span, span, span, *wrong])

    spans = {spoiled(span) for span in document.spans if chance.random() < 0.85}
    extra = {marked("", (document.text[:3], "LOC")).spans[0]} if chance.random() < 0.5 else set()
    return replace(document, spans=tuple(sorted(spans | extra)))


def answer(generation, chance):
    output, reason = generation.output, "stop"
    output = output.replace("Oslo", "OSLO") if chance.random() < 0.3 else output
    damage = chance.randrange(14)
    if damage == 0:
        output, reason = output[: len(output) // 2], chance.choice(["length", "loop"])
    elif damage == 1:
        output, reason = "", "content_filter"
    elif damage < 7:
        old, new = [
            ("LOC", "CITY"),
            ("Venn", "Ven"),
            ("\t", " "),
            ("Lima", "Peru"),
            ('"end"', '"to"'),
        ][damage - 2]
        output = output.replace(old, new)
    elif damage == 7:
        output = f"```\n{output}\n```"
    return {
        "id": generation.id,
        "query": generation.query,
        "output": output,
        "finish_reason": reason,
    }


def write_faulty_study(folder):
    chance, imported, tasks = random.Random(13), [], {}
    for task, protocol, window in (("t", "strict", WINDOW), ("u", "official", None)):
        convert(gold := corpus(chance), folder / f"{task}.jsonl")
        tasks[task] = {
            "test": f"{task}.jsonl",
            "labels": [*LABELS],
            "protocol": protocol,
            "window": window,
        }
        convert([miswritten(document, chance) for document in gold], folder / f"{task}-spans.jsonl")
        imported.append({"predictions": f"{task}-spans.jsonl", "system": "tagger", "task": task})
        for system, seed, fmt in ((m, s, f) for m in "ab" for s in (1, 2) for f in GROUNDERS):
            written = [miswritten(document, chance) for document in gold]
            found = gold_generations(written, get_format(fmt), LABELS, window)
            write_lines(
                path := folder / f"{task}{system}{seed}{fmt}.jsonl",
                [answer(g, chance) for g in found],
            )
            run = {
                "system": system,
                "seed": seed,
                "format": fmt,
                "task": task,
                "regime": "fine-tuned",
            }
            imported.append({"path": path.name, **run})
    study = {
        "tasks": tasks,
        "formats": [*GROUNDERS],
        "grounders": GROUNDERS,
        "imported": imported,
        "failed_answers": "count",
        "contrasts": [{"a": "tsv", "b": "tags", "family": "f"}],
        "tables": {
            "pooled": {
                "measures": ["rejected", "other_labels", "omitted"],
                "pool": ["task", "system"],
            }
        },
        "statistics": {"resamples": 50, "randomisations": 50},
    }
    (folder / "study.yaml").write_text(yaml.safe_dump(study))
    return folder / "study.yaml"
