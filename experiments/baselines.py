"""The keys of a study file that describe a tagger."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PositiveInt, model_validator

from ..corpora.errors import unknown
from .files import beside_its_file
from .sections import Section, as_list, one_of

FEATURES = ("word", "suffix", "shape", "short-shape", "context", "gazetteer")
Features = Annotated[list[Annotated[str, one_of("feature", FEATURES)]], BeforeValidator(as_list)]


class GazetteerSettings(Section):
    name: str
    kind: Literal["gazetteer"]


class CrfSettings(Section):
    name: str
    kind: Literal["crf"]
    features: Features = Field(default_factory=lambda: [f for f in FEATURES if f != "gazetteer"])
    without: Features = Field(default_factory=list)
    c1: float = Field(default=0.1, ge=0)
    c2: float = Field(default=0.1, ge=0)
    iterations: PositiveInt = 200

    def groups(self) -> list[str]:
        return [name for name in FEATURES if name in self.features and name not in self.without]

    @model_validator(mode="after")
    def _ablates_something(self) -> Self:
        if idle := [name for name in self.without if name not in self.features]:
            raise ValueError(f"`without` names {idle[0]!r}, which is not among its features")
        if not self.groups():
            raise ValueError("no feature is left")
        return self


def _hub_id_or_folder(path: Any) -> Any:
    here = isinstance(path, str) and beside_its_file(path).is_dir()
    return str(beside_its_file(path)) if here else path


class EncoderSettings(Section):
    name: str
    kind: Literal["encoder"]
    model: Annotated[str, BeforeValidator(_hub_id_or_folder)] = (
        "google-bert/bert-base-multilingual-cased"
    )
    revision: str | None = None
    epochs: float = Field(default=5.0, gt=0)
    learning_rate: float = Field(default=5e-5, gt=0)
    batch_size: PositiveInt = 16
    max_tokens: int = Field(default=256, ge=8)


Baseline = GazetteerSettings | CrfSettings | EncoderSettings
KINDS: dict[str, type[Baseline]] = {
    "gazetteer": GazetteerSettings,
    "crf": CrfSettings,
    "encoder": EncoderSettings,
}


def baseline_from(value: Any) -> Baseline:
    """A kind alone, or a mapping in which `name` and `kind` default to each other."""
    if isinstance(value, Baseline):
        return value
    keys = value if isinstance(value, dict) else {"kind": value}
    kind = str(keys.get("kind", keys.get("name", "")))
    if kind not in KINDS:
        raise ValueError(unknown("kind of baseline", kind, KINDS))
    return KINDS[kind].model_validate({"name": kind, "kind": kind, **keys})
