"""What the sections of a study file have in common."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic_core import PydanticCustomError

from ..corpora.errors import unknown
from .files import beside_its_file

T = TypeVar("T")


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, value: Any) -> Any:
        for key in value if isinstance(value, dict) else ():
            if key not in cls.model_fields:
                context = {"key": key, "message": unknown("key", str(key), cls.model_fields)}
                raise PydanticCustomError("unknown_key", "{message}", context)
        return value


def as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def distinct(values: list[Any]) -> list[Any]:
    if not values:
        raise ValueError("the list is empty")
    if repeated := [value for value, times in Counter(values).items() if times > 1]:
        raise ValueError(f"{repeated[0]} is listed twice")
    return values


def one_of(kind: str, known: Any) -> AfterValidator:
    def check(name: str) -> str:
        if name not in known:
            raise ValueError(unknown(kind, name, known))
        return name

    return AfterValidator(check)


def _path(value: Any) -> Any:
    return beside_its_file(value) if isinstance(value, str | Path) else value


Axis = Annotated[list[T], BeforeValidator(as_list), AfterValidator(distinct)]
StudyPath = Annotated[Path, BeforeValidator(_path)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
