"""Records of a model's answers, spanref's own among them."""

from collections.abc import Iterator
from typing import Any

from ..parsing.fields import Fields, at_path, plain_name
from ..parsing.form import AnswerForm, register_form
from ..parsing.input_file import InputFile
from ..parsing.logprobs import logprobs_in
from ..parsing.replies import ERROR, NUMBERS, USUAL, Reply, check_one_output, is_error


@register_form
class Answers(AnswerForm):
    name = "answers"
    general = True

    def recognises(self, file: InputFile) -> bool:
        return file.path.suffix.lower() not in (".csv", ".tsv")

    def replies(self, file: InputFile) -> Iterator[Reply]:
        records = file.required_records()
        texts = {key for _, record in records for key in record if isinstance(record[key], str)}
        check_one_output(file, texts)
        # One name holds for the whole file, so that a null answer is not read from another field.
        usual = Fields(USUAL)
        named = [key for key in usual.keys(file.keys, "output") if key in texts or key == "output"]
        output = file.layout.fields.get("output") or next(iter(named), "output")
        fields = Fields(USUAL, {**file.layout.fields, "output": output})
        spellings = {key for key in file.keys if plain_name(key) == plain_name(output)}
        others = texts - {
            *spellings,
            *(key for role in ("id", "finish_reason") for key in usual.keys(texts, role)),
        }
        for place, record in records:
            own = {output if key in spellings else key: value for key, value in record.items()}
            yield _reply(own | record, fields, place, others)


def _reply(record: dict[str, Any], fields: Fields, place: str, others: set[str]) -> Reply:
    name = fields.optional(record, "id", str, place)
    shown = fields.find(record, "input") if name is None else None
    if name is None and not isinstance(shown, str):
        raise fields.missing(record, "id", place)
    if is_error(fields.find(record, ERROR)):  # Such a line often lacks the other fields.
        reason = ERROR
    elif absent := [role for role in fields.declared if not fields.has(record, role)]:
        raise fields.missing(record, absent[0], place)
    else:
        reason = _finish_reason(record, fields, place)
    output = fields.optional(record, "output", str, place)
    query, start, end = (fields.optional(record, key, int, place) for key in NUMBERS)
    label = label if isinstance(label := fields.find(record, "label"), str) else None
    rest = {key: record[key] for key in others if isinstance(record.get(key), str)}
    reply = Reply(place, name, output, reason, query or 0, start, end, label, shown, others=rest)
    given = record.get("logprobs")
    return reply._replace(logprobs=logprobs_in(given, output, place), offers_logprobs=bool(given))


def _finish_reason(record: dict[str, Any], fields: Fields, place: str) -> str | None:
    """Unless it is declared, it is looked for in each object that holds the output."""
    reason = fields.optional(record, "finish_reason", str, place)
    holder = "" if "finish_reason" in fields.declared else fields.declared["output"]
    while reason is None and (holder := holder.rpartition(".")[0]):
        if isinstance(inner := at_path(record, holder), dict):
            reason = fields.optional(inner, "finish_reason", str, place)
    return reason
