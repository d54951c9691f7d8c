"""The tasks that a run is trained on, which need not be the one that it is tested on."""

from collections.abc import Sequence
from typing import NamedTuple

from .axes import INAPPLICABLE, OWN
from .conditions import Condition

ALL_TASKS, OTHERS = "all", "others"
ALL_BUT = "all-but-"


class Source(NamedTuple):
    """A task to train on. At most `cap` of its documents are each shown `weight` times an epoch."""

    task: str
    weight: float = 1.0
    cap: int | None = None


def pinned(at: Condition) -> str:
    """Its `trained_on`, by a name that means the same tasks whichever task is tested."""
    return ALL_BUT + at.task if at.trained_on == OTHERS else at.trained_on


def where_trained(at: Condition, sources: Sequence[Source]) -> Condition:
    """The one place of an adapter or a tagger, whichever task it is tested on."""
    if [*sources] == [Source(sources[0].task)]:
        return at.replace(task=sources[0].task, trained_on=OWN)
    return at.replace(task=INAPPLICABLE, trained_on=pinned(at))
