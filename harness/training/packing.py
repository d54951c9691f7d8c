"""Several training examples in one row: no padding, and their common prefix only once.

Every example of a setting opens with the same instruction. Each token still attends to just what
it would see if its example stood alone, so the loss and the gradients are those of a plain batch.
"""

from collections.abc import Sequence
from typing import NamedTuple

from ..prompting.encoding import Example, shared_prefix

NO_LOSS = -100


class PackedRow(NamedTuple):
    """The tokens of one pass: a prefix that its examples share, and then the rest of each."""

    ids: list[int]
    labels: list[int]
    positions: list[int]
    segments: list[int]  # The lengths of the prefix and of each rest. Empty for a lone example.

    @property
    def examples(self) -> int:
        return len(self.segments[1:]) or 1

    @property
    def unpacked_length(self) -> int:
        return len(self.ids) + sum(self.segments[:1]) * (self.examples - 1)

    @property
    def supervised(self) -> int:
        return len(self.labels) - self.labels.count(NO_LOSS)


def with_loss_on_prompt(example: Example) -> Example:
    """All but the first token is now its target, so no token with a loss is ever shared."""
    return Example(example.prompt[:1], example.prompt[1:] + example.target)


def pack(examples: Sequence[Example]) -> PackedRow:
    shared = _shared(examples)
    row = PackedRow(examples[0].prompt[:shared], [NO_LOSS] * shared, list(range(shared)), [shared])
    for example in examples:
        own_prompt = example.prompt[shared:]
        row.ids.extend(own_prompt + example.target)
        row.labels.extend([NO_LOSS] * len(own_prompt) + example.target)
        row.positions.extend(range(shared, example.length))
        row.segments.append(example.length - shared)
    return row if len(examples) > 1 else row._replace(segments=[])


def fill_rows(examples: Sequence[Example], tokens: int) -> list[PackedRow]:
    """Few rows of at most `tokens` beyond the common prefix. A longer example gets its own."""
    shared = _shared(examples)
    sizes = [example.length - shared for example in examples]
    groups: list[list[int]] = []
    room: list[int] = []
    for number in sorted(range(len(examples)), key=lambda n: -sizes[n]):
        place = next((n for n, left in enumerate(room) if sizes[number] <= left), len(room))
        if place == len(room):
            groups.append([])
            room.append(tokens)
        groups[place].append(number)
        room[place] -= sizes[number]
    return [pack([examples[n] for n in sorted(group)]) for group in groups]


def _shared(examples: Sequence[Example]) -> int:
    return shared_prefix([example.prompt for example in examples]) if len(examples) > 1 else 0
