"""The `convert` command: a corpus written in another form."""

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import get_args

from ...corpora import Document, Layout, SpanrefError
from ...corpora.errors import listing, log, unknown
from ...corpora.text.tags import Scheme
from ...corpora.writing import BY_SUFFIX, Target, written
from ..store.files import write_atomically
from .arguments import Corpus, Labels, documents_in, task_of


def convert(
    corpus: Corpus,
    out: str | Path,
    *,
    to: Target | None = None,
    labels: Labels = None,
    scheme: Scheme = "iob2",
) -> dict[str, int]:
    """Write a new file or brat folder. Returns how many spans it cannot express, by cause."""
    target = target_for(Path(out), to, scheme)
    documents = task_of(corpus, labels)[0] if labels else documents_in(corpus)
    return write_corpus(documents, Path(out), target, scheme, predicted=False)


def check_new_file(path: Path) -> None:
    if path.exists() or not path.parent.is_dir():
        raise SpanrefError(f"{path}: {'it exists already' if path.exists() else 'no such folder'}")


def target_for(out: Path, to: Target | None, scheme: Scheme) -> Target:
    Layout(scheme=scheme)  # It refuses an unknown one.
    check_new_file(out)
    if to is not None and to not in get_args(Target):
        raise SpanrefError(unknown("target", to, get_args(Target)))
    if not (target := to or BY_SUFFIX.get(out.suffix.lower())):
        raise SpanrefError(
            f"{out}: end it in one of {listing(filter(None, BY_SUFFIX))}, or use --to"
        )
    if scheme != "iob2" and target != "conll":
        raise SpanrefError(f"--out-scheme {scheme} has no effect on {out} (written as {target})")
    return target


def write_folder(out: Path, files: Mapping[str, str | bytes]) -> None:
    """It appears whole, or not at all."""
    with tempfile.TemporaryDirectory(prefix=".", dir=out.parent) as scratch:
        (folder := Path(scratch, "new")).mkdir()
        for name, content in files.items():
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        folder.rename(out)


def write_corpus(
    corpus: Sequence[Document], out: Path, target: Target, scheme: Scheme, *, predicted: bool
) -> dict[str, int]:
    content, lost, note = written(corpus, target, scheme, predicted=predicted)
    if isinstance(content, str):
        write_atomically(out, content)
    else:
        write_folder(out, content)
    log.info(f"Wrote {len(corpus)} documents to {out} as {target}{f'; {note}' * bool(note)}.")
    if lost:
        causes = listing(f"{count} {cause.replace('_', ' ')}" for cause, count in lost.items())
        log.warning(f"{out}: spans that {target} cannot express: {causes}")
    return lost
