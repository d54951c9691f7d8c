"""CARMEN-I 1.0.1, read from the user's own copy. Access is controlled, so no message quotes it."""

from pathlib import Path

from ..errors import SpanrefError, discreetly
from ..files import read_lines, read_text
from ..forms.brat import read_annotations
from ..model import Document
from ..parsing.input_file import InputFile
from ..reading import documents_of

MAPPINGS = "CARMEN1_mappings.tsv"
_COLUMNS = ("filename", "language", "ner_annotations")


def read_carmen(folder: Path) -> list[Document]:
    """The Spanish files with entity annotations, in the version with replaced identifiers."""
    names = _annotated_spanish(folder / MAPPINGS)
    texts = {n: read_text(folder / "txt/replaced" / f"{n}.txt", keep_bom=True) for n in names}
    files = {name: folder / "ann/replaced/ner" / f"{name}.ann" for name in names}
    with discreetly(restricted=True):
        return documents_of(read_annotations(files), texts, InputFile(folder))


def _annotated_spanish(path: Path) -> list[str]:
    rows = [(at, [c.strip().strip('"') for c in line.split("\t")]) for at, line in read_lines(path)]
    header = [name.lower() for name in rows[0][1]] if rows else []
    if missing := [name for name in _COLUMNS if name not in header]:
        raise SpanrefError(f"{path}: expected a tab-separated header with {', '.join(missing)}")
    names = set()
    for place, cells in rows[1:]:
        if not any(cells):
            continue
        if len(cells) != len(header):
            raise SpanrefError(f"{place}: {len(cells)} cells, but the header has {len(header)}")
        name, language, annotated = (cells[header.index(column)] for column in _COLUMNS)
        if annotated.lower() not in ("true", "false"):
            raise SpanrefError(f"{place}: ner_annotations must be True or False")
        if annotated.lower() == "true" and not (language.isascii() and language.isalpha()):
            raise SpanrefError(f"{place}: language must be a code such as es")
        if language.lower() == "es" and annotated.lower() == "true":
            names.add(name.removesuffix(".txt"))
    if not names:
        raise SpanrefError(f"{path}: it lists no Spanish file with annotations")
    return sorted(names)
