"""Tables of spans, as the shared tasks publish them: a header, then one span a row."""

from ..errors import SpanrefError
from ..model import Span
from ..parsing.annotations import Annotation, Source
from ..parsing.form import Form, register_form
from ..parsing.input_file import InputFile
from ..parsing.sheets import Sheet, sheet_in, unguarded, whole_number

_COLUMNS = {
    "id": ("filename", "document", "doc_id", "document_id", "file", "id"),
    "label": ("label", "type", "entity_type"),
    "start": ("start_span", "off0", "start", "start_offset", "start_char", "begin"),
    "end": ("end_span", "off1", "end", "end_offset", "end_char"),
}
_MENTION = ("mention", "span", "text")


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
        """Some tasks quote cells as CSV does and some never do. The offsets tell which."""
        sheet = file.once(_sheet)
        if sheet.delimiter != "\t" or '"' not in sheet.body:
            return _source(sheet, quoted=True)
        readings: list[Source] = []
        failures: list[SpanrefError] = []
        for quoted in (False, True):
            try:
                readings.append(_source(sheet, quoted))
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
    return sheet_in(file.text, file.path, required, optional)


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


def _source(sheet: Sheet, quoted: bool) -> Source:
    source = Source(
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
        # Such a row lists a document that has no span.
        if not "".join([cell["start"], cell["end"], cell["label"], mention or ""]).strip():
            continue
        start, end = (
            whole_number(cell[role], f"{role} offset", place) for role in ("start", "end")
        )
        if mention is not None and len(mention) != end - start:
            mention = unguarded(mention)
        span = Span(start, end, unguarded(cell["label"].strip()))
        source.annotations.append(Annotation(place, name, span, mention))
    return source
