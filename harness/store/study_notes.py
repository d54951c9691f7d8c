"""studies/: what each study that was started on a store asked for. study.json has only the last."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock
from pydantic import BaseModel

from ...analysis.data.description import KEY_PATTERN
from ...corpora import SpanrefError
from ...experiments.design.axes import axes_except
from .keys import key_of
from .manifest import MANIFEST, Manifest, RunEntry
from .records import Inputs
from .store import Store
from .versions import read_stored, write_stored

STUDIES = "studies"


class Wanted(BaseModel):
    """The keys of a manifest's entry. `requests` is what `requests_key` gives for its `inputs`."""

    id: str
    run: str | None = None
    job: str | None = None
    adapter: str | None = None
    adapter_id: str | None = None
    requests: str | None = None
    stops: list[str] = []  # Its adapter, as halving stops it.


class StudyNote(BaseModel):
    """What one study asked of a store.

    `folder` is relative to the store, so that the two can be moved together. `planned` has a list
    for each run: the run itself, or its options. `corpora` are names by key.
    """

    folder: str
    absolute_folder: str
    name: str
    changes: list[str]
    planned: list[list[Wanted]]
    corpora: dict[str, str]
    source: str | None = None
    named: list[str] = []  # The adapters and runs of the store to which its settings have a path.

    @property
    def key(self) -> str:
        """It stays the same while the study's jobs finish."""
        jobs = [[(run.id, run.job, run.adapter) for run in options] for options in self.planned]
        return key_of([self.name, self.changes, jobs, self.corpora])


def requests_key(inputs: Inputs) -> str:
    """A digest of all a run's inputs but its adapter, which is not known before training."""
    return key_of({**inputs, "adapter": None})


def studies_lock(store: Store) -> FileLock:
    """Held to start a study and to remove entries, so that nothing goes as it comes into use."""
    return FileLock(store.root / "claims" / f"{STUDIES}.lock")


@contextmanager
def noting_study(manifest: Manifest, folder: Path, store: Store) -> Iterator[None]:
    """Encloses the writing of study.json. A study without `changes` replaces the folder's notes."""
    note, own = note_of(manifest, folder, store), notes_folder(folder, store)
    with studies_lock(store):
        if not all(store.has("corpora", key) for key in note.corpora):
            raise SpanrefError(f"{store.root} was cleared while the study started. Run it again.")
        # Notes without their study.json may be those of a folder that was renamed.
        renamed = own.exists() and not (folder / MANIFEST).exists()
        for earlier in neighbours(store.root.resolve()) if renamed else [folder]:
            with suppress(SpanrefError, OSError):
                _catch_up(earlier, store)
        others = _of_other_studies(manifest, folder, own)
        path = _write(note, folder, store)
        yield
        if not manifest.changes:
            for replaced in set(own.glob("*.json")) - {path, *others}:
                replaced.unlink()


def is_another_study(earlier: Manifest | StudyNote, manifest: Manifest, folder: Path) -> bool:
    """False for the same file, whether it has been edited or moved."""
    if earlier.source and earlier.source == manifest.source:
        return False
    if earlier.source and (not Path(earlier.source).suffix or (folder / earlier.source).is_file()):
        return True  # A built-in, or a file that is still there.
    if isinstance(earlier, StudyNote):
        return bool(earlier.corpora) and _corpora(manifest).keys().isdisjoint(earlier.corpora)
    return _corpora(manifest).keys().isdisjoint(_corpora(earlier))


def former_folders(folder: Path, store: Store) -> list[str]:
    """Where the study's folder was when it was run, if it has moved together with its store."""
    notes = notes_folder(folder, store).glob("*.json")
    return sorted({read_stored(path, StudyNote).absolute_folder for path in notes})


def _of_other_studies(manifest: Manifest, folder: Path, own: Path) -> list[Path]:
    """Their report is replaced, but their runs are not given up."""
    kept = []
    for path in own.glob("*.json"):
        with suppress(SpanrefError):
            kept += [path] * is_another_study(read_stored(path, StudyNote), manifest, folder)
    return kept


