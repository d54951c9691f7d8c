"""How far an adapter came in successive halving."""

from typing import NamedTuple


class Stop(NamedTuple):
    """A round that it entered, with its development `loss` there once that is known.

    The round came `after` this share of its steps, and let `keep` settings go on.
    """

    after: float
    keep: int
    loss: float | None
