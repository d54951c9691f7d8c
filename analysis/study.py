"""What a report knows of its study besides the runs. This is most of study.json."""

from functools import cached_property
from typing import Annotated, Any, NamedTuple

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveInt,
    with_config,
)
from typing_extensions import TypedDict

from ..scorers.counts import Protocol
from .axes import Seeds
from .conditions import Condition, Contrast, TableSpec
from .factors import Factor
from .study_settings import Described, Settings

# The name of a folder in the store.
KEY_PATTERN = "[0-9a-f]{24}"
Key = Annotated[str, Field(pattern=f"^{KEY_PATTERN}$")]


@with_config(ConfigDict(extra="allow"))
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

    key: Key | None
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