def note_of(manifest: Manifest, folder: Path, store: Store) -> StudyNote:
    # A run whose data is absent has no keys, but needs the adapter of the other splits' runs.
    adapters: dict[object, set[str]] = defaultdict(set)
    for entry in manifest.entries():
        if entry.adapter:
            adapters[_setting(entry)].add(entry.adapter)

    stops = manifest.stops()

    def wanted(entry: RunEntry) -> list[Wanted]:
        if not (entry.job or entry.run or entry.adapter):
            if entry.options:
                return [Wanted(id=entry.id, job=entry.choice)] if entry.choice else []
            needed = sorted(adapters[_setting(entry)]) or [None]
            return [Wanted(id=entry.id, adapter=key) for key in needed]
        keys = entry.model_dump(include={"id", "run", "job", "adapter", "adapter_id"})
        keys |= {"stops": stops[entry.adapter]} if entry.adapter in stops else {}
        return [Wanted(**keys, requests=requests_key(entry.inputs) if entry.inputs else None)]

    return StudyNote(
        **_places(folder, store),
        name=manifest.name,
        changes=manifest.changes,
        planned=[
            [keys for entry in (run, *run.options) for keys in wanted(entry)]
            for run in manifest.runs
        ],
        corpora=_corpora(manifest),
        source=manifest.source,
        named=_named(manifest),
    )


def _corpora(manifest: Manifest) -> dict[str, str]:
    return {str(own.key): f"{task}/{split}" for _, task, split, own in manifest.scored_corpora()}


def _named(manifest: Manifest) -> list[str]:
    cells = (cell for part in manifest.parts.values() for cell in (part, *part.cells))
    found = []
    for cell in cells:
        given = [model.adapter for model in cell.settings.models if model.adapter]
        imported = (run.model_dump_json() for run in cell.settings.imported)
        found += [*map(os.path.realpath, given), *imported]
    return sorted({*re.findall(rf"(?:adapters|runs)[/\\]+({KEY_PATTERN})", " ".join(found))})


def notes_folder(folder: Path, store: Store) -> Path:
    return store.root / STUDIES / key_of(_places(folder, store)["folder"])


def inherited_notes(current: StudyNote, folder: Path, store: Store) -> list[StudyNote]:
    """Those of the folder that this one was renamed or copied from, which had this study.json."""
    name = f"{current.key}.json"
    if (notes_folder(folder, store) / name).exists():
        return []
    origins = [path.parent for path in store.root.glob(f"{STUDIES}/*/{name}")]
    return [read_stored(path, StudyNote) for origin in origins for path in origin.glob("*.json")]


def neighbours(root: Path) -> list[Path]:
    """The folders with a study.json among a store's parent and the siblings of both."""
    found = []
    for parent in (root.parent, root.parent.parent):
        with suppress(OSError):
            found += [path for path in parent.iterdir() if os.path.lexists(path / MANIFEST)]
    if os.path.lexists(root.parent / MANIFEST):
        found.append(root.parent)
    return sorted({path.resolve() for path in found})


def _catch_up(folder: Path, store: Store) -> None:
    """A study.json may be from a release without notes, or from a folder of another name."""
    manifest = read_stored(folder / MANIFEST, Manifest)
    current = note_of(manifest, folder, store)
    inherited = inherited_notes(current, folder, store)
    if inherited or (folder / manifest.store).resolve() == store.root.resolve():
        for note in (*inherited, current):
            _write(note, folder, store)


def _write(note: StudyNote, folder: Path, store: Store) -> Path:
    path = notes_folder(folder, store) / f"{note.key}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    write_stored(path, note.model_copy(update=_places(folder, store)))
    return path


def _places(folder: Path, store: Store) -> dict[str, str]:
    absolute = str(folder.resolve())
    return {"folder": os.path.relpath(absolute, store.root.resolve()), "absolute_folder": absolute}


def _setting(entry: RunEntry) -> object:
    return entry.seed, entry.at.on(axes_except("split"))
