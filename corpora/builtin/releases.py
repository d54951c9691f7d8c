"""Checking a built-in corpus on disk against the counts of its release."""

from collections import Counter
from dataclasses import dataclass

from .named import CARMEN, SHARED_TASK_DOCUMENTS, SHARED_TASKS, DataFolders, read_builtin

_CARMEN_FILES = 458
_CARMEN_ROWS = {"ENFERMEDAD": 4911, "PROCEDIMIENTO": 5556, "SINTOMA": 7116}


@dataclass(frozen=True)
class Count:
    what: str
    found: int
    expected: int


def release_counts(name: str, data: DataFolders) -> list[Count]:
    """Reading the corpus also checks every span against its text."""
    if name == CARMEN:
        corpus = read_builtin(name, "test", data)
        rows = Counter(span.label for document in corpus for span in document.spans)
        by_label = [Count(f"{label} spans", rows[label], n) for label, n in _CARMEN_ROWS.items()]
        return [Count("documents", len(corpus), _CARMEN_FILES), *by_label]
    counts = []
    for part, expected in SHARED_TASKS[name].rows.items():
        corpus = read_builtin(name, part, data)
        counts += [
            Count(f"{part} documents", len(corpus), SHARED_TASK_DOCUMENTS[part]),
            Count(f"{part} spans", sum(len(document.spans) for document in corpus), expected),
        ]
    return counts


def mismatches(counts: list[Count]) -> str:
    return "; ".join(
        f"{count.found} {count.what}, where the release has {count.expected}"
        for count in counts
        if count.found != count.expected
    )
