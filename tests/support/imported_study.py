"""A study that needs no model and has a little of everything: windows, a rename, a plug-in,
imports, a vote, a choice on development data and an external set."""

import json

import yaml
from spanref.corpora import Document, Span
from spanref.formats import get_format
from spanref.scorers.stages import gold_generations

PLUGIN = '''
from spanref.formats import Format, Parsed, register_format
from spanref.grounders import Candidate


@register_format
class Piped(Format):
    """A label and a mention on each line."""

    name = "piped"
    grounder = "ordered"

    def instruction(self, query):
        return "LABEL|mention"

    def serialise(self, query, spans):
        return "\\n".join(f"{label}|{query.text[start:end]}" for start, end, label in spans)

    def parse(self, query, output):
        lines = [line.split("|") for line in output.splitlines()]
        items = [Candidate(*line) if len(line) == 2 else f"bad line {line}" for line in lines]
        return Parsed.from_items(query, items)
'''
# The first three are in the texts, and the model makes up the last.
WORDS = ("Zulueta", "cefalea", "头痛", "Quixano")
WINDOW = 60


def documents(numbers, label):
    for n in numbers:
        text = (
            f'Zulueta {n} sin cefalea ayer.\nHoy "cefalea" y 头痛 \\\\ 🙂 en el control número {n}.'
        )
        spans = [(text.rindex("cefalea"), 7), (text.index("头痛"), 2)][: n % 3]
        yield Document(f"d{n}", text, tuple(Span(at, at + size, label) for at, size in spans))


def write_lines(path, lines):
    path.write_text("".join(json.dumps(line) + "\n" for line in lines), "utf-8")


def write_answers(path, numbers, fmt, spoil):
    gold = gold_generations([*documents(numbers, "S")], get_format(fmt), ("S",), WINDOW)
    answers = [
        {"id": g.id, "query": g.query, "output": spoil(g.output, n), "finish_reason": reason}
        for n, g in enumerate(gold)
        for reason in ["stop" if n % 7 else "length"]
    ]
    write_lines(path, answers)


def write_imported_study(folder, task=None, **changes):
    """Its plug-in is written, and loaded only when the study is."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "piped.py").write_text(PLUGIN)
    numbers = {"train": range(100, 130), "test": range(30), "extra": range(50, 62)}
    for name, own in numbers.items():
        lines = [vars(d) | {"spans": [s._asdict() for s in d.spans]} for d in documents(own, "old")]
        write_lines(
            folder / f"{name}.jsonl", [{k: d[k] for k in d if k != "tokens"} for d in lines]
        )

    def as_piped(output, n):
        lines = ["|".join(line.split("\t")[::-1]) for line in output.splitlines()]
        return "\n".join([*lines, *["S|Quixano", "Quixano Zulueta", "S|Zulueta"][n % 5 :][:1]])

    def miscopied(output, n):
        return [output.replace("Hoy", "Quixano \ud83d"), output, f"```\n{output}\n```"][n % 3]

    imported = []
    for split in ("test", "extra"):
        for fmt, written, spoil in (("piped", "tsv", as_piped), ("ixml", "ixml", miscopied)):
            write_answers(folder / f"{fmt}-{split}.jsonl", numbers[split], written, spoil)
            run = {"path": f"{fmt}-{split}.jsonl", "system": "m", "format": fmt, "split": split}
            imported.append(run)
    rename = {"rename": {"old": "S"}}
    files = {"train": "train.jsonl", "test": "test.jsonl", "development": 6, "window": WINDOW}
    external = {"external": {"extra": {"test": "extra.jsonl", **rename}}}
    study = {
        "name": "notes",
        "plugins": ["piped.py"],
        "tasks": {"notes": files | rename | external | (task or {})},
        "splits": ["test", "extra"],
        "formats": ["piped", "ixml"],
        "grounders": {"ixml": ["tag-position", "aligned"]},
        "imported": imported,
        "baselines": ["crf"],
        "sweep": {"baselines.crf.c1": [0.01, 30]},
        "select": ["baselines.crf.c1"],
        "votes": [{"system": "both", "of": {"system": "m"}, "at_least": 1}],
        "statistics": {"resamples": 50, "randomisations": 50},
    }
    kept = {key: value for key, value in (study | changes).items() if value is not None}
    (folder / "study.yaml").write_text(yaml.safe_dump(kept))
    return folder / "study.yaml"
