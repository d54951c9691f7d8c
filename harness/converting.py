"""A corpus, written in another form."""

import logging
from collections.abc import Sequence
from pathlib import Path

from ..corpora import Conll, SpanrefError
from ..corpora.conll import as_conll
from ..corpora.errors import listing
from ..corpora.jsonl import as_jsonl
from ..corpora.sentences import inexpressible
from ..corpora.tags import Scheme
from .scoring_commands import Corpus, documents_in
from .store import write_atomically

log = logging.getLogger("spanref")


def convert(corpus: Corpus, out: str | Path, *, scheme: Scheme = "iob2") -> dict[str, int]:
    """Write a new .jsonl or .conll file. Returns how many spans it cannot express, by cause."""
    Conll(scheme=scheme)  # It refuses an unknown one.
    check_new_file(out := Path(out), [".jsonl", ".conll"])
    documents = documents_in(corpus)
    if out.suffix.lower() == ".jsonl":
        write_atomically(out, as_jsonl(documents))
        return {}
    write_atomically(out, as_conll(documents, scheme))
    lost = {cause: count for cause, count in inexpressible(documents).items() if count}
    if lost:
        causes = listing(f"{count} {cause.replace('_', ' ')}" for cause, count in lost.items())
        log.warning(f"{out}: left out spans that tags cannot express: {causes}")
    return lost


def check_new_file(path: Path, suffixes: Sequence[str]) -> None:
    if path.exists() or not path.parent.is_dir():
        raise SpanrefError(f"{path}: {'it exists already' if path.exists() else 'no such folder'}")
    if suffixes and path.suffix.lower() not in suffixes:
        raise SpanrefError(f"{path}: expected a name that ends in {' or '.join(suffixes)}")
