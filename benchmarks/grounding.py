"""How much gold the grounders recover on the shared tasks, and how fast `ordered` is.

python benchmarks/grounding.py DATA [looping]. `looping` runs only the comparison with the earlier
release. The comparison with LangExtract needs `pip install langextract==1.7.1`.
"""

import logging
import random
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from importlib import import_module
from itertools import cycle, islice
from statistics import fmean

from released import RELEASE, call, released_code
from spanref.corpora import Document, Query, Span, read_builtin
from spanref.corpora.model import labels_of, target_order
from spanref.formats import get_format
from spanref.grounders import Candidate, get_grounder
from spanref.harness import evaluate, roundtrip
from spanref.scorers import Generation

SEEDS = range(5)
LOOPING_DOCUMENTS, LOOPING_LINES = 10, 1000
# What a model repeats, given the lines of a right answer.
LOOPS: dict[str, Callable[[list[str]], list[str]]] = {
    "its last mention": lambda lines: lines[-1:],
    "its last three mentions": lambda lines: lines[-3:],
    "its whole list": lambda lines: lines,
    "its whole list, in capitals": lambda lines: [line.upper() for line in lines],
}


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


def score_loop(data: str, loop: str) -> tuple[float, Sequence[object]]:
    """The best time to evaluate right answers that go on to loop, and each candidate's fate."""
    corpus = [d for d in read_builtin("medprocner", "train", data) if d.spans][:LOOPING_DOCUMENTS]
    outputs = []
    for document in corpus:
        query = Query(document.id, 0, document.text, labels_of(corpus))
        lines = get_format("tsv").serialise(query, target_order(document.spans)).split("\n")
        lines += islice(cycle(LOOPS[loop](lines)), LOOPING_LINES - len(lines))
        outputs.append(Generation(document.id, "\n".join(lines), "length"))
    work = partial(evaluate, corpus, outputs, "tsv", grounder="ordered+tolerant")
    fates = [(c.span, c.route, c.tolerance) for trace in work().traces for c in trace.candidates]
    return min(seconds(work) for _ in range(3)), fates


def looping(data: str) -> None:
    with released_code() as release:
        for loop in LOOPS:
            before, expected = call(release, score_loop, data, loop)
            now, found = call(None, score_loop, data, loop)
            assert found == expected, f"{RELEASE} grounds or routes some candidate otherwise"
            print(
                f"ordered+tolerant, repeating {loop}\t{before / now:.1f} times as fast as "
                f"{RELEASE} ({now:.2f} s against {before:.2f} s)",
                flush=True,
            )


def main(data: str, only: str | None = None) -> None:
    if only not in (None, "looping"):
        sys.exit(__doc__)
    looping(data)
    if only:
        return
    for task in ("distemist", "medprocner", "symptemist"):
        corpus = read_builtin(task, "train", data)
        for name, figure in (*recovery(corpus), ("ordered against LangExtract", speed(corpus))):
            print(f"{task}\t{name}\t{figure}", flush=True)
    small, large = (seconds(lambda n=n: ground("tos y " * n, ["tos"] * n)) for n in (1000, 10_000))
    print(f"10,000 repeats of one word\t{large:.2f} s, {large / small:.1f} times 1,000")


if __name__ == "__main__":
    main(*sys.argv[1:])
