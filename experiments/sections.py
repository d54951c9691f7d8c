"""What the sections of a study file have in common."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    ValidationError,
    model_validator,
)
from pydantic_core import PydanticCustomError, to_jsonable_python

from ..corpora.errors import unknown
from .files import beside_its_file, typed

T = TypeVar("T")


class Section(BaseModel):
    """Never add to `keys_of_version_1`: they are in every id and key that was stored with them.

    Any other key counts only away from its default, so a new setting orphans no stored job.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
    keys_of_version_1: ClassVar[str] = ""

    def later_settings(self) -> dict[str, Any]:
        """Those newer than version 1 of the store, where they are not at their defaults."""
        return {
            key: identity(getattr(self, key))
            for key, field in type(self).model_fields.items()
            if key not in self.keys_of_version_1.split()
            and getattr(self, key) != field.get_default(call_default_factory=True)
        }

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, value: Any) -> Any:
        for key in value if isinstance(value, dict) else ():
            if key not in cls.model_fields:
                context = {"key": key, "message": unknown("key", str(key), cls.model_fields)}
                raise PydanticCustomError("unknown_key", "{message}", context)
        return value


def identity(value: Any) -> Any:
    """Settings as JSON, for a digest that a new setting at its default leaves as it is."""
    if isinstance(value, Section):
        first = {key: identity(getattr(value, key)) for key in value.keys_of_version_1.split()}
        return first | value.later_settings()
    if isinstance(value, dict):
        return {key: identity(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [identity(item) for item in value]
    return to_jsonable_python(value)


def first_fault(error: ValidationError) -> str:
    """The field and what is wrong with it, without its value, which may be restricted."""
    fault = error.errors()[0]
    field = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in fault["loc"])
    message = fault["msg"].removeprefix("Value error, ")
    return f"{field.removeprefix('.')}: {message}" if field else message


def as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def distinct(values: list[Any]) -> list[Any]:
    if not values:
        raise ValueError("the list is empty")
    if repeated := [value for value, times in Counter(values).items() if times > 1]:
        raise ValueError(f"{repeated[0]} is listed twice")
    return values


@dataclass(frozen=True, eq=False)
class OneOf:
    """A check whose choices the JSON Schema can read."""

    kind: str
    known: Any

    def __call__(self, name: str) -> str:
        if name not in self.known:
            raise ValueError(unknown(self.kind, name, self.known))
        return name


def one_of(kind: str, known: Any) -> AfterValidator:
    return AfterValidator(OneOf(kind, known))


def _path(value: Any) -> Any:
    return beside_its_file(value) if isinstance(value, str | Path) else value


Values = Annotated[list[T], BeforeValidator(as_list), AfterValidator(distinct)]
StudyPath = Annotated[Path, BeforeValidator(_path)]
JsonObject = Annotated[dict[str, JsonValue], BeforeValidator(typed)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
