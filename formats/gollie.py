import ast
import json
import keyword
import re
import unicodedata
import warnings
from collections.abc import Sequence

from ..corpora import Query, Span
from ..grounders import Candidate
from .base import ENGLISH_LIST_RULE, LIST_RULE, Format, Item, Parsed, Rejection, written_at
from .json_family import invalid
from .literals import QUOTED, read_literal
from .registry import register_format

_CALL = re.compile(rf"\b(\w+)\(\s*(?:\w+\s*=\s*)?({QUOTED})\s*[,)]")


@register_format
class ClassInstances(Format):
    """A Python list with an instance of a class for each span, as in GoLLIE (Sainz et al. 2024).

    The answer is parsed, and never run.
    """

    name = "gollie"
    writes_gaps = True
    grounder = "ordered"

    def instruction(self, query: Query) -> str:
        return (
            f"{_classes(query)}Responde solo con una lista de Python con una instancia por "
            f'mención: [Clase(span="mención")]. {LIST_RULE} La lista puede ir vacía.'
        )

    def english_instruction(self, query: Query) -> str:
        return (
            f"{_classes(query)}Answer only with a Python list that has an instance for each "
            f'mention: [Class(span="mention")]. {ENGLISH_LIST_RULE} The list may be empty.'
        )

    def serialise(self, query: Query, spans: Sequence[Span]) -> str:
        lines = (
            f"    {_class_of(span.label)}(span={_string(span.mention(query.text))}),\n"
            for span in spans
        )
        return f"[\n{''.join(lines)}]" if spans else "[]"

    def parse(self, query: Query, output: str) -> Parsed:
        code = re.sub(r"\Aresult\s*=\s*", "", output.strip())
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(code, mode="eval").body
        except (SyntaxError, ValueError, MemoryError, RecursionError) as error:
            line = getattr(error, "lineno", None)
            return invalid(ValueError(f"not Python, at line {line}" if line else "not Python"))
        if not isinstance(tree, ast.List):
            return Parsed(shape_valid=False)
        source = _Code(code, len(output.rstrip()) - len(code))
        return Parsed.from_items(query, (_item(query, node, source) for node in tree.elts))

    def salvage(self, query: Query, answer: str) -> Parsed:
        """Each complete call is an item, whatever is around it."""
        whole = self.parse(query, answer)
        if whole.fully_parsed or not (calls := [*_CALL.finditer(answer)]):
            return whole
        items = (
            written_at(
                Candidate(_label_of(query, call[1]), read_literal(call[2]) or ""),
                call.start(),
                call.end(2),
            )
            for call in calls
        )
        return Parsed.from_items(query, items)


class _Code:
    """The lines of an answer's code, which stands at `start` in the output."""

    def __init__(self, code: str, start: int) -> None:
        self.lines = re.split("\r\n?|\n", code)
        self._starts = [start, *(start + end.end() for end in re.finditer("\r\n?|\n", code))]

    def offset(self, line: int, column: int) -> int:
        """Python counts lines from one, and columns in bytes."""
        if not (text := self.lines[line - 1]).isascii():
            column = len(text.encode()[:column].decode())
        return self._starts[line - 1] + column


def _classes(query: Query) -> str:
    def defined(label: str) -> str:
        guideline = _string(query.definitions.get(label) or label)[1:-1]
        body = f'    """{guideline}"""\n\n    span: str'
        return f"@dataclass\nclass {_class_of(label)}(Entity):\n{body}\n\n"

    return "".join(map(defined, query.labels))


def _string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _class_of(label: str) -> str:
    # Python reads a name in this form of Unicode.
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", label))
    name = "".join(word[0].upper() + word[1:] for word in words)
    return name if name.isidentifier() and not keyword.iskeyword(name) else f"_{name}"


def _label_of(query: Query, name: str) -> str:
    """The label `musicalartist` does not say where its words part, so case need not match."""
    classes = {label: _class_of(label) for label in query.labels}
    exact = (label for label, own in classes.items() if own == name)
    alike = (label for label, own in classes.items() if own.casefold() == name.casefold())
    return next(exact, None) or next(alike, name)


def _item(query: Query, node: ast.expr, code: _Code) -> Item:
    match node:
        case (
            ast.Call(func=ast.Name(id=name), args=[ast.Constant(value=str(mention)), *_])
            | ast.Call(
                func=ast.Name(id=name),
                keywords=[ast.keyword(value=ast.Constant(value=str(mention))), *_],
            )
        ):
            start = code.offset(node.lineno, node.col_offset)
            end = code.offset(node.end_lineno or 0, node.end_col_offset or 0)
            return written_at(Candidate(_label_of(query, name), mention), start, end - 1)
    return Rejection("item is not a class with a mention", code.lines[node.lineno - 1].strip())
