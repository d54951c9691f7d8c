"""Ways of choosing the examples of an N-shot prompt, by name."""

from collections.abc import Callable, Sequence

from ...corpora import Document, Query
from ...corpora.registry import Registry

# Takes the training documents that have a span, the number of examples and the example seed.
# Gives a function that has each query's examples.
Chooser = Callable[[Sequence[Document], int, int], Callable[[Query], Sequence[Document]]]

EXAMPLE_CHOOSERS: Registry[Chooser] = Registry(
    "way of choosing examples", __name__.rpartition(".")[0], "_examples"
)


def register_example_chooser(name: str) -> Callable[[Chooser], Chooser]:
    """Register a way of choosing examples, for a prompt's `examples`."""
    return EXAMPLE_CHOOSERS.decorator(name)
