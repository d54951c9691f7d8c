"""What a report knows of its study besides the runs. This is most of study.json.

Only the settings that a report reads are declared. The others are kept as they come. A default
stands for a key that early studies were stored without.
"""

from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    NonNegativeInt,
    PositiveInt,
    SerializeAsAny,
    with_config,
)
from typing_extensions import TypedDict

from ..formats.grammar import UNCONSTRAINED
from ..scorers.counts import Protocol
from .axes import ALL_DOCUMENTS
from .conditions import Condition, Contrast, TableSpec

_OPEN = ConfigDict(extra="allow")


class Described(BaseModel):
    model_config = _OPEN


class ServerSettings(Described):
    url: str


class ModelSettings(Described):
    name: str
    path: str
    server: ServerSettings | None = None


class ImportSettings(Described):
    system: str


class ExternalSettings(Described):
    protocol: Protocol


class TaskSettings(Described):
    corpus: str | None
    confirmation: int | str
    split_seed: int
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


class GenerationSettings(Described):
    concurrency: int
    max_new_tokens: int | None
    draft_tokens: int = 0


class PromptSettings(Described):
    examples: str = "random"


class BaselineSettings(Described):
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
    regimes: list[str]
    seeds: list[int]
    example_seeds: list[int]
    prompts: dict[str, PromptSettings]
    constraints: list[Literal["none", "syntax", "source"]] = [UNCONSTRAINED]
    training_sizes: list[str] = [ALL_DOCUMENTS]
    splits: list[str]
    training: TrainingSettings
    generation: GenerationSettings


@with_config(_OPEN)
class _TaskFact(TypedDict):
    """Counts, beside the axes that they hold for."""

    study: str
    task: str


class SplitFact(_TaskFact):
    split: str
    documents: int
    rows: int
    spans: int
    overlapping: int
    nested: int
    crossing: int


class ConversionFact(_TaskFact):
    split: str
    format: str
    grounder: str
    gold: int
    mentions: int
    positions: int


class TargetFact(_TaskFact):
    format: str
    grounder: str
    target_tokens: float | None
    limit: int


class TaggingFact(_TaskFact):
    split: str
    spans: int
    overlapping: int
    off_token_edges: int
    across_sentences: int
    ceiling: float


class ScoredCorpus(Described):
    """`key` is None if the corpus was absent. `leaked` has document ids by training size."""

    key: str | None
    protocol: Protocol
    restricted: bool
    leaked: dict[str, list[str]] = {}


class Part(Described):
    """`engine` is that of its local models. `corpora` are by task and split."""

    settings: Settings
    engine: str | None
    grounders: dict[str, list[str]]
    labels: dict[str, list[str]]
    corpora: dict[str, dict[str, ScoredCorpus]]
    splits: list[SplitFact]
    conversions: list[ConversionFact]
    targets: list[TargetFact]
    tagging: list[TaggingFact] = []


class StatisticsSettings(BaseModel):
    resamples: PositiveInt
    randomisations: PositiveInt
    margin: float
    seed: NonNegativeInt


class DeclaredContrast(Described):
    a: Condition
    b: Condition
    family: str | None


class StudyDescription(Described):
    """`changes` were made from outside its file, and `absent` says which data were missing."""

    name: str
    description: str
    changes: list[str]
    absent: list[str]
    source_free: bool
    published: str | None
    statistics: StatisticsSettings
    tables: dict[str, TableSpec]
    contrasts: list[DeclaredContrast]
    parts: dict[str, Part]

    def declared_contrasts(self) -> list[Contrast]:
        return [Contrast(item.a, item.b, item.family) for item in self.contrasts]

    def corpus_of(self, at: Condition) -> ScoredCorpus:
        return self.parts[at.study].corpora[at.task][at.split]

    def facts(self) -> dict[str, Any]:
        """Those of all parts, as `Findings` takes them."""
        return {
            kind: [fact for part in self.parts.values() for fact in getattr(part, kind)]
            for kind in ("splits", "conversions", "targets", "tagging")
        }
