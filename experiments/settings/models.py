"""The keys of a study file under `models`: a model here, or one on a server."""

from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from ...formats.grammar import CONSTRAINTS
from .adapter_folder import Taught, read_config, read_taught
from .files import beside_its_file
from .sections import JsonObject, Section, StudyPath, as_list, one_of, short_form, under
from .stored import is_stored, unless_stored

ConstraintName = Annotated[str, one_of("constraint", CONSTRAINTS)]


_REMOVABLE = (
    *("max_tokens", "temperature", "top_p", "seed"),
    *("frequency_penalty", "presence_penalty", "repetition_penalty", "repeat_penalty"),
)
# The report would describe other requests than were sent, if `add` could set these.
_SET_BY = {
    "model": "the model's `path`",
    "messages": "`prompts`",
    **dict.fromkeys(("max_tokens", "max_completion_tokens"), "`generation.max_new_tokens`"),
    **{field: f"`generation.{field}`" for field in ("temperature", "top_p")},
    **dict.fromkeys(("seed", "n"), "`sample_seeds`"),
    "stream": "spanref",
}


@unless_stored
def _not_ours(fields: dict[str, Any]) -> dict[str, Any]:
    if taken := [name for name in fields if name in _SET_BY]:
        renamed = " It is sent under this name if `remove` has max_tokens."
        hint = renamed if taken[0] == "max_completion_tokens" else ""
        raise ValueError(f"{taken[0]} is set by {_SET_BY[taken[0]]}.{hint}")
    return fields


@unless_stored
def _plain_url(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("expected an address such as http://localhost:8000/v1")
    if parts.username or parts.password or parts.query:
        raise ValueError(
            "the address is stored, so put any key in the variable `key_variable` names"
        )
    return url.rstrip("/")


class Price(Section):
    """What a million tokens cost, in any currency."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)

    def of(self, prompt_tokens: int, output_tokens: int) -> float:
        return (self.input * prompt_tokens + self.output * output_tokens) / 1e6


class Server(Section):
    """An OpenAI-compatible server. `add` and `remove` change the fields of every request."""

    url: Annotated[str, AfterValidator(_plain_url)]
    # Not OPENAI_API_KEY: a study file would then send that key wherever it points.
    key_variable: str = Field(default="SPANREF_API_KEY", pattern=r"^[A-Z_][A-Z0-9_]*$")
    timeout: float = Field(default=600.0, gt=0)
    retries: int = Field(default=4, ge=0)
    allow_restricted: bool = False
    add: Annotated[JsonObject, AfterValidator(_not_ours)] = Field(default_factory=dict)
    remove: Annotated[
        list[Annotated[str, one_of("field that can be removed", _REMOVABLE)]],
        BeforeValidator(as_list),
        AfterValidator(sorted),
    ] = Field(default_factory=list)
    price: Price | None = None

    keys_of_version_1 = "url key_variable timeout retries allow_restricted"

    def later_settings(self) -> dict[str, Any]:
        """The price changes no answer."""
        return {key: value for key, value in super().later_settings().items() if key != "price"}


def _with_its_base(keys: dict[str, Any], folder: Path) -> dict[str, Any]:
    config, taught = read_config(folder), read_taught(folder)
    base = config.base_model_name_or_path
    if not (base or "path" in keys):
        raise ValueError(f"{folder} does not name its base model: give it as `path`")
    defaults = {"name": folder.name, "path": base}
    if keys.get("path", base) == base:
        defaults["revision"] = config.revision
    return defaults | {"template_arguments": taught.template_arguments if taught else {}} | keys


class Model(Section):
    """A language model, here or on a server.

    `path` is a hub id, a folder or the server's name for it. It defaults to `name` or, with an
    `adapter` that was trained elsewhere, to that adapter's base.
    """

    name: str
    path: str
    revision: str | None = None
    server: Annotated[Server | None, short_form(under("url"), str)] = None
    template_arguments: JsonObject = Field(default_factory=dict)
    adapter: StudyPath | None = None
    reasoning_end: str | None = Field(default=None, min_length=1)

    keys_of_version_1 = "name path revision server"

    def __hash__(self) -> int:
        return hash((self.name, self.path, self.revision, self.server and self.server.url))

    @cached_property
    def taught(self) -> Taught | None:
        """What its adapter knows of its own task, if spanref exported it."""
        return read_taught(self.adapter) if self.adapter else None

    @property
    def reasoning_marker(self) -> str | None:
        """What ends the reasoning with which its outputs open, if they do."""
        thinks = self.template_arguments.get("enable_thinking") is True
        return self.reasoning_end or ("</think>" if thinks else None)

    @model_validator(mode="after")
    def _runs_where_it_can(self) -> Self:
        if self.server and self.adapter:
            raise ValueError("a server loads its own adapters: give its name for one as `path`")
        if self.server and self.template_arguments:
            raise ValueError(
                "a server applies its own template. vLLM's and llama.cpp's take its arguments "
                "as `chat_template_kwargs`, under `server.add`"
            )
        return self

    @model_validator(mode="before")
    @classmethod
    def _fill_path(cls, value: Any) -> Any:
        if is_stored() or not isinstance(value, dict):
            return value
        if isinstance(value.get("adapter"), str | Path):
            value = _with_its_base(value, beside_its_file(value["adapter"]))
        if not isinstance(path := value.get("path", value.get("name")), str):
            return value
        here = (folder := beside_its_file(path)).is_dir() and not value.get("server")
        return {"name": path, **value, "path": str(folder) if here else path}


WrittenModel = Annotated[Model, short_form(under("name"), str)]
