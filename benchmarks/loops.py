"""What `generation.stop_loops` saves on a real run, and that it cuts no gold target.

python benchmarks/loops.py DATA STORE [ENGINE], where STORE has the `laptop` study's `tsv` run.
python benchmarks/loops.py DATA checks the gold targets instead, and generates nothing.
"""

import json
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from spanref.corpora import read_builtin
from spanref.corpora.model import gold_within, labels_of
from spanref.formats import get_format
from spanref.formats.base import queries_for
from spanref.harness import list_formats
from spanref.harness.engines.answers import Answers
from spanref.harness.engines.base import Completion, Requests
from spanref.harness.engines.loops import FEWEST_TOKENS, LoopFinder
from spanref.harness.store.records import GENERATIONS
from spanref.harness.store.store import Store
from spanref.scorers.stages import evaluate_generations
from workload import jobs_of

STUDY, ONLY = "laptop", {"format": "tsv", "regime": "fine-tuned"}
CORPORA = ("distemist", "medprocner", "symptemist")


def compare(data: str, folder: str, engine: str = "transformers") -> None:
    """Only outputs long enough to be cut are generated again. The rest are the stored run's."""
    job, store = jobs_of(STUDY, data, ONLY, {})[-1], Store(Path(folder))
    if not (key := job.stored(store)):
        sys.exit(f"{folder} lacks the run: spanref run laptop --only format=tsv")
    lines = (store.folder("runs", key) / GENERATIONS).read_bytes().splitlines()
    stored = [
        Completion(line["output"], line["finish_reason"], line["output_tokens"])
        for line in map(json.loads, lines)
    ]
    long = [number for number, done in enumerate(stored) if (done.tokens or 0) >= FEWEST_TOKENS]
    job = jobs_of(STUDY, data, ONLY, {"generation.engine": engine})[-1]
    prompts = job.encoder.prompts(job.planned)
    plain = Requests([prompts[n] for n in long], job.encoder.limit, store.adapter(job.needs))
    stopping = replace(
        plain, loop_finder=lambda n: LoopFinder(job.numbered[long[n]][0], job.encoder.fmt, job.chat)
    )
    tokens = []
    with job.load(lambda *_: None) as loaded:
        for title, requests in (("without", plain), ("with", stopping)):
            again = dict(
                zip(long, Answers(len(long)).collect(loaded.generate(requests)), strict=True)
            )
            completions = [again.get(number, done) for number, done in enumerate(stored)]
            tokens.append(sum(done.tokens or 0 for done in completions))
            print(
                f"{title} stop_loops: {tokens[-1]} tokens, {scored(job, completions)}", flush=True
            )
    print(f"tokens saved: {tokens[0] - tokens[1]}, or {1 - tokens[1] / tokens[0]:.1%}")


def scored(job: Any, completions: list[Completion]) -> str:
    task = job.study.tasks[job.planned.at.task]
    found = evaluate_generations(
        job.data.splits["test"],
        job.generations(completions),
        job.encoder.fmt,
        job.data.labels,
        protocol=task.protocol_of("test"),
        window=task.window,
    ).as_dict()
    return (
        f"F1 {found['f1']:.4f}; of {found['queries']} outputs {found['queries_truncated']} reached "
        f"the limit and {found['queries_looped']} were stopped"
    )


def check_gold(data: str) -> None:
    """On whole documents, in every format, with the model's tokenizer."""
    chat = jobs_of(STUDY, data, ONLY, {})[-1].chat
    formats = [get_format(entry["name"]) for entry in list_formats()]
    for name in CORPORA:
        documents = [d for part in ("train", "test") for d in read_builtin(name, part, Path(data))]
        labels, targets, cut = labels_of(documents), 0, 0
        for fmt in formats:
            for document in documents:
                for query in queries_for(document, fmt, labels, None):
                    ids = chat.target_ids(fmt.serialise(query, gold_within(document, query)))
                    targets += 1
                    cut += LoopFinder(query, fmt, chat)(ids) is not None
        print(f"{name}: {cut} of {targets} gold targets are cut", flush=True)


if __name__ == "__main__":
    (compare if sys.argv[2:] else check_gold)(*sys.argv[1:])
