"""Finding the studies that use a store: by its notes, and by the study.json files around it."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from ...corpora import SpanrefError
from .manifest import MANIFEST, Manifest
from .store import Store
from .study_notes import STUDIES, StudyNote, inherited_notes, note_of, notes_folder
from .versions import read_stored


@dataclass
class KnownStudies:
    """The studies that use a store.

    `gone` are noted folders that no longer have a study.json. Those that cannot be reached still
    count, and `unreached` has the folder of their notes. `faults` name unread files.
    """

    notes: dict[Path, list[StudyNote]] = field(default_factory=lambda: defaultdict(list))
    gone: set[Path] = field(default_factory=set)
    unreached: dict[Path, Path] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)

    @contextmanager
    def reading(self) -> Iterator[None]:
        try:
            yield
        except (SpanrefError, OSError) as error:
            self.faults.append(str(error))


def known_studies(store: Store, candidates: Sequence[Path]) -> KnownStudies:
    """`candidates` are folders whose study.json counts if it points at this store."""
    known = KnownStudies()
    for path in _note_files(store, known):
        with known.reading():
            note = read_stored(path, StudyNote)
            relative, absolute = (store.root / note.folder).resolve(), Path(note.absolute_folder)
            if _has_manifest(relative):
                known.notes[relative].append(note)
            elif not _has_manifest(absolute) and _is_given_up(relative, store):
                known.gone.add(relative)
            elif not _has_manifest(absolute):
                known.notes[relative].append(note)
                known.unreached[relative] = path.parent
            elif not notes_folder(absolute, store).exists():  # The store was moved without it.
                known.notes[absolute].append(note)
    for folder in sorted({*known.notes, *candidates} - known.unreached.keys()):
        with known.reading():
            if folder in known.notes or _may_use(folder, store):
                current = note_of(read_stored(folder / MANIFEST, Manifest), folder, store)
                known.notes[folder] += [current, *inherited_notes(current, folder, store)]
    return known


def store_named_in(folder: Path) -> Path | None:
    """Where its study.json says that its store is, even if the rest of that file is damaged."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        return (folder / json.loads((folder / MANIFEST).read_bytes())["store"]).resolve()
    return None


def _note_files(store: Store, known: KnownStudies) -> list[Path]:
    """Unlike `glob`, this does not pass over a folder that cannot be read."""
    paths = []
    with known.reading():
        if (store.root / STUDIES).exists():
            for folder in filter(Path.is_dir, (store.root / STUDIES).iterdir()):
                paths += [path for path in folder.iterdir() if path.suffix == ".json"]
    return sorted(paths)


def _has_manifest(folder: Path) -> bool:
    """A folder that we may not look into raises, because its study may well be there."""
    try:
        (folder / MANIFEST).lstat()
    except (FileNotFoundError, NotADirectoryError):
        return False
    return True


def _is_given_up(folder: Path, store: Store) -> bool:
    """Elsewhere than beside the store, a folder that is absent or empty may only be unmounted."""
    beside = store.root.resolve().parent
    return beside in (folder, folder.parent) or (folder.is_dir() and any(folder.iterdir()))


def _may_use(folder: Path, store: Store) -> bool:
    """True too for a study.json that is too damaged to say, but not for another program's."""
    if named := store_named_in(folder):
        return named == store.root.resolve()
    with suppress(OSError, ValueError):
        content = json.loads((folder / MANIFEST).read_bytes())
        if isinstance(content, dict) and content:
            return bool(content.keys() & {"format_version", "parts"})
    return True
