"""The refusal of an option that has no effect on any file that it was given to."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from ..errors import SpanrefError, listing
from .input_file import InputFile


def refuse_idle_options(
    file: InputFile, forms: Sequence[tuple[Path, str]], used: Collection[str], **others: object
) -> None:
    """`forms` has each path that was read as `file` was. `others` are options outside `Layout`."""
    given = file.layout.given() | {name: value for name, value in others.items() if value}
    idle = [name for name in given if name not in used and name not in file.layout.shared]
    if idle:
        options = listing(_as_typed(file, name, given[name]) for name in idle)
        read = listing(f"{path} (read as {form})" for path, form in forms)
        raise SpanrefError(f"{options} {'has' if len(idle) == 1 else 'have'} no effect on {read}")


def _as_typed(file: InputFile, name: str, value: object) -> str:
    option, _, role = name.partition(".")
    if role:
        return f"{file.flag('field')} {role}={value}"
    if option == "tag_column" and file.predicted:
        return f"tag column {value} (--tag-column or {file.flag(option)})"
    if isinstance(value, Mapping):
        value = ", ".join(f"{old}={new}" for old, new in value.items())
    elif isinstance(value, list | tuple):
        value = ",".join(value)
    return file.flag(option) if value is True else f"{file.flag(option)} {value}"
