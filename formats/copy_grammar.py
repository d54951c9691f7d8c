"""The grammar of a copy with markers, of which at most two are open at once.

Rules are states: which spans are open. llguidance's rule parameter counts the characters copied
and the spans opened, so the grammar grows with the text and not with their product.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from .grammar import literal

NUMBER_SLOT = "\x00"

_COPIED, _OPENED = "[0:32]", "[32:48]"
_MOST_SPANS, _MOST_INNER = 300, 4


class Markers(NamedTuple):
    """By label, the opening and the closing. Only `numbered` ones, with their slot, can cross."""

    by_label: dict[str, tuple[str, str]]
    numbered: bool = False


class _Open(NamedTuple):
    """A span that is still open. `age` counts the spans opened since, itself included."""

    label: int
    age: int
    empty: bool


State = tuple[_Open, ...]


def copy_grammar(characters: Sequence[str], markers: Markers) -> str:
    """An exact copy of `characters`, ending in the rule `end_of_turn`."""
    if not characters:
        return "start: end_of_turn"
    size, most = len(characters), min(2 * len(characters), _MOST_SPANS)
    rules = ["start: state::0", _lookup("character", _COPIED, list(enumerate(characters)))]
    room = f"and(lt({_COPIED}, {size}), lt({_OPENED}, {most}))"
    for state, moves in _states(markers, room):
        moves.append(f"character::_ {_name(_filled(state))}::incr({_COPIED})")
        moves += [] if state else [f"end_of_turn %if eq({_COPIED}, {size})"]
        rules.append(_rule(_name(state), moves))
    return "\n".join([*rules, *_marker_rules(markers, _spelled, most)])


def free_grammar(text: str, markers: Markers, *terminals: str) -> str:
    """Any `text`, which `terminals` define, between the markers."""
    rules = ["start: state::0"]
    for state, moves in _states(markers, f"lt({_OPENED}, {_MOST_SPANS})"):
        name, moves = _name(state), [*moves, *([] if state else ['""'])]
        # No text follows text, or two pieces could spell a marker between them.
        rules.append(f"{name}::_ : leave_{name}::_ | text leave_{_name(_filled(state))}::_")
        rules.append(_rule(f"leave_{name}", moves))
    return "\n".join(
        [*rules, f"text: {text}", *terminals, *_marker_rules(markers, literal, _MOST_SPANS)]
    )


def _states(markers: Markers, room: str) -> Iterator[tuple[State, list[str]]]:
    """Each state that can be reached, with the markers that lead out of it."""
    seen: list[State] = [()]
    known = {*seen}
    for state in seen:
        moves, reached = [], [_filled(state)]
        if len(state) < 2 and all(span.age <= _MOST_INNER for span in state):
            older = [span._replace(age=span.age + markers.numbered) for span in state]
            for label in range(len(markers.by_label)):
                reached.append(after := (*older, _Open(label, 1, empty=True)))
                moves.append(f"marker_{label}_0::_ {_name(after)}::incr({_OPENED}) %if {room}")
        for at, span in enumerate(state):
            if not span.empty and (markers.numbered or at == len(state) - 1):
                reached.append(after := state[:at] + state[at + 1 :])
                moves.append(f"marker_{span.label}_{span.age}::_ {_name(after)}::_")
        seen += [after for after in dict.fromkeys(reached) if after not in known]
        known.update(reached)
        yield state, moves


def _filled(state: State) -> State:
    return tuple(span._replace(empty=False) for span in state)


def _name(state: State) -> str:
    return "state" + "".join(f"_{label}_{age}_{int(empty)}" for label, age, empty in state)


def _spelled(text: str) -> str:
    """A character a lexeme: the lexer never backtracks, and the source may begin like a marker."""
    return " ".join(map(literal, text))


def _lookup(name: str, counter: str, entries: list[tuple[int, str]]) -> str:
    options = (f"{_spelled(text)} %if eq({counter}, {value})" for value, text in entries)
    return _rule(name, options)


def _rule(name: str, options: Iterable[str]) -> str:
    """The last option never applies. llguidance fails on a rule that it could do without."""
    never = f'"x" %if is_ones({_COPIED})'
    return f"{name}::_ : {' | '.join([*options, never])}"


def _marker_rules(markers: Markers, write: Callable[[str], str], most: int) -> Iterator[str]:
    """`marker_L_0` opens a span of label number L, and `marker_L_A` closes one of age A."""
    for age in range(_MOST_INNER + 2 if markers.numbered else 2):
        for label, (opening, closing) in enumerate(markers.by_label.values()):
            pieces = map(write, (closing if age else opening).split(NUMBER_SLOT))
            yield _rule(f"marker_{label}_{age}", [f" number_{age}::_ ".join(pieces)])
        if markers.numbered:
            yield _lookup(f"number_{age}", _OPENED, [(n + age, f"{n:04}") for n in range(most)])
