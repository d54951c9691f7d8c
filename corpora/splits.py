"""Seeded choices of documents. They depend on ids alone, so annotation layers share them."""

import random
from collections.abc import Iterable
from pathlib import Path

from .errors import SpanrefError, listing
from .files import read_lines
from .model import Document
from .parsing.names import restored

Holdout = int | Path


def shuffled(corpus: Iterable[Document], seed: int) -> list[Document]:
    documents = sorted(corpus, key=lambda document: document.id)
    random.Random(seed).shuffle(documents)
    return documents


def split_corpus(
    corpus: list[Document], development: Holdout, confirmation: Holdout = 0, seed: int = 13
) -> dict[str, list[Document]]:
    """Cut `development` and `confirmation` (a count, or a file of ids) from a training set.

    The splits are in shuffled order, so a prefix of one is a random sample of it.
    """
    rest = shuffled(corpus, seed)
    splits = {}
    holdouts = [("development", development), ("confirmation", confirmation)]
    # Listed ids go first, so that a seeded sample cannot take them.
    for name, holdout in sorted(holdouts, key=lambda pair: isinstance(pair[1], int)):
        if isinstance(holdout, int):
            ids = {document.id for document in rest[:holdout]}
        else:
            ids = {line.strip() for _, line in read_lines(holdout)}
            names = restored(ids, {document.id for document in rest})
            ids = {names.get(name, name) for name in ids}
            if strangers := sorted(ids - {document.id for document in rest}):
                raise SpanrefError(f"{holdout}: not training documents: {listing(strangers)}")
        splits[name] = [document for document in rest if document.id in ids]
        rest = [document for document in rest if document.id not in ids]
    if corpus and not rest:
        raise SpanrefError(f"the held-out splits take all {len(corpus)} training documents")
    return {"train": rest, **splits}
