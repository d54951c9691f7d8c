"""Tables of spans, as the shared tasks publish them: a header, then one span a row."""

import re
from contextlib import suppress

from ..errors import SpanrefError
from ..parsing.annotations import Source
from ..parsing.confidences import NAMES as CONFIDENCES
from ..parsing.discontinuous import check_outline, fragments_of
from ..parsing.form import Form, register_form
from ..parsing.input_file import InputFile
from ..parsing.rivals import rival_columns
from ..parsing.sheets import Sheet, sheet_in, unguarded, whole_number

_COLUMNS = {
    "id": ("filename", "document", "doc_id", "document_id", "file", "id"),
    "label": ("label", "type", "entity_type"),
    "start": ("start_span", "off0", "start", "start_offset", "start_char", "begin"),
    "end": ("end_span", "off1", "end", "end_offset", "end_char"),
}
_MENTION = ("mention", "span", "text")
_RANGES = ("spans", "ranges", "offsets", "fragments")
_RANGE = re.compile(r"\s*([0-9]{1,12})\s*[-: ]\s*([0-9]{1,12})\s*")


@register_form
class Table(Form):
    name = "table"
    suffixes = (".csv", ".tsv")

    def recognises(self, file: InputFile) -> bool:
        if file.is_structured:
            return False
        try:
            file.once(_sheet)
        except SpanrefError:
            return False
        return True

    def read(self, file: InputFile) -> Source:
        sheet = file.once(_sheet)
        source = _likelier_reading(sheet)
        source.options |= {"discontinuous"} if sheet.columns.keys() & _RANGES else set()
        source.rivals = rival_columns(file, sheet.header, sheet.columns)
        return source


def _likelier_reading(sheet: Sheet) -> Source:
    """Some tasks quote cells as CSV does and some never do. The offsets tell which."""
    if sheet.delimiter != "\t" or '"' not in sheet.body:
        return _reading(sheet, quoted=True)
    readings: list[Source] = []
    failures: list[SpanrefError] = []
    for quoted in (False, True):
        try:
            readings.append(_reading(sheet, quoted))
        except SpanrefError as failure:
            failures.append(failure)
    if not readings:
        raise failures[0] if "quotation" in str(failures[-1]) else failures[-1]
    return min(readings, key=_misfits)


def _sheet(file: InputFile) -> Sheet:
    declared = {role: [name] for role, name in file.layout.fields.items()}
    usual = dict(_COLUMNS)
    if file.predicted:  # The gold label may be beside it.
        usual["label"] = ("predicted_label", "pred_label", *usual["label"])
    required = usual | {r: declared[r] for r in (*_COLUMNS, "text", "mention") if r in declared}
    optional = {} if "mention" in required else {"mention": _MENTION}
    optional |= {"confidence": declared.get("confidence", CONFIDENCES)}
    try:
        return sheet_in(file.text, file.path, required, optional | {"fragments": ["fragments"]})
    except SpanrefError:
        others = {role: names for role, names in required.items() if role not in ("start", "end")}
        with suppress(SpanrefError):
            ranges = {"spans": declared.get("spans", _RANGES)}
            return sheet_in(file.text, file.path, others | ranges, optional)
        raise


def _misfits(source: Source) -> int:
    return sum(
        (
            row.mention is not None
            and row.span.end - row.span.start not in (len(row.mention), len(row.mention.strip()))
        )
        + row.document_id.startswith('"')
        + row.span.label.startswith('"')
        for row in source.annotations
    ) + sum(str(text).startswith('"') for text in source.texts.values())


def _reading(sheet: Sheet, quoted: bool) -> Source:
    source = Source(
        has_only_spans=True,
        columns={role: at + 1 for role, at in sheet.columns.items()},
        options={f"fields.{role}" for role in sheet.columns},
    )
    source.skipped["lines above the header"] = sheet.skipped
    for place, cell in sheet.rows(quoted=quoted):
        name, text, mention = unguarded(cell["id"].strip()), cell.get("text"), cell.get("mention")
        if not name:
            raise SpanrefError(f"{place}: the document's name is empty")
        if source.texts.setdefault(name, text) != text:
            raise SpanrefError(f"{place}: an earlier row gives {name!r} another text")
        label = unguarded(cell["label"].strip())
        offsets = cell["spans"] if "spans" in cell else cell["start"] + cell["end"]
        if not (label or offsets.strip() or (mention or "").strip()):
            continue  # It lists a document that has no span.
        ranges = _ranges(cell, place)
        if mention is not None and len(mention) != ranges[0][1] - ranges[0][0]:
            mention = unguarded(mention)
        score = unguarded(cell.get("confidence", "").strip()) or None
        source.annotations += fragments_of(place, name, label, ranges, mention, score)
    return source


def _ranges(cell: dict[str, str], place: str) -> list[list[int]]:
    if "spans" in cell:
        return _listed(cell["spans"], place)
    start, end = (whole_number(cell[role], f"{role} offset", place) for role in ("start", "end"))
    if not cell.get("fragments", "").strip():
        return [[start, end]]
    check_outline(ranges := _listed(cell["fragments"], place), start, end, place)
    return ranges


def _listed(ranges: str, place: str) -> list[list[int]]:
    found = [_RANGE.fullmatch(part) for part in re.split("[,;]", ranges)]
    if None in found:
        raise SpanrefError(f"{place}: expected ranges of characters, as in 0-4,13-17")
    return [[int(pair[1]), int(pair[2])] for pair in found if pair]
