"""A study's settings as study.json has them.

Only those that a report reads are declared. The others are kept as they come. A default stands for
a key that early studies were stored without.
"""

from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    PositiveInt,
    SerializeAsAny,
)

from ..formats.grammar import UNCONSTRAINED
from ..scorers.counts import Protocol
from .axes import ALL_DOCUMENTS


class Described(BaseModel):
    model_config = ConfigDict(extra="allow")


class ServerSettings(Described):
    url: str
    add: dict[str, Any] = {}
    remove: list[str] = []


class ModelSettings(Described):
    name: str
    path: str
    server: ServerSettings | None = None
    adapter: str | None = None


class ImportSettings(Described):
    """Predicted spans have no `format`."""

    system: str
    format: str | None = None


class ExternalSettings(Described):
    protocol: Protocol


class TaskSettings(Described):
    corpus: str | None
    development: int | str | dict[str, Any] | None = None
    confirmation: int | str
    split_seed: int
    max_documents: dict[str, int] = {}
    window: PositiveInt | None
    protocol: Protocol
    external: dict[str, ExternalSettings]

    def protocol_of(self, split: str) -> Protocol:
        return self.external.get(split, self).protocol


class TrainingSettings(Described):
    method: str
    rank: int
    alpha: int
    dropout: float
    learning_rate: float
    schedule: str
    warmup: float
    epochs: float
    batch_size: int
    target_modules: list[str] = ["all-linear"]
    rslora: bool = False
    dora: bool = False
    optimiser: str = "adamw"
    weight_decay: float = 0.0
    max_grad_norm: float = 1.0
    prompt_loss: bool = False
    keep: str = "last"


class GenerationSettings(Described):
    concurrency: int
    max_new_tokens: int | None
    draft_tokens: int = 0
    stop_loops: bool = False
    temperature: float = 0.0
    top_p: float = 1.0


class PromptSettings(Described):
    examples: str = "random"


class BaselineSettings(Described):
    name: str
    kind: str


class CrfSettings(BaselineSettings):
    features: list[str]
    without: list[str]
    c1: float
    c2: float


class EncoderSettings(BaselineSettings):
    model: str
    epochs: float
    learning_rate: float
    batch_size: int


def _of_its_kind(baseline: BaselineSettings) -> BaselineSettings:
    kinds = {"crf": CrfSettings, "encoder": EncoderSettings}
    return kinds.get(baseline.kind, BaselineSettings).model_validate(baseline.model_dump())


class Settings(Described):
    description: str
    tasks: dict[str, TaskSettings]
    models: list[ModelSettings]
    imported: list[ImportSettings] = []
    baselines: list[Annotated[SerializeAsAny[BaselineSettings], AfterValidator(_of_its_kind)]] = []
    format_parameters: dict[str, dict[str, Any]] = {}
    regimes: list[str]
    seeds: list[int]
    example_seeds: list[int]
    sample_seeds: list[int] = []
    prompts: dict[str, PromptSettings]
    constraints: list[Literal["none", "syntax", "source", "forward"]] = [UNCONSTRAINED]
    training_sizes: list[str] = [ALL_DOCUMENTS]
    splits: list[str]
    training: TrainingSettings
    generation: GenerationSettings
    tracking: list[str] = []
