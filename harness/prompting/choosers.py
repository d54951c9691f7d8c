"""Ways of choosing the examples of an N-shot prompt, by name."""

from collections.abc import Callable, Sequence

from ...corpora import Document, Query
from ...corpora.registry import Registry

# Takes the training documents that have a span, the number of examples and the example seed.
# Gives a function that has each query's examples. A fourth argument, if it has one, gets what
# follows a colon in its name.
Chooser = Callable[..., Callable[[Query], Sequence[Document]]]

EXAMPLE_CHOOSERS: Registry[Chooser] = Registry(
    "way of choosing examples", __name__.rpartition(".")[0], "_examples"
)


def register_example_chooser(name: str, *, by_window: bool = False) -> Callable[[Chooser], Chooser]:
    """Register a way of choosing examples, for a prompt's `examples`.

    `by_window`, each window that has a span is given to it as a document of its own.
    """

    def register(chooser: Chooser) -> Chooser:
        if by_window:
            vars(chooser)["by_window"] = True
        return EXAMPLE_CHOOSERS.decorator(name)(chooser)

    return register
