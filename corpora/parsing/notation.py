"""The ways in which files spell tags, and their standard spelling: O, B-PER, I-PER."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from ..text.tags import OUTSIDE

PADDING = frozenset({"_", "-"})
# The label of spans in a file whose tags are only B, I and O.
ONLY_LABEL = "ENTITY"

_SPELLINGS = [
    re.compile(r"(?P<prefix>[BIESLUMW])-(?P<label>.+)"),
    re.compile(r"(?P<prefix>[BIESLUMW])[_:./ –](?P<label>.+)"),
    re.compile(r"(?P<prefix>[bieslumw])[-_](?P<label>.+)"),
    re.compile(r"(?P<label>.+)[-_](?P<prefix>[BIESLUMW])"),
]
_USUAL_PREFIX = {"M": "I", "W": "S"}
_STACKED = re.compile(r" *[|+;,] *| +")
_BARE_LABEL = re.compile(r"(?![BI][-_]$)[^\W\d_][^|]*")


class Notation(NamedTuple):
    """How a file writes its tags.

    `tags` has the standard tags for each value that is one: several, where they are stacked.
    """

    tags: dict[str, tuple[str, ...]]
    has_prefixes: bool = True


def notation_of(values: Collection[str]) -> Notation:
    """One spelling holds for a whole file, so that a mistyped tag does not pass for a label."""
    if OUTSIDE in values:
        outside = {OUTSIDE: (OUTSIDE,)}
    else:
        outside = {value: (OUTSIDE,) for value in (*PADDING, "o") if value in values}
    rest = [value for value in values if value not in outside]
    for spelling in _SPELLINGS:
        tags = {value: stack for value in rest if (stack := _stack(value, spelling))}
        if spelling is _SPELLINGS[0] and tags:
            return Notation(outside | tags)
        # A label such as e-mail or TYPE_S is no sign of these rarer spellings.
        if any(tag[0] in "BI" for stack in tags.values() for tag in stack):
            return Notation(outside | tags)
    if "B" in rest or rest == ["I"]:
        prefixes = [value for value in rest if re.fullmatch("[BIESLUMW]", value)]
        return Notation(outside | {value: (_standard(value, ONLY_LABEL),) for value in prefixes})
    if OUTSIDE not in values or not rest:
        return Notation(outside)
    labels = {
        value: tuple(OUTSIDE if label == OUTSIDE else f"I-{label}" for label in value.split("|"))
        for value in rest
        if value != "o" and all(map(_BARE_LABEL.fullmatch, value.split("|")))
    }
    return Notation(outside | labels, has_prefixes=False)


def is_tag(value: str) -> bool:
    """In the standard spelling."""
    return value == OUTSIDE or bool(_SPELLINGS[0].fullmatch(value))


def _standard(prefix: str, label: str) -> str:
    return f"{_USUAL_PREFIX.get(prefix.upper(), prefix.upper())}-{label}"


def _stack(value: str, spelling: re.Pattern[str]) -> tuple[str, ...]:
    for parts in (_STACKED.split(value), [value]):
        tags = []
        for part in parts:
            if found := spelling.fullmatch(part):
                tags.append(_standard(found["prefix"], found["label"]))
            elif part == OUTSIDE or part in PADDING:
                tags.append(OUTSIDE)
        if len(tags) == len(parts) and (len(tags) > 1 or tags != [OUTSIDE]):
            return tuple(tags)
    return ()


def layers_of(stacks: Sequence[tuple[str, ...]]) -> list[list[str]]:
    """Stacked tags as plain sequences. A tag that continues a span stays in that span's layer."""
    layers = [[OUTSIDE] * len(stacks) for _ in range(max(map(len, stacks), default=0))]
    for at, stack in enumerate(stacks):
        free, opening = [*range(len(layers))], []
        for depth, tag in enumerate(stack):
            continuing = (f"B{tag[1:]}", f"I{tag[1:]}") if at and tag[0] in "IEL" else ()
            fitting = [number for number in free if layers[number][at - 1] in continuing]
            if fitting:
                free.remove(chosen := depth if depth in fitting else fitting[0])
                layers[chosen][at] = tag
            else:
                opening.append(tag)
        for number, tag in zip(free, opening, strict=False):
            layers[number][at] = tag
    return layers
