"""What a report knows of its study besides the runs. This is most of study.json.

Only the settings that a report reads are declared. The others are kept as they come. A default
stands for a key that early studies were stored without.
"""

from functools import cached_property
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveInt,
    SerializeAsAny,
    with_config,
)
from typing_extensions import TypedDict

from ..formats.grammar import UNCONSTRAINED
from ..scorers.counts import Protocol
from .axes import ALL_DOCUMENTS, Seeds
from .conditions import Condition, Contrast, TableSpec
from .factors import Factor

_OPEN = ConfigDict(extra="allow")


class Described(BaseModel):
    model_config = _OPEN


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
    constraints: list[Literal["none", "syntax", "source"]] = [UNCONSTRAINED]
    training_sizes: list[str] = [ALL_DOCUMENTS]
    splits: list[str]
    training: TrainingSettings
    generation: GenerationSettings
    tracking: list[str] = []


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
    """`key` is None if the corpus was absent. `leaked` has document ids by training size.

    `seen`, also by size, packs which of its gold spans have a mention that training has.
    """

    key: str | None
    protocol: Protocol
    restricted: bool
    leaked: dict[str, list[str]] = {}
    seen: dict[str, Annotated[str, Field(pattern="^([0-9a-f]{2})*$")]] = {}


class Cell(Described):
    """A part under some `values` of its factors. `corpora` are by task and split."""

    values: dict[str, str] = {}
    settings: Settings
    labels: dict[str, list[str]]
    corpora: dict[str, dict[str, ScoredCorpus]]


class Part(Cell):
    """It has the study's own settings. `engine` is that of its local models."""

    engine: str | None
    grounders: dict[str, list[str]]
    splits: list[SplitFact]
    conversions: list[ConversionFact]
    targets: list[TargetFact]
    tagging: list[TaggingFact] = []
    factors: list[Factor] = []
    cells: list[Cell] = []

    @cached_property
    def _by_values(self) -> dict[frozenset[tuple[str, str]], Cell]:
        return {frozenset(cell.values.items()): cell for cell in (self, *self.cells)}

    def cell_of(self, at: Condition) -> Cell | None:
        return self._by_values.get(frozenset(at.factors.items()))


class StatisticsSettings(BaseModel, frozen=True):
    resamples: PositiveInt
    randomisations: PositiveInt
    margin: float
    seed: NonNegativeInt


class DeclaredContrast(Described):
    a: Condition
    b: Condition
    family: str | None


class Voter(NamedTuple):
    """One run, read with one grounder."""

    at: Condition
    seeds: Seeds


class PlannedVote(BaseModel, frozen=True):
    """The system at `at` has the spans that `at_least` so many of the `voters` have."""

    at: Condition
    voters: tuple[Voter, ...] = Field(min_length=1)
    at_least: PositiveInt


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
    votes: list[PlannedVote] = []

    def declared_contrasts(self) -> list[Contrast]:
        return [Contrast(item.a, item.b, item.family) for item in self.contrasts]

    def corpus_of(self, at: Condition) -> ScoredCorpus:
        return self.cell_of(at).corpora[at.task][at.split]

    def cell_of(self, at: Condition) -> Cell:
        """Until its values are chosen, a run has the study's own settings."""
        return self.parts[at.study].cell_of(at) or self.parts[at.study]

    def facts(self) -> dict[str, Any]:
        """Those of all parts, as `Findings` takes them."""
        return {
            kind: [fact for part in self.parts.values() for fact in getattr(part, kind)]
            for kind in ("splits", "conversions", "targets", "tagging", "factors")
        }
