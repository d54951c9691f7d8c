"""What a report knows of its study besides the runs. This is most of study.json."""

from functools import cached_property
from typing import Annotated, Any, NotRequired

from pydantic import BaseModel, ConfigDict, Field, with_config
from typing_extensions import TypedDict

from ...corpora.model import Discontinuous
from ...experiments.design.conditions import Condition, Contrast, TableSpec
from ...experiments.design.factors import Factor
from ...experiments.design.votes import PlannedVote
from ...experiments.settings.analyses import Statistics
from ...experiments.settings.schema import StoredSettings
from ...scorers.counts import Protocol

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
    with_gaps: NotRequired[int]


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
    with_gaps: NotRequired[int]
    ceiling: float


class Described(BaseModel):
    """A part of study.json. It keeps any keys that it does not know."""

    model_config = ConfigDict(extra="allow")


class ScoredCorpus(Described):
    """One split of a task, as it was scored.

    `key` is None if the corpus was absent. The next three are by training set: `leaked` has the ids
    of the documents that it has too, `seen` packs which gold spans have a mention that it has, and
    `unseen_labels` are those of which it has no span.
    """

    key: Key | None
    protocol: Protocol
    restricted: bool
    gaps: Discontinuous | None = None  # What becomes of a predicted span that has any.
    leaked: dict[str, list[str]] = {}
    seen: dict[str, Annotated[str, Field(pattern="^([0-9a-f]{2})*$")]] = {}
    unseen_labels: dict[str, list[str]] = {}
    also_tested: list[str] = []  # Development documents whose text is a test text.


class Cell(Described):
    """A part under some `values` of its factors. `corpora` are by task and split."""

    values: dict[str, str] = {}
    settings: StoredSettings
    labels: dict[str, list[str]]
    corpora: dict[str, dict[str, ScoredCorpus]]
    languages: dict[str, str | None] = {}  # By task, where a prompt follows its texts.


class Part(Cell):
    """One study of a suite, with what is known of its data.

    It has the study's own settings. `engine` is that of its local models.
    """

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


class DeclaredContrast(Described):
    a: Condition
    b: Condition
    family: str | None
    tasks: tuple[str, ...] = ()


class StudyDescription(Described):
    """A study's settings, contrasts and tables.

    `changes` were made from outside its file, `absent` says which data were missing, and `left_out`
    which runs the data ruled out.
    """

    name: str
    description: str
    changes: list[str]
    absent: list[str]
    left_out: list[str] = []
    source_free: bool
    published: str | None
    statistics: Statistics
    tables: dict[str, TableSpec]
    contrasts: list[DeclaredContrast]
    parts: dict[str, Part]
    votes: list[PlannedVote] = []

    def declared_contrasts(self) -> list[Contrast]:
        return [Contrast(item.a, item.b, item.family, item.tasks) for item in self.contrasts]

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
