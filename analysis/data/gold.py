"""A corpus's distinct gold spans as arrays, in which to look up what a run found."""

from collections.abc import Sequence
from functools import cached_property
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from ...corpora import Document, Span
from ...corpora.model import target_order

Mask = NDArray[np.bool_]


def span_hash(document: int, span: Span) -> int:
    """The hash of a text differs from one process to the next, and that of numbers does not."""
    place = span.fragments if span.has_gaps else span.start
    return hash((document, place, span.end, checksum(span.label)))


def checksum(text: str) -> int:
    return crc32(text.encode(errors="surrogatepass"))


class Gold:
    def __init__(self, corpus: Sequence[Document]) -> None:
        self._corpus = corpus
        self._spans = [(n, s) for n, d in enumerate(corpus) for s in target_order(d.spans)]

    @cached_property
    def mentions(self) -> list[str]:
        return [span.mention(self._corpus[number].text) for number, span in self._spans]

    @cached_property
    def lengths(self) -> NDArray[np.int64]:
        return np.array([span.length for _, span in self._spans], dtype=np.int64)

    @cached_property
    def positions(self) -> NDArray[np.float64]:
        """The share of its document that comes before each."""
        return np.array([span.start / len(self._corpus[n].text) for n, span in self._spans])

    def by_document(self, chosen: Mask) -> NDArray[np.int64]:
        """How many of the chosen spans each document has."""
        return np.bincount(self._documents[chosen], minlength=len(self._corpus))

    def among(self, hashes: NDArray[np.int64]) -> Mask:
        return np.isin(self._hashes, hashes)

    def seen_in(self, training: Sequence[Document]) -> str:
        """Whether each mention is one of `training` too, packed so that it holds no text."""
        taught = {span.mention(d.text) for d in training for span in d.spans}
        seen = np.array([mention in taught for mention in self.mentions], dtype=bool)
        return np.packbits(seen).tobytes().hex()

    def unpacked(self, packed: str) -> Mask:
        bits = np.frombuffer(bytes.fromhex(packed), dtype=np.uint8)
        return np.unpackbits(bits, count=len(self._spans)).astype(bool)

    @cached_property
    def _documents(self) -> NDArray[np.int64]:
        return np.array([number for number, _ in self._spans], dtype=np.int64)

    @cached_property
    def _hashes(self) -> NDArray[np.int64]:
        return np.array([span_hash(*placed) for placed in self._spans], dtype=np.int64)
