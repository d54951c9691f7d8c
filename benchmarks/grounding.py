"""How much gold the grounders recover on the shared tasks, and how fast `ordered` is.

python benchmarks/grounding.py DATA. The comparison with LangExtract needs
`pip install langextract==1.7.1`.
"""

import logging
import random
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from importlib import import_module
from importlib.util import find_spec
from statistics import fmean

from spanref.corpora import Document, Query, Span, read_builtin
from spanref.corpora.model import labels_of, target_order
from spanref.formats import get_format
from spanref.grounders import Candidate, get_grounder
from spanref.harness import evaluate, roundtrip
from spanref.scorers import Generation

CORPORA = ("distemist", "medprocner", "symptemist")
SEEDS, REPEATS = range(5), 10_000


def thinned(corpus: Sequence[Document], seed: int) -> list[Document]:
    """Three mentions in ten are dropped."""
    chance = random.Random(seed)
    return [
        replace(d, spans=tuple(span for span in target_order(d.spans) if chance.random() >= 0.3))
        for d in corpus
    ]


def grounded_when_shuffled(corpus: Sequence[Document], grounder: str) -> int:
    chance, labels, lists = random.Random(13), labels_of(corpus), []
    for document in corpus:
        spans = target_order(document.spans)
        chance.shuffle(spans)
        query = Query(document.id, 0, document.text, labels)
        lists.append(Generation(document.id, get_format("tsv").serialise(query, spans)))
    found = evaluate(corpus, lists, "tsv", grounder=grounder)
    return sum(item.span is not None for trace in found.traces for item in trace.candidates)


def miscopied(corpus: Sequence[Document], seed: int) -> Iterator[Generation]:
    """ixml with 1% of the characters outside the spans changed, dropped or added."""
    chance, labels = random.Random(seed), labels_of(corpus)
    for document in corpus:
        inside = {at for start, end, _ in document.spans for at in range(start, end)}
        pieces, moved = [], [0]
        for at, character in enumerate(document.text):
            other = chance.choice(document.text)
            noisy = at not in inside and chance.random() < 0.01
            pieces.append(chance.choice([other, "", character + other]) if noisy else character)
            moved.append(moved[-1] + len(pieces[-1]))
        spans = target_order(Span(moved[a], moved[b], label) for a, b, label in document.spans)
        query = Query(document.id, 0, "".join(pieces), labels)
        yield Generation(document.id, get_format("ixml").serialise(query, spans))


def recovery(corpus: Sequence[Document]) -> Iterator[tuple[str, str]]:
    for grounder in ("count-matched", "ordered"):
        whole = roundtrip(corpus, "tsv", grounder=grounder).score.recall
        thin = (roundtrip(thinned(corpus, s), "tsv", grounder=grounder).score.recall for s in SEEDS)
        yield f"{grounder}: all, thinned", f"{whole:.2%}, {fmean(thin):.2%}"
        yield f"{grounder}: grounded when shuffled", str(grounded_when_shuffled(corpus, grounder))
    copies = list(miscopied(corpus, 13))
    for grounder in ("tag-position", "aligned"):
        found = evaluate(corpus, copies, "ixml", grounder=grounder)
        yield f"{grounder}: miscopied", f"{found.score.recall:.2%}"


def seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def ground(text: str, mentions: Sequence[str]) -> object:
    candidates = [Candidate("X", mention) for mention in mentions]
    return get_grounder("ordered").ground(Query("d", 0, text, ("X",)), candidates, None)


def speed(corpus: Sequence[Document]) -> str:
    if not find_spec("langextract"):
        return "not timed, because it is not installed"
    resolver = import_module("langextract.resolver").Resolver()
    extraction = import_module("langextract.data").Extraction
    logging.disable(logging.WARNING)
    lists = [(d.text, [d.text[a:b] for a, b, _ in target_order(d.spans)]) for d in corpus]
    ours = seconds(lambda: [ground(*own) for own in lists])
    theirs = seconds(
        lambda: [
            list(resolver.align([extraction("X", m) for m in mentions], text, 0, 0))
            for text, mentions in lists
        ]
    )
    return f"{theirs / ours:.0f} times as fast ({ours:.2f} s against {theirs:.1f} s)"


def main(data: str) -> None:
    for task in CORPORA:
        corpus = read_builtin(task, "train", data)
        for name, figure in (*recovery(corpus), ("ordered against LangExtract", speed(corpus))):
            print(f"{task}\t{name}\t{figure}", flush=True)
    counts = REPEATS // 10, REPEATS
    small, large = (seconds(lambda n=n: ground("tos y " * n, ["tos"] * n)) for n in counts)
    print(f"{REPEATS:,} repeats of one word\t{large:.2f} s, {large / small:.1f} times a tenth")


if __name__ == "__main__":
    main(sys.argv[1])
