"""study.json: which stored runs make up a study. With the store, it is all that a report needs."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, Field, model_validator

from ...analysis.data.description import Cell, Key, ScoredCorpus, StudyDescription
from ...analysis.data.stops import Stop
from ...analysis.tables.building import REPORT_NAMES
from ...corpora import SpanrefError
from ...experiments.design.axes import SEEDS, Seeds
from ...experiments.design.conditions import Condition, TableSpec
from ...experiments.design.tuning import trial_places
from ...experiments.settings.analyses import TableRule
from ...experiments.settings.sections import one_of
from .heats import Heat
from .records import Inputs, Trained
from .store import Store
from .versions import read_stored

MANIFEST = "study.json"
_DEFAULT_FOLDER = Path("spanref-out")


class RunEntry(BaseModel):
    """A planned run, with a condition for each of its grounders.

    `run` and `adapter` are keys in the store, and `job` that of its workspace. A run that waits
    for its adapter has the `inputs` from which its key will follow. One whose settings are chosen
    on development data has `options`: the run that it would be under each choice. `choice` is the
    key of that choice's workspace, and `chosen` has the winner's values once they are worked out.
    So are its `stops`, by the key of each, and whether halving has `stopped` it.
    """

    id: str
    question: str
    conditions: list[Condition] = Field(min_length=1)
    seed: int | None
    example_seed: int | None
    sample_seed: int | None = None
    source_tasks: list[str] = []  # Those that it is known to be trained on.
    run: Key | None
    adapter: Key | None
    job: Key | None = None
    adapter_id: str | None = None
    inputs: Inputs | None = None
    engine: str | None = None
    concurrency: int | None = None
    draft_tokens: int | None = None
    options: list["RunEntry"] = []
    choice: str | None = None
    chosen: dict[str, str] = {}
    stops: dict[Key, Stop] = {}
    stopped: bool = False
    rename: dict[str, str] = {}  # The task's label for each that imported generations have.
    other_labels: int | None = None  # Imported spans whose label the task lacks.

    @property
    def at(self) -> Condition:
        return self.conditions[0]

    @property
    def seeds(self) -> Seeds:
        return tuple(getattr(self, kind) for kind in SEEDS)

    @property
    def settled_at(self) -> Condition:
        return self.at.replace(**self.chosen) if self.chosen else self.at

    def has_diverged(self, store: Store) -> bool:
        return bool(
            not (self.run or self.stopped) and self.adapter and store.divergence(self.adapter)
        )

    def finished_run(self, store: Store) -> str | None:
        """Jobs end in other processes, and on other machines, after study.json is written."""
        if self.inputs and (key := store.finished_run(self.inputs, self.adapter)):
            return key
        return next((key for key in (self.run, self.job) if key and store.has("runs", key)), None)


class PluginFile(BaseModel):
    """A Python file that the study ran."""

    path: str
    sha256: str | None = None
    defines: dict[str, list[str]] | None = None  # Names by kind. Early studies do not say.


def as_rule(table: TableSpec) -> dict[str, Any]:
    """As a study file would have it."""
    return {key: value for key, value in asdict(table).items() if value}


def _as_declared(table: TableSpec) -> TableSpec:
    TableRule.model_validate(as_rule(table), context=REPORT_NAMES)
    if "study" not in table.where:
        raise ValueError("its `where` lacks `study`")
    return table


class Manifest(StudyDescription):
    """The content of study.json."""

    store: str  # Relative to the file.
    source: str | None = None  # The study's own file, likewise, or a built-in's name.
    runs: list[RunEntry]
    published: Annotated[str, one_of("publication", REPORT_NAMES.publications)] | None
    tables: dict[str, Annotated[TableSpec, AfterValidator(_as_declared)]]
    plugins: list[PluginFile] = []
    heats: list[Heat] = []

    def entries(self) -> list[RunEntry]:
        """Its runs, and all their options."""
        return [entry for run in self.runs for entry in (run, *run.options)]

    def stops(self) -> dict[str, list[str]]:
        """By adapter, the keys of its training as stopped at each round of halving."""
        found: dict[str, list[str]] = {}
        for entrant in (own for heat in self.heats for cell in heat.cells for own in cell):
            found[entrant.adapter] = [
                *dict.fromkeys(found.get(entrant.adapter, []) + entrant.stops)
            ]
        return found

    def scored_corpora(self) -> Iterator[tuple[Cell, str, str, ScoredCorpus]]:
        """Each that was at hand, after its cell, task and split."""
        for cell in (cell for part in self.parts.values() for cell in (part, *part.cells)):
            for task, splits in cell.corpora.items():
                yield from ((cell, task, split, own) for split, own in splits.items() if own.key)

    def restricted_splits(self) -> set[tuple[str, str]]:
        """By task and split. One that any part marks as restricted is so in all."""
        return {(task, split) for _, task, split, own in self.scored_corpora() if own.restricted}

    @model_validator(mode="after")
    def _refers_to_what_it_has(self) -> Self:
        for number, entry in enumerate(self.runs):
            for at in entry.conditions:
                part = self.parts.get(at.study)
                if not (
                    part
                    and at.split in part.corpora.get(at.task, ())
                    and at.task in part.labels.keys() & part.settings.tasks.keys()
                ):
                    place = "/".join(at.corpus)
                    raise ValueError(f"runs[{number}].conditions: `parts` does not have {place}")
            if not all(self._has_cell(at) for at in (e.at for e in entry.options or [entry])):
                raise ValueError(f"runs[{number}].conditions: `cells` does not have its factors")
            if entry.run and not self.corpus_of(entry.at).key:
                raise ValueError(f"runs[{number}].run: `parts` has no key for its corpus")
        for name, part in self.parts.items():
            if any(fact["task"] not in part.settings.tasks for fact in part.splits):
                raise ValueError(f"parts.{name}.splits: it has a task that `settings` lacks")
        conditions = {at for entry in self.runs for at in entry.conditions}
        for number, entry in enumerate(self.runs):
            if not {at for option in entry.options for at in trial_places(option)} <= conditions:
                raise ValueError(f"runs[{number}].options: `runs` does not have their trials")
        made = {(at, entry.seeds) for entry in self.runs for at in entry.conditions}
        for number, vote in enumerate(self.votes):
            if not all(v in made and v.at.corpus == vote.at.corpus for v in vote.voters):
                raise ValueError(f"votes[{number}].voters: `runs` does not have them all")
            conditions.add(vote.at)
        for number, contrast in enumerate(self.declared_contrasts()):
            if not contrast.conditions <= conditions:
                raise ValueError(f"contrasts[{number}]: `runs` does not have both of its sides")
        return self

    def _has_cell(self, at: Condition) -> bool:
        return at.study in self.parts and self.parts[at.study].cell_of(at) is not None


def read_manifest(folder: Path) -> tuple[Manifest, Store]:
    """Each entry's `run` is None unless the store has it now."""
    if not (folder / MANIFEST).is_file():
        raise SpanrefError(f"{folder}: no {MANIFEST} here. Give the --out folder of a run.")
    manifest = read_stored(folder / MANIFEST, Manifest)
    store = Store((folder / manifest.store).resolve())
    if not store.root.is_dir():
        raise SpanrefError(f"{folder / MANIFEST}: its store, {store.root}, is missing")
    for entry in manifest.entries():
        entry.run = entry.finished_run(store)
    return manifest, store


def open_folders(name: str, out: str | Path | None, root: str | Path | None) -> tuple[Path, Store]:
    """Where the study `name` writes its report, and its store. Nothing is created."""
    folder = _DEFAULT_FOLDER / name if out is None else Path(out)
    store = Store(Path(root or Path(_DEFAULT_FOLDER if out is None else out) / "store"))
    # In a store from before the notes, only the last manifest links runs to a deleted adapter.
    with suppress(SpanrefError):
        for entry in read_stored(folder / MANIFEST, Manifest).entries():
            run = entry.adapter and not store.trained(entry.adapter) and entry.finished_run(store)
            if entry.adapter and run and (digest := store.run_record(run).inputs.get("adapter")):
                store.recalled[entry.adapter] = Trained(weights_sha256=digest)
    return folder, store
