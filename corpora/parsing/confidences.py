"""The score that a file gives each of its spans."""

import math
from contextlib import suppress

from ..errors import SpanrefError
from .annotations import Annotation, Source
from .input_file import InputFile

NAMES = ("confidence", "score")
# As the name of their field, it leaves them unread.
UNREAD = "none"


def check_confidences(source: Source, file: InputFile) -> None:
    """Leaves a number for every span, or for none.

    Corrected suggestions keep the scores of some spans, so that is no fault in gold.
    """
    if file.layout.fields.get("confidence") == UNREAD:
        source.options.add("fields.confidence")
    if all(item.confidence is None for item in source.annotations):
        return
    numbers = [_number(item.confidence) for item in source.annotations]
    if None in numbers and file.predicted:
        raise _refusal(source.annotations[numbers.index(None)], numbers, file)
    if None in numbers:
        source.skipped["scores, as not every span has a number"] += len(numbers)
        numbers = [None] * len(numbers)
    pairs = zip(source.annotations, numbers, strict=True)
    source.annotations = [item._replace(confidence=number) for item, number in pairs]


def mean_confidence(pieces: list[Annotation]) -> object:
    """Of the tokens of one span. Whatever is no number is passed on, to be refused."""
    faulty = [piece.confidence for piece in pieces if _number(piece.confidence) is None]
    return faulty[0] if faulty else sum(_number(p.confidence) or 0 for p in pieces) / len(pieces)


def _number(written: object) -> float | None:
    """A sheet may have a decimal comma, and NumPy's numbers often reach JSON as text."""
    if type(written) in (int, float, str):
        with suppress(ValueError):
            number = float(str(written).replace(",", "."))
            return number if math.isfinite(number) else None
    return None


def _refusal(item: Annotation, numbers: list[float | None], file: InputFile) -> SpanrefError:
    fault = "has no score" if item.confidence is None else "has a score that is not a number"
    count = f"{len(numbers) - numbers.count(None)} of {len(numbers)} spans have a number"
    return SpanrefError(
        f"{item.where}: a span {fault}, and {count}. Give each span one, or leave them all unread "
        f"with {file.flag('field')} confidence={UNREAD}."
    )
