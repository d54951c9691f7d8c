"""Pieces of grammars for constrained decoding, in llguidance's dialect of Lark."""

import json
from collections.abc import Callable, Iterable

UNCONSTRAINED = "none"
FORWARD = "forward"
CONSTRAINTS = (UNCONSTRAINED, "syntax", "source", FORWARD)

NUMBER = "/0|[1-9][0-9]{0,6}/"


def literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", r"\u007f")


def any_of(texts: Iterable[str]) -> str:
    return f"({' | '.join(map(literal, texts))})"


def separated(item: str, separator: str) -> str:
    return f"({item} ({literal(separator)} {item})*)?"


def substring(text: str, escape: Callable[[str], str]) -> str:
    """Any stretch of `text`, as `escape` writes it."""
    spec = json.dumps({"substring_chunks": [*map(escape, text or " ")]}, ensure_ascii=False)
    # Any other way to say "not empty" exhausts llguidance's lexer on a long text.
    return f'(%regex {spec}) & ~""'


def lark(start: str, *definitions: str) -> str:
    """A substring costs a tenth of the lexer's work as a lexeme of its own, so prefer this."""
    return "\n".join([f"start: {start}", *definitions])


def one_lexeme(expression: str, *terminals: str) -> str:
    """For text that can run into what follows it, because llguidance's lexer never backtracks."""
    return lark("ANSWER", f"ANSWER: {expression}", *terminals)
