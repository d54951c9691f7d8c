"""Time and memory at ten times the usual size, as ratios. Growth in proportion gives about 10.

python benchmarks/growth.py DATA
"""

import gc
import logging
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from spanref.corpora import Document, Query, Span, read_builtin, read_corpus
from spanref.corpora.text.text_index import text_index
from spanref.formats import get_format, wjson
from spanref.harness import audit, convert, evaluate, roundtrip, score
from spanref.scorers import Generation

DOCUMENTS, REPEATS, TRIES = 100, 1000, 5
PIPELINES = (
    ("ixml", "tag-position"),
    ("mjson", "count-matched"),
    ("tsv", "ordered+tolerant+lenient"),
    ("ojson", "offset"),
    ("occjson", "occurrence"),
    ("wjson", "offset"),
)

Step = Callable[[], object]


def joined(documents: Sequence[Document]) -> Document:
    text, spans = "", []
    for document in documents:
        spans += [span.shifted(len(text)) for span in document.spans]
        text += document.text + "\n"
    return Document(documents[0].id, text, tuple(spans))


def steps(corpus: Sequence[Document], folder: Path) -> dict[str, Step]:
    def through_files() -> None:
        with tempfile.TemporaryDirectory() as scratch:
            for name in ("brat", "a.jsonl", "a.json"):
                convert(corpus, Path(scratch, name))
                read_corpus(Path(scratch, name))

    # Every prediction is a near miss, which is the scorer's hardest case.
    near = [
        replace(d, spans=tuple(Span(a, max(a + 1, b - 1), c) for a, b, c in d.spans))
        for d in corpus
    ]
    convert(near, predictions := Path(tempfile.mkdtemp(dir=folder), "p.tsv"))
    return {
        "write and read": through_files,
        "score": partial(score, corpus, predictions),
        "audit": partial(audit, corpus),
        "windows": partial(staged, roundtrip, corpus, "tsv", window=250),
        **{f"{f} {g}": partial(staged, roundtrip, corpus, f, grounder=g) for f, g in PIPELINES},
    }


def staged(command: Callable[..., Any], *arguments: Any, **options: Any) -> object:
    return command(*arguments, **options).as_dict()


def looping(corpus: Sequence[Document], repeats: int) -> dict[str, Step]:
    """The first gold item, again and again."""

    def output(document: Document, fmt: str) -> Generation:
        span, write = document.spans[0], get_format(fmt).serialise
        query = Query(document.id, 0, document.text, (span.label,))
        if fmt != "ixml":
            return Generation(document.id, write(query, [span] * repeats), "length")
        marked = write(
            replace(query, text=document.text[span.start : span.end]), [span.shifted(-span.start)]
        )
        items = (marked.replace("s0000", f"s{number:04}") for number in range(repeats))
        return Generation(document.id, document.text[: span.start] + " ".join(items), "length")

    return {
        f"{f} {g}": partial(staged, evaluate, corpus, [output(d, f) for d in corpus], f, grounder=g)
        for f, g in PIPELINES
    }


def start_afresh() -> None:
    """No try profits from what an earlier one indexed, or pays for its garbage."""
    text_index.cache_clear()
    wjson._edges.cache_clear()
    gc.collect()


def seconds_of(step: Step) -> float:
    start_afresh()
    started = time.process_time()
    step()
    return time.process_time() - started


def memory_of(step: Step) -> int:
    """The peak of Python's allocations."""
    start_afresh()
    tracemalloc.start()
    step()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def compare(title: str, usual: dict[str, Step], tenfold: dict[str, Step]) -> None:
    """The median ratio of CPU times. The two sizes take turns, so that a busy spell slows both."""
    print(title)
    for name in usual:
        tries = [(seconds_of(usual[name]), seconds_of(tenfold[name])) for _ in range(TRIES)]
        ratio = median(more / seconds for seconds, more in tries)
        more_seconds = median(more for _, more in tries)
        memory, more_memory = memory_of(usual[name]), memory_of(tenfold[name])
        print(
            f"  {name:32} time ×{ratio:4.1f} ({more_seconds:.2f} s), "
            f"memory ×{more_memory / memory:4.1f} ({more_memory / 1e6:.0f} MB)",
            flush=True,
        )


def sizes(usual: Sequence[Document], tenfold: Sequence[Document]) -> str:
    """Reports differ, so ten of them are not exactly ten times one."""
    text = sum(len(d.text) for d in tenfold) / sum(len(d.text) for d in usual)
    spans = sum(len(d.spans) for d in tenfold) / sum(len(d.spans) for d in usual)
    return f"text ×{text:.1f}, spans ×{spans:.1f}"


def main(data: str) -> None:
    logging.getLogger("spanref").setLevel(logging.ERROR)
    corpus = [d for d in read_builtin("medprocner", "train", data) if d.spans][:DOCUMENTS]
    few = corpus[: DOCUMENTS // 10]
    with tempfile.TemporaryDirectory() as folder:
        of = partial(steps, folder=Path(folder))
        copies = [replace(d, id=f"{d.id}-{n}") for n in range(10) for d in corpus]
        compare(f"{len(copies)} documents, against {DOCUMENTS}", of(corpus), of(copies))
        long = [joined(corpus[n : n + 10]) for n in range(0, DOCUMENTS, 10)]
        short = [joined([document]) for document in corpus[::10]]
        compare(
            f"documents of ten case reports, against one ({sizes(short, long)})",
            of(short),
            of(long),
        )
        longest = [joined(corpus)]
        title = f"documents of a hundred, against ten ({sizes(long[:1], longest)})"
        compare(title, of(long[:1]), of(longest))
    compare(
        f"one item {REPEATS} times, against a tenth",
        looping(few, REPEATS // 10),
        looping(few, REPEATS),
    )


if __name__ == "__main__":
    main(sys.argv[1])
