"""WebAnno TSV 3, which INCEpTION also exports."""

import re
from dataclasses import dataclass, field

from ..errors import SpanrefError, listing
from ..model import Span
from ..parsing.annotations import Annotation, Source
from ..parsing.columns import TokenLine
from ..parsing.form import Form, register_form
from ..parsing.input_file import InputFile

_MARK = re.compile(r"\s*#FORMAT=WebAnno TSV 3")
_ROW = re.compile(r"[0-9]+-[0-9]+(\.[0-9]+)?\t([0-9]{1,12})-([0-9]{1,12})\t")
_VALUE = re.compile(r"((?:\\.|[^\\|])+?)(?:\[([0-9]+)\])?(?:\||$)")
_ESCAPE = re.compile(r"\\(->|[][\\|_;*tnrf])")
_CONTROLS = {"t": "\t", "n": "\n", "r": "\r", "f": "\f"}
# Parts of speech, lemmas and the other built-in layers that hold no entities.
_LINGUISTIC = re.compile(r"de\.tudarmstadt\.ukp\.dkpro\.core\.api\.(?!ner\.)")


@dataclass
class _Sentence:
    lines: list[str] = field(default_factory=list)
    rows: list[TokenLine] = field(default_factory=list)


@register_form
class WebAnno(Form):
    name = "webanno"

    def recognises(self, file: InputFile) -> bool:
        return bool(_MARK.match(file.text))

    def read(self, file: InputFile) -> Source:
        source = Source(numbered=True, in_characters=True, options={"by_document", "fields.label"})
        sentences = _sentences(file)
        at, feature = _label_column(file, [row for each in sentences for row in each.rows])
        source.columns = {"tokens": 3, "label": f"{at + 1} ({feature})"}
        for number, group in enumerate(_documents(file, sentences, at), 1):
            _add_document(file, source, str(number), group, at, feature)
        return source


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: _CONTROLS.get(found[1], found[1]), text)


def _sentences(file: InputFile) -> list[_Sentence]:
    sentences: list[_Sentence] = []
    for number, line in enumerate(file.lines, 1):
        if line.startswith("#Text="):
            if not sentences or sentences[-1].rows:
                sentences.append(_Sentence())
            sentences[-1].lines.append(_unescaped(line.removeprefix("#Text=").rstrip("\t")))
        elif line.strip() and not line.startswith("#"):
            if not (sentences and _ROW.match(line)):
                raise SpanrefError(
                    f"{file.place(number)}: expected a token such as '1-1<tab>0-4<tab>word', "
                    "below its #Text= line"
                )
            cells = [cell.strip(" ") for cell in line.rstrip("\t ").split("\t")]
            sentences[-1].rows.append(TokenLine(number, cells))
    return sentences


def _label_column(file: InputFile, rows: list[TokenLine]) -> tuple[int, str]:
    """The one feature that labels entities, and its name as Layer.feature."""
    features, likely, width = {}, [], 3
    for line in file.lines:
        if line.startswith(("#T_SP=", "#T_CH=", "#T_RL=")):
            layer, *names = line[6:].strip().split("|")
            for before, name in zip(["", *names], names or [""], strict=False):
                is_link = name.startswith("ROLE_") or before.startswith("ROLE_")
                if line.startswith("#T_SP=") and not is_link:
                    features[width] = f"{layer.rpartition('.')[2]}.{name}"
                    if name != "identifier" and not _LINGUISTIC.match(layer):
                        likely.append(width)
                width += 1
    for line, cells in rows:
        if len(cells) < width:
            raise SpanrefError(f"{file.place(line)}: {len(cells)} columns; the layers need {width}")
    if declared := file.layout.fields.get("label"):
        chosen = [at for at, name in features.items() if declared in (name, *name.split("."))]
    else:
        labelled = [at for at in likely if any(_labels(row, at, features[at]) for row in rows)]
        chosen = labelled or likely[:1]
    if len(chosen) == 1:
        return chosen[0], features[chosen[0]]
    if not features:
        raise SpanrefError(f"{file.path}: it has no layer of spans")
    raise SpanrefError(
        f"{file.path}: choose the feature that holds the labels with {file.flag('field')} "
        f"label=NAME, from {listing(features[at] for at in chosen or features)}"
    )


def _values(row: TokenLine, at: int, feature: str) -> list[tuple[str | None, str]]:
    """Each span's label, or None, and the number that its tokens share, if it has one."""
    # A layer with no feature has no label but its own name.
    default = feature.removesuffix(".") if feature.endswith(".") else None
    found = _VALUE.findall(row.cells[at])
    return [(default if v == "*" else _unescaped(v), number) for v, number in found if v != "_"]


def _labels(row: TokenLine, at: int, feature: str) -> list[str]:
    return [label for label, _ in _values(row, at, feature) if label]


def _documents(file: InputFile, sentences: list[_Sentence], at: int) -> list[list[_Sentence]]:
    """A sentence each, but for sentences that share a span."""
    documents: list[list[_Sentence]] = []
    before: set[str] = set()
    for sentence in sentences:
        numbers = {number for row in sentence.rows for _, number in _values(row, at, "") if number}
        if documents and (file.layout.by_document or numbers & before):
            documents[-1].append(sentence)
        else:
            documents.append([sentence])
        before = numbers
    return documents


def _add_document(
    file: InputFile, source: Source, name: str, sentences: list[_Sentence], at: int, feature: str
) -> None:
    """Tokens are found in the text, since the file's offsets count UTF-16 units of the whole."""
    text = "\n".join(line for sentence in sentences for line in sentence.lines)
    tokens: list[tuple[int, int]] = []
    spans: dict[object, Annotation] = {}
    token_unit = 0
    for row in (row for sentence in sentences for row in sentence.rows):
        place, word = file.place(row.line), _unescaped("".join(row.cells[2:3]))
        unit, is_part = int(row.cells[1].partition("-")[0]), "." in row.cells[0]
        if is_part and tokens:
            units = text[slice(*tokens[-1])].encode("utf-16-le")[: 2 * max(0, unit - token_unit)]
            start = tokens[-1][0] + len(units.decode("utf-16-le", "ignore"))
        else:
            start, token_unit = text.find(word, tokens[-1][1] if tokens else 0), unit
            tokens.append((start, start + len(word)))
        if start < 0 or not text.startswith(word, start):
            raise SpanrefError(f"{place}: the token is not in its #Text= line")
        for depth, (label, number) in enumerate(_values(row, at, feature)):
            key, end = (number, label) if number else (row.line, depth), start + len(word)
            known = spans.get(key, Annotation(place, name, Span(start, end, label or ""), None))
            spans[key] = known._replace(span=known.span._replace(end=max(end, known.span.end)))
    source.texts[name] = text
    source.tokens[name] = tuple((start, end) for start, end in tokens if start < end)
    for item in spans.values():
        if not item.span.label or item.span.start == item.span.end:
            source.leave_out("spans with no label or no length", item.place)
        else:
            source.annotations.append(item)
