"""A way of choosing examples: the shortest documents, for every query."""

from collections.abc import Callable, Sequence

from spanref.corpora import Document
from spanref.harness.prompting import register_example_chooser


@register_example_chooser("shortest")
def shortest(documents: Sequence[Document], count: int, seed: int) -> Callable:
    chosen = sorted(documents, key=lambda document: len(document.text))[:count]
    return lambda query: chosen
