"""A folder of files of one form, such as a CoNLL file for each document."""

from collections import Counter
from contextlib import suppress

from ..errors import SpanrefError, listing
from ..parsing.annotations import Source
from ..parsing.form import FOLDER, Form, form_of, register_form, source_in
from ..parsing.input_file import InputFile
from ..parsing.members import members_of, of_one_split


@register_form
class Folder(Form):
    name = FOLDER
    general = True

    def recognises(self, file: InputFile) -> bool:
        return any(map(_has_a_form, file.once(members_of)))

    def read(self, file: InputFile) -> Source:
        """A document that has only a number is named by its file, and by that if there are more."""
        members = of_one_split(file, file.once(members_of))
        suffixes = {member.path.suffix.lower() for member in members if _has_a_form(member)}
        if len(suffixes) != 1:
            kinds = f"files of several kinds ({listing(sorted(suffixes))})"
            raise SpanrefError(
                f"{file.path}: it has {kinds if suffixes else 'no file of a corpus'}"
            )
        whole, forms = Source(options={"split"}), Counter[str]()
        for member in members:
            stem = member.path.relative_to(file.path).with_suffix("").as_posix()
            if member.path.suffix.lower() not in suffixes or not member.path.stat().st_size:
                whole.leave_out("files that are empty or of another kind", str(member.path))
                continue
            form, part = source_in(member)
            if part.numbered:
                is_alone = len(part.texts) == 1
                part = part.with_ids({n: stem if is_alone else f"{stem}-{n}" for n in part.texts})
            if twice := part.texts.keys() & whole.texts.keys():
                raise SpanrefError(f"{member.path}: an earlier file has document {min(twice)!r}")
            forms[form] += 1
            _add(whole, part)
        if len(forms) > 1:
            raise SpanrefError(f"{file.path}: its files have several forms: {listing(forms)}")
        return whole


def _has_a_form(member: InputFile) -> bool:
    with suppress(SpanrefError):
        return form_of(member).recognises(member)
    return False


def _add(whole: Source, part: Source) -> None:
    whole.texts |= part.texts
    whole.annotations += part.annotations
    whole.tokens |= part.tokens
    whole.rivals |= part.rivals
    whole.options |= part.options
    whole.skipped += part.skipped
    whole.foreign |= part.foreign
    whole.in_characters, whole.has_only_spans = part.in_characters, part.has_only_spans
    whole.columns = part.columns
    if part.tagging:
        illegal = sum(int(one.tagging.get("illegal_transitions", 0)) for one in (whole, part))
        whole.tagging = part.tagging | (whole.tagging if not part.annotations else {})
        whole.tagging["illegal_transitions"] = illegal
    for kind, places in part.left_out.items():
        whole.left_out.setdefault(kind, []).extend(places)
