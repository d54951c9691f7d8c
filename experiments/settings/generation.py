"""The keys of a study file under `generation`."""

from typing import Annotated

from pydantic import Field, PositiveInt

from .catalogue import in_catalogue
from .sections import Section


class Decoding(Section):
    """How outputs are generated."""

    engine: Annotated[str, in_catalogue("engine", "engines", "auto")] = "auto"
    concurrency: PositiveInt = 32
    max_new_tokens: PositiveInt | None = None
    draft_tokens: int = Field(default=0, ge=0, le=32)
    gpus: PositiveInt = 1
    memory_share: float | None = Field(default=None, gt=0, le=1)
    stop_loops: bool = False
    temperature: float = Field(default=0.0, ge=0)
    top_p: float = Field(default=1.0, gt=0, le=1)

    always_stored = "concurrency max_new_tokens"
    keys_of_version_1 = "engine concurrency max_new_tokens draft_tokens"
