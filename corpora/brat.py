"""brat standoff folders: NAME.txt beside NAME.ann."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Literal

from .annotations import Annotation, Source, checked
from .errors import SpanrefError, listing
from .files import read_lines, read_text
from .model import Document, Span, labels_of

Discontinuous = Literal["cover", "fragments", "drop"]

log = logging.getLogger("spanref")

_ENTITY = re.compile(r"T\S*\t(\S+) (\d{1,12} \d{1,12}(?:;\d{1,12} \d{1,12})*)\t(.*)", re.DOTALL)
_OTHER_ANNOTATION = re.compile(r"(?:[REAMN#]\S*|\*)\t")
_LINE = re.compile("[^\r\n]+")
_POLICY_EFFECT = {
    "cover": "each became one span from its first to its last character",
    "fragments": "each fragment became a span",
    "drop": "they were left out",
}


def files_in(folder: Path, suffix: str) -> dict[str, Path]:
    if not folder.is_dir():
        raise SpanrefError(f"{folder}: no such folder")
    paths = sorted(path for path in folder.iterdir() if path.suffix.lower() == suffix)
    return {path.stem: path for path in paths if not path.name.startswith(".")}


def read_texts(folder: Path) -> dict[str, str]:
    return {name: read_text(path, keep_bom=True) for name, path in files_in(folder, ".txt").items()}


def read_brat(folder: Path, texts: dict[str, str], discontinuous: Discontinuous) -> Source:
    """`texts` supplies the documents whose .txt is not in the folder."""
    files, own = files_in(folder, ".ann"), read_texts(folder)
    below = sorted({path.parent.name for path in folder.glob("[!.]*/*.ann")})
    if not files:
        advice = f". Give one of its folders: {listing(below)}" * bool(below)
        raise SpanrefError(f"{folder}: no .ann file in this folder{advice}")
    if below:
        log.warning(f"{folder}: the folders inside it are not read: {listing(below)}")
    if bare := sorted(own.keys() - files.keys()):
        log.warning(f"{folder}: no .ann file, so no spans, for {listing(bare)}")
    source = read_annotations(files, texts | own, discontinuous)
    source.texts |= own
    return source


def read_annotations(
    files: dict[str, Path], texts: dict[str, str], discontinuous: Discontinuous
) -> Source:
    source = Source(dict.fromkeys(files))
    with_gaps = 0
    for name, path in files.items():
        text = texts.get(name)
        for place, line in read_lines(path):
            if _OTHER_ANNOTATION.match(line):
                continue
            pieces = _fragments(place, line, name)
            if len(pieces) > 1 and text is not None:
                pieces = _joined_across_line_ends(pieces, text)
                if len(pieces) > 1:
                    with_gaps += 1
                    pieces = {"cover": [_cover(pieces)], "fragments": pieces, "drop": []}[
                        discontinuous
                    ]
            source.annotations += pieces
    if with_gaps:
        folder = next(iter(files.values())).parent
        log.warning(
            f"{folder}: {with_gaps} discontinuous spans; under the policy {discontinuous!r} "
            + _POLICY_EFFECT[discontinuous]
        )
    return source


def _fragments(place: str, line: str, name: str) -> list[Annotation]:
    match = _ENTITY.fullmatch(line)
    if not match:
        raise SpanrefError(f"{place}: expected 'T1<tab>LABEL START END<tab>text'")
    label, offsets, rest = match.groups()
    pairs = [[int(number) for number in pair.split()] for pair in offsets.split(";")]
    fragments = []
    for number, (start, end) in enumerate(pairs, 1):
        # brat joins the fragments' texts with one space.
        mention = rest if number == len(pairs) else rest[: end - start]
        rest = rest[len(mention) + 1 :]
        fragments.append(Annotation(place, name, Span(start, end, label), mention))
    return fragments


def _joined_across_line_ends(fragments: list[Annotation], text: str) -> list[Annotation]:
    """brat cuts a span at each line end. A gap of white space alone is no discontinuity."""
    fragments = sorted(fragments, key=lambda fragment: checked(fragment, text))
    joined = fragments[:1]
    for before, after in pairwise(fragments):
        if text[before.span.end : after.span.start].strip():
            joined.append(after)
        else:
            joined[-1] = _cover([joined[-1], after])
    return joined


def _cover(pieces: list[Annotation]) -> Annotation:
    first = pieces[0]
    span = first.span._replace(end=max(piece.span.end for piece in pieces))
    return Annotation(first.place, first.document_id, span, None)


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
    pieces = [own.span() for own in _LINE.finditer(text, span.start, span.end)]
    if not pieces or (pieces[0][0], pieces[-1][1]) != span[:2]:
        pieces = [span[:2]]  # Fragments could not keep a line break at its edge.
    offsets = ";".join(f"{start} {end}" for start, end in pieces)
    mention = " ".join(re.sub("[\r\n\t]", " ", text[start:end]) for start, end in pieces)
    return f"{span.label} {offsets}\t{mention}"
