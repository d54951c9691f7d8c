"""brat standoff folders: NAME.txt beside NAME.ann."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ..errors import SpanrefError, listing, log
from ..files import files_in, read_lines, read_texts
from ..model import Document, Span, labels_of
from ..parsing.annotations import Source
from ..parsing.discontinuous import fragments_of
from ..parsing.form import FOLDER, FORMS, Form, register_form
from ..parsing.input_file import InputFile

_ENTITY = re.compile(r"T\S*\t(\S+) (\d{1,12} \d{1,12}(?:;\d{1,12} \d{1,12})*)\t(.*)", re.DOTALL)
_OTHER_ANNOTATION = re.compile(r"(?:[REAMN#]\S*|\*)\t")
_LINE = re.compile("[^\r\n]+")


@register_form
class Brat(Form):
    name = "brat"
    general = True

    def recognises(self, file: InputFile) -> bool:
        return file.path.is_dir() and not file.is_dataset and not FORMS.get(FOLDER).recognises(file)

    def read(self, file: InputFile) -> Source:
        folder = file.path
        files, texts = files_in(folder, ".ann"), read_texts(folder)
        subfolders = listing(sorted({path.parent.name for path in folder.glob("[!.]*/*.ann")}))
        if not files:
            advice = f". Give one of its folders: {subfolders}" if subfolders else ""
            raise SpanrefError(f"{folder}: no .ann file in this folder{advice}")
        if subfolders:
            log.warning(f"{folder}: the folders inside it are not read: {subfolders}")
        if bare := sorted(texts.keys() - files.keys()):
            log.warning(f"{folder}: no .ann file, so no spans, for {listing(bare)}")
        source = read_annotations(files)
        source.texts |= texts
        return source


def read_annotations(files: dict[str, Path]) -> Source:
    source = Source(dict.fromkeys(files), options={"discontinuous"})
    for name, path in files.items():
        for place, line in read_lines(path):
            if _OTHER_ANNOTATION.match(line):
                source.skipped["relations, events, attributes and notes"] += 1
            elif match := _ENTITY.fullmatch(line):
                ranges = [[*map(int, pair.split())] for pair in match[2].split(";")]
                source.annotations += fragments_of(place, name, match[1], ranges, match[3])
            else:
                raise SpanrefError(f"{place}: expected 'T1<tab>LABEL START END<tab>text'")
    return source


def as_brat(corpus: Sequence[Document]) -> dict[str, str]:
    """A folder's files, by name."""
    # Some file systems ignore case.
    times = Counter(document.id.lower() for document in corpus)
    unsafe = r'^\.|^$|[<>:"/\\|?*\x00-\x1f]'
    if names := [d.id for d in corpus if re.search(unsafe, d.id) or times[d.id.lower()] > 1]:
        raise SpanrefError(
            f"brat needs ids that can name files; these cannot: {listing(map(repr, names))}"
        )
    if spaced := [label for label in labels_of(corpus) if re.search(r"\s", label)]:
        raise SpanrefError(f"a brat label has no space. Rename {listing(map(repr, spaced))} first.")
    sections = ["[entities]", *labels_of(corpus), "[relations]", "[events]", "[attributes]"]
    files = {"annotation.conf": "".join(f"{line}\n" for line in sections)}
    for document in corpus:
        lines = (
            f"T{n}\t{_entity(span, document.text)}\n" for n, span in enumerate(document.spans, 1)
        )
        files |= {f"{document.id}.txt": document.text, f"{document.id}.ann": "".join(lines)}
    return files


def _entity(span: Span, text: str) -> str:
    pieces = [line for fragment in span.fragments for line in _lines(text, *fragment)]
    offsets = ";".join(f"{start} {end}" for start, end in pieces)
    mention = " ".join(re.sub("[\r\n\t]", " ", text[start:end]) for start, end in pieces)
    return f"{span.label} {offsets}\t{mention}"


def _lines(text: str, start: int, end: int) -> list[tuple[int, int]]:
    lines = [line.span() for line in _LINE.finditer(text, start, end)]
    # Fragments could not keep a line break at its edge.
    return lines if lines and (lines[0][0], lines[-1][1]) == (start, end) else [(start, end)]
