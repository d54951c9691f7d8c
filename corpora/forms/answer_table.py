"""A model's answers as CSV or TSV: a header, and then an answer a row."""

from collections.abc import Iterator

from ..errors import SpanrefError
from ..parsing.form import AnswerForm, register_form
from ..parsing.input_file import InputFile
from ..parsing.replies import ERROR, NUMBERS, USUAL, Reply, check_one_output, is_error
from ..parsing.sheets import sheet_in, whole_number


@register_form
class AnswerTable(AnswerForm):
    name = "answer-table"
    general = True

    def recognises(self, file: InputFile) -> bool:
        return file.path.suffix.lower() in (".csv", ".tsv")

    def replies(self, file: InputFile) -> Iterator[Reply]:
        declared = {role: (name,) for role, name in file.layout.fields.items()}
        required = {"output": USUAL["output"]} | declared
        optional = {role: names for role, names in USUAL.items() if role not in required}
        sheet = sheet_in(file.text, file.path, required, optional)
        if not sheet.columns.keys() & {"id", "input"}:
            names = " or ".join(USUAL["id"])
            raise SpanrefError(f"{file.path}: expected a header with the id column ({names})")
        check_one_output(file, sheet.header)
        for place, cells in sheet.rows(with_others=True):
            given = {role: cell for role in USUAL if (cell := cells.get(role, "").strip())}
            reason = ERROR if is_error(given.get(ERROR)) else given.get("finish_reason")
            query, start, end = (
                whole_number(given[key], key, place) if key in given else None for key in NUMBERS
            )
            name = cells["id"].strip() if "id" in cells else None
            where = query or 0, start, end, given.get("label"), cells.get("input")
            others = {key: cell for key, cell in cells.items() if key not in sheet.columns}
            more = {"others": others, "offers_logprobs": bool(others.get("logprobs"))}
            yield Reply(place, name, cells["output"], reason, *where, **more)
