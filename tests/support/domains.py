"""A study of three tasks whose labels overlap in part."""

import yaml
from spanref.corpora.jsonl import as_jsonl

from support.notes import marked

# Each task's mention of a person, and its other label with a mention of that.
DOMAINS = {
    "music": ("Ana", "song", "Imagine"),
    "law": ("Ana", "court", "Assize"),
    "space": ("Luis", "planet", "Saturn"),
}
SPLITS = {"train": range(12), "development": range(20, 24), "test": range(30, 42)}


def documents(task, split, tail=""):
    person, label, mention = DOMAINS[task]
    return [
        marked(f"d{n}", (person, "person"), " on ", (mention, label), f" in {task} {n}{tail}")
        for n in SPLITS[split]
    ]


def write_domains(folder, tasks=DOMAINS, each=None, **keys):
    """`each` has further keys for some of the tasks."""
    for task in DOMAINS:
        for split in SPLITS:
            (folder / f"{task}-{split}.jsonl").write_text(as_jsonl(documents(task, split)))
    files = {
        task: {split: {"path": f"{task}-{split}.jsonl"} for split in SPLITS}
        | (each or {}).get(task, {})
        for task in tasks
    }
    study = {"tasks": files, "statistics": {"resamples": 50, "randomisations": 99}, **keys}
    (folder / "study.yaml").write_text(yaml.safe_dump(study, sort_keys=False))
    return folder / "study.yaml"
