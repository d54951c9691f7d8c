"""Examples by their likeness to the query, whatever measures it."""

import random
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from ...corpora import Document, Query
from ...corpora.audit import plain_text


def most_similar(
    documents: Sequence[Document], count: int, seed: int, likeness: Callable[[str], ArrayLike]
) -> Callable[[Query], Sequence[Document]]:
    """`likeness` scores every document against a text. The seed breaks ties and sets the order.

    A text is shown once, and never to itself.
    """
    luck = np.random.default_rng(seed).permutation(len(documents))

    def choose(query: Query) -> Sequence[Document]:
        # Rounded, so that the last bits of another machine's sums seldom change the ranking.
        scores = np.round(np.asarray(likeness(query.text), dtype=float), 4)
        shown, chosen = {plain_text(query.text)}, []
        for number in np.lexsort((luck, -scores)):
            if (text := plain_text(documents[number].text)) not in shown:
                shown.add(text)
                chosen.append(documents[number])
            if len(chosen) == count:
                break
        random.Random(f"{seed} {query.text}").shuffle(chosen)
        return chosen

    return choose
