"""The keys of a study file under `models`: a model here, or one on a server."""

from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from ..formats.grammar import CONSTRAINTS
from .files import beside_its_file
from .sections import JsonObject, Section, one_of

ConstraintName = Annotated[str, one_of("constraint", CONSTRAINTS)]


def _plain_url(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("expected an address such as http://localhost:8000/v1")
    if parts.username or parts.password or parts.query:
        raise ValueError(
            "the address is stored, so put any key in the variable `key_variable` names"
        )
    return url.rstrip("/")


class Server(Section):
    url: Annotated[str, AfterValidator(_plain_url)]
    # Not OPENAI_API_KEY: a study file would then send that key wherever it points.
    key_variable: str = Field(default="SPANREF_API_KEY", pattern=r"^[A-Z_][A-Z0-9_]*$")
    timeout: float = Field(default=600.0, gt=0)
    retries: int = Field(default=4, ge=0)
    allow_restricted: bool = False

    keys_of_version_1 = "url key_variable timeout retries allow_restricted"


def _server(value: Any) -> Any:
    return {"url": value} if isinstance(value, str) else value


class Model(Section):
    """`path` is a hub id, a folder or the server's name for it. It defaults to `name`."""

    name: str
    path: str
    revision: str | None = None
    server: Annotated[Server | None, BeforeValidator(_server)] = None
    template_arguments: JsonObject = Field(default_factory=dict)

    keys_of_version_1 = "name path revision server"

    def __hash__(self) -> int:
        return hash((self.name, self.path, self.revision, self.server))

    @model_validator(mode="after")
    def _template_is_here(self) -> Self:
        if self.server and self.template_arguments:
            raise ValueError("a server applies its own template, and takes no `template_arguments`")
        return self

    @model_validator(mode="before")
    @classmethod
    def _fill_path(cls, value: Any) -> Any:
        value = {"name": value} if isinstance(value, str) else value
        if isinstance(value, dict) and isinstance(
            path := value.get("path", value.get("name")), str
        ):
            folder = beside_its_file(path)
            here = folder.is_dir() and not value.get("server")
            return {"name": path, **value, "path": str(folder) if here else path}
        return value
