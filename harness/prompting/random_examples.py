"""The paper's way of choosing examples."""

from collections.abc import Callable, Sequence

from ...corpora import Document, Query
from ...corpora.splits import shuffled
from .choosers import register_example_chooser


@register_example_chooser("random")
def at_random(
    documents: Sequence[Document], count: int, seed: int
) -> Callable[[Query], Sequence[Document]]:
    """The first of a seeded shuffle, for every query alike."""
    chosen = shuffled(documents, seed)[:count]
    return lambda query: chosen
