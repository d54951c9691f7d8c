"""The statistics against scipy's, and reporting 130,000 generations against scoring them.

python benchmarks/reporting.py DATA. The generations are the test set's gold, partly spoiled.
"""

import io
import json
import logging
import random
import shutil
import sys
import tempfile
from collections.abc import Sequence
from contextlib import redirect_stderr
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from spanref.analysis.inference.statistics import compare_counts
from spanref.corpora import Document, Query, read_builtin
from spanref.corpora.model import labels_of, target_order
from spanref.formats import get_format
from spanref.harness import evaluate, report, run
from spanref.scorers import Generation
from workload import Measured, in_new_process, timed

CORPUS = "medprocner"  # It has the most spans.
FORMATS, SEEDS, SYSTEMS = ("ixml", "mjson", "tsv", "ojson"), range(13), 10


def spoiled(corpus: Sequence[Document], fmt: str, seed: int) -> list[Generation]:
    """One span in five is dropped, and one in five of the rest loses its last character."""
    chance, labels, generations = random.Random(seed), labels_of(corpus), []
    for document in corpus:
        spans = {
            span._replace(end=max(span.start + 1, span.end - (chance.random() < 0.2)))
            for span in document.spans
            if chance.random() >= 0.2
        }
        query = Query(document.id, 0, document.text, labels)
        output = get_format(fmt).serialise(query, target_order(spans))
        generations.append(Generation(document.id, output))
    return generations


def with_scipy(a: Any, b: Any) -> tuple[float, float, float]:
    from scipy import stats

    both, documents = np.concatenate([a, b], 1), a.shape[1]
    found_twice, in_all = 2 * both[..., 0], both @ [2, 1, 1]

    def f1(chosen: Any) -> Any:
        return (found_twice[:, chosen].sum(-1) / in_all[:, chosen].sum(-1)).mean(0)

    def difference(left: Any, right: Any, axis: int) -> Any:
        """With `axis`, scipy hands it all its draws at once."""
        return f1(left) - f1(right)

    sides = np.arange(documents), np.arange(documents, 2 * documents)
    found = stats.bootstrap(sides, difference, n_resamples=2000, paired=True, method="percentile")
    test = stats.permutation_test(sides, difference, permutation_type="samples", n_resamples=10_000)
    return *found.confidence_interval, test.pvalue


def statistics(corpus: Sequence[Document]) -> None:
    runs = [evaluate(corpus, spoiled(corpus, "ojson", seed), "ojson") for seed in range(6)]
    a, b = np.array([[trace.counts for trace in own.traces] for own in runs]).reshape(2, 3, -1, 3)
    ours, theirs = (
        min((timed(function, a, b) for _ in range(5)), key=lambda found: found.seconds)
        for function in (compare_counts, with_scipy)
    )
    print(
        f"statistics, best of five: {theirs.seconds / ours.seconds:.1f} times as fast "
        f"({ours.seconds:.3f} s and {theirs.seconds:.3f} s)\n  interval and p:",
        *np.round([ours.value.ci_low, ours.value.ci_high, ours.value.p_value, *theirs.value], 4),
        flush=True,
    )


def store_study(data: str, folder: Path, systems: int, seeds: range, **keys: Any) -> Path:
    """A study's folder. Each system has the same files, which are stored and scored for each."""
    corpus = read_builtin(CORPUS, "test", Path(data))
    for fmt, seed in product(FORMATS, seeds):
        lines = [{"id": item.id, "output": item.output} for item in spoiled(corpus, fmt, seed)]
        (folder / f"{fmt}-{seed}.jsonl").write_text("\n".join(map(json.dumps, lines)))
    imported = [
        {"path": f"{fmt}-{seed}.jsonl", "system": f"s{n}", "format": fmt, "seed": seed}
        | {"regime": "fine-tuned"}
        for n, fmt, seed in product(range(systems), FORMATS, seeds)
    ]
    study = {"tasks": {CORPUS: {"corpus": CORPUS}}, "formats": FORMATS, "imported": imported}
    (folder / "study.yaml").write_text(json.dumps(study | keys))
    with redirect_stderr(io.StringIO()):  # A line of progress for each of 520 runs.
        return run(folder / "study.yaml", data=data, out=folder / "out").folder


def measure_report(out: Path) -> Measured:
    return timed(lambda: report(out).runs.documents.sum())


def main(data: str) -> None:
    logging.getLogger("spanref").setLevel(logging.ERROR)
    corpus = read_builtin(CORPUS, "test", Path(data))
    statistics(corpus)
    runs = [(spoiled(corpus, fmt, seed), fmt) for fmt, seed in product(FORMATS, SEEDS)]
    # Every system has the same outputs, so one is scored for all.
    least = SYSTEMS * timed(lambda: [evaluate(corpus, *own).score for own in runs]).seconds
    with tempfile.TemporaryDirectory() as folder:
        out = store_study(data, Path(folder), SYSTEMS, SEEDS)
        shutil.rmtree(out / "store/scores")
        first, again = (in_new_process(measure_report, out) for _ in range(2))
    print(f"reporting {first.value:,} generations:")
    for name, found in (("at first", first), ("with nothing changed", again)):
        print(
            f"  {name}: {found.seconds:.0f} s, {found.seconds / least:.2f} times as long as "
            f"scoring alone on one core, {found.gigabytes:.2f} GB in the main process"
        )


if __name__ == "__main__":
    main(sys.argv[1])
