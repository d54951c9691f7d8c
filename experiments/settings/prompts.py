"""The keys of a study file that describe a prompt."""

import inspect
from pathlib import Path
from string import Formatter
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, model_validator

from ...corpora.errors import unknown
from ...formats import get_format
from .files import beside_its_file
from .sections import Section
from .stored import unless_stored

Language = Literal["es", "en"]

DEFAULT_WORDING = (
    "Identifica en el texto todas las menciones de estas etiquetas:\n{labels}\n"
    "{format}\n\nTexto:\n{text}\n\nRespuesta:"
)
_ENGLISH_WORDING = (
    "Find every mention of these labels in the text:\n{labels}\n"
    "{format}\n\nText:\n{text}\n\nAnswer:"
)


@unless_stored
def format_name(name: str) -> str:
    if "{" in name:
        raise ValueError("in a study, a format's parameters go under `format_parameters`")
    return get_format(name).name


FormatName = Annotated[str, AfterValidator(format_name)]


@unless_stored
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


@unless_stored
def _way_of_choosing(written: Any, info: ValidationInfo) -> str:
    """Its name and, after a colon, any argument. One that names a folder is made absolute."""
    name, _, argument = str(written).partition(":")
    chooser = info.context.example_choosers.get(name)  # pyright: ignore[reportOptionalMemberAccess]
    if not argument:
        return name
    if len(inspect.signature(chooser).parameters) < 4:
        raise ValueError(f"{name} takes nothing after its name")
    folder = beside_its_file(getattr(written, "folder", Path()) / Path(argument).expanduser())
    return f"{name}:{folder if folder.is_dir() else argument}"


class Prompt(Section):
    """One wording of the question."""

    wording: Annotated[str, AfterValidator(_placeholders)] = DEFAULT_WORDING
    system: str | None = None
    instructions: dict[FormatName, str] = Field(default_factory=dict)
    language: Language | None = None
    examples: Annotated[str, BeforeValidator(_way_of_choosing)] = "random"

    keys_of_version_1 = "wording system instructions language"

    def first_settings(self) -> dict[str, Any]:
        return super().first_settings() | {"language": self.language or "es"}

    def for_texts_in(self, language: str | None) -> Self:
        """With its own language or else the texts', which is Spanish where they do not show it."""
        if self.language:
            return self
        if language != "en":
            return self.model_copy(update={"language": "es"})
        wording = _ENGLISH_WORDING if self.wording == DEFAULT_WORDING else self.wording
        return self.model_copy(update={"language": "en", "wording": wording})

    @model_validator(mode="before")
    @classmethod
    def _wording_in_its_language(cls, value: Any) -> Any:
        in_english = isinstance(value, dict) and value.get("language") == "en"
        return {"wording": _ENGLISH_WORDING, **value} if in_english else value
