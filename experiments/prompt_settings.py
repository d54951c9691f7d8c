"""The keys of a study file that describe a prompt."""

from string import Formatter
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, model_validator

from ..corpora.errors import unknown
from ..formats import get_format
from .catalogue import in_catalogue
from .sections import Section

Language = Literal["es", "en"]

DEFAULT_WORDING = (
    "Identifica en el texto todas las menciones de estas etiquetas:\n{labels}\n"
    "{format}\n\nTexto:\n{text}\n\nRespuesta:"
)
_ENGLISH_WORDING = (
    "Find every mention of these labels in the text:\n{labels}\n"
    "{format}\n\nText:\n{text}\n\nAnswer:"
)


def _format_name(name: str) -> str:
    return get_format(name).name


FormatName = Annotated[str, AfterValidator(_format_name)]


def _placeholders(wording: str) -> str:
    # A conversion or a width would alter the text, so it makes a placeholder unknown.
    used = [
        name + (f"!{conversion}" if conversion else "") + (f":{spec}" if spec else "")
        for _, name, spec, conversion in Formatter().parse(wording)
        if name is not None
    ]
    for name in used:
        if name not in ("labels", "format", "text"):
            message = unknown("placeholder", name, ("labels", "format", "text"))
            raise ValueError(f"{message}. Write a literal brace twice.")
    if used.count("text") != 1 or "format" not in used:
        raise ValueError("a wording needs {format}, and {text} exactly once")
    if wording.strip().startswith("{text}") or wording.strip().endswith("{text}"):
        raise ValueError(
            "put some words before and after {text}: chat templates trim the ends of a message, "
            "which would change the text and its offsets"
        )
    return wording


class Prompt(Section):
    wording: Annotated[str, AfterValidator(_placeholders)] = DEFAULT_WORDING
    system: str | None = None
    instructions: dict[FormatName, str] = Field(default_factory=dict)
    language: Language = "es"
    examples: Annotated[str, in_catalogue("example_choosers")] = "random"

    keys_of_version_1 = "wording system instructions language"

    @model_validator(mode="before")
    @classmethod
    def _wording_in_its_language(cls, value: Any) -> Any:
        in_english = isinstance(value, dict) and value.get("language") == "en"
        return {"wording": _ENGLISH_WORDING, **value} if in_english else value
