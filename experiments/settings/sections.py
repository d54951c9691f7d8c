"""What the sections of a study file have in common."""

from collections import Counter
from collections.abc import Callable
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
    model_validator,
)
from pydantic_core import PydanticCustomError, to_jsonable_python

from ...corpora.errors import unknown
from .files import beside_its_file, typed
from .stored import is_stored, unless_stored

T = TypeVar("T")


class Section(BaseModel):
    """A mapping in a study file, in which an unknown key is an error.

    Never add to `keys_of_version_1`: they are in every id and key that was stored with them. Any
    other key counts only away from its default, so a new setting orphans no stored job.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
    keys_of_version_1: ClassVar[str] = ""
    # A store that lacks one of these is damaged, and a default must not hide that.
    always_stored: ClassVar[str] = ""

    def first_settings(self) -> dict[str, Any]:
        """Those of version 1 of the store, as it wrote them."""
        return {key: identity(getattr(self, key)) for key in self.keys_of_version_1.split()}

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
            if key not in cls.model_fields and cls.model_config.get("extra") == "forbid":
                context = {"key": key, "message": unknown("key", str(key), cls.model_fields)}
                raise PydanticCustomError("unknown_key", "{message}", context)
        for key in cls.always_stored.split() if is_stored() and isinstance(value, dict) else ():
            if key not in value:
                raise PydanticCustomError("missing", "lost", {"key": key})
        return value


def identity(value: Any) -> Any:
    """Settings as JSON, for a digest that a new setting at its default leaves as it is."""
    if isinstance(value, Section):
        return value.first_settings() | value.later_settings()
    if isinstance(value, dict):
        return {key: identity(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [identity(item) for item in value]
    return to_jsonable_python(value)


def as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


@unless_stored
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


@dataclass(frozen=True, eq=False)
class ShortForm:
    """A validator that spells out a value, and the other `kinds` that it may be written as."""

    spell_out: Callable[[Any], Any]
    kinds: tuple[type, ...]

    def __call__(self, value: Any) -> Any:
        return self.spell_out(value)


def short_form(spell_out: Callable[[Any], Any], *kinds: type) -> BeforeValidator:
    return BeforeValidator(ShortForm(spell_out, kinds))


def under(key: str) -> Callable[[Any], Any]:
    """Spells out a name or a path alone as a mapping with that one key."""
    return lambda value: {key: value} if isinstance(value, str | Path) else value


def one_of(kind: str, known: Any) -> AfterValidator:
    return AfterValidator(OneOf(kind, known))


@unless_stored
def _path(value: Any) -> Any:
    return beside_its_file(value) if isinstance(value, str | Path) else value


Values = Annotated[list[T], BeforeValidator(as_list), AfterValidator(distinct)]
StudyPath = Annotated[Path, BeforeValidator(_path)]
JsonObject = Annotated[dict[str, JsonValue], BeforeValidator(typed)]
Threshold = Annotated[float, Field(ge=0, le=1)] | None
Seed = Annotated[int, Field(ge=0, lt=2**32)]
