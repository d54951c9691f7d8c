"""What the folder of a PEFT adapter says of itself."""

from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, PositiveInt

from ...corpora.errors import SpanrefError, validating
from ...corpora.files import read_text
from .prompts import Prompt

CONFIG, TAUGHT = "adapter_config.json", "spanref.json"

M = TypeVar("M", bound=BaseModel)


class PeftConfig(BaseModel):
    peft_type: Literal["LORA"]
    base_model_name_or_path: str | None = None
    revision: str | None = None
    r: PositiveInt
    rank_pattern: dict[str, PositiveInt] | None = None
    use_dora: bool = False

    @property
    def rank(self) -> int:
        return max([self.r, *(self.rank_pattern or {}).values()])


class Question(BaseModel):
    """The whole prompt that asks for these `labels`, around its text."""

    labels: list[str]
    before: str
    after: str


class Taught(BaseModel):
    """How an adapter that spanref exported was asked.

    With no `window`, `usual_length` is the most characters that its limit is known to suit.
    """

    format_version: Literal[1] = 1
    format: str
    format_parameters: dict[str, Any]
    grounder: str
    labels: dict[str, str | None]
    prompt: Prompt
    window: PositiveInt | None
    usual_length: PositiveInt
    max_new_tokens: PositiveInt
    model_digest: str
    template_arguments: dict[str, Any]
    precision: str
    stop_ids: list[int]
    questions: list[Question]
    gaps: bool = False


def read_config(folder: Path) -> PeftConfig:
    if not (folder / CONFIG).is_file():
        raise SpanrefError(f"{folder}: no {CONFIG} here. Name the folder that PEFT saved.")
    return _read(folder / CONFIG, PeftConfig)


def read_taught(folder: Path) -> Taught | None:
    return _read(folder / TAUGHT, Taught) if (folder / TAUGHT).is_file() else None


def _read(path: Path, kind: type[M]) -> M:
    with validating(path):
        return kind.model_validate_json(read_text(path))
