"""The command line's `store`."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, cast, get_args

import typer
from rich.filesize import decimal
from typer import Argument, Option

from ... import harness
from ..commands.store import DEFAULT_STORE, Removal, StoreEntry, StoreListing
from ..store.contents import ItemKind
from .options import Json, example
from .terminal import print_table

app = typer.Typer()

_OLDER = (
    "A study from an earlier release, in a folder away from the store, is known only once it has "
    "been run again."
)
_DIGEST = re.compile("[0-9a-f]{40,}")
# What is shown where all entries of a kind agree.
_MAIN = {"model", "engine", "documents", "done", "steps", "training.method", "training.epochs"}
_UNTELLING = {"base", "decoding", "stop_ids"}


@app.command("store", epilog=example("store --remove unused"))
def manage_store(
    folder: Annotated[Path, Argument(help="A store, or a study's --out folder.")] = DEFAULT_STORE,
    remove: Annotated[
        list[str] | None,
        Option(
            metavar="unused|weights",
            help="What no study uses, or the weights of finished adapters; repeatable.",
        ),
    ] = None,
    yes: Annotated[bool, Option("--yes", help="Delete. Default: show what would go.")] = False,
    as_json: Json = False,
) -> None:
    """List what a store holds and who uses it, or free disk."""
    found = harness.manage_store(folder, remove=cast(list[Removal], remove or []), yes=yes)
    if as_json:
        print(json.dumps(_as_dict(found), default=str))
        return
    _print_studies(found)
    if remove:
        _print_removal(found)
    else:
        _print_entries(found.entries, found)
        unused = decimal(sum(entry.bytes for entry in found.entries if not entry.used_by))
        print(f"\n{decimal(found.bytes)} in all, of which no known study uses {unused}.")


def _as_dict(found: StoreListing) -> dict[str, Any]:
    return vars(found) | {
        "studies": [{"folder": folder, "name": name} for folder, name in found.studies.items()],
        "entries": [vars(entry) for entry in found.entries],
        "unreached": [{"folder": at, "notes": notes} for at, notes in found.unreached.items()],
        "bytes": found.bytes,
        "frees": found.frees,
        "notice": _OLDER,
    }


def _print_studies(found: StoreListing) -> None:
    print(f"Store: {found.store}")
    for folder, name in found.studies.items():
        print(f"Study: {_short(folder)} ({name})")
    for folder in found.gone:
        print(f"No longer counted, as it has no study.json: {_short(folder)}")
    for folder, notes in found.unreached.items():
        print(f"Not reached, so what it uses is kept: {_short(folder)}")
        print(f"  To give it up, delete {_short(notes)}")
    for fault in found.faults:
        print(f"Not read, so what it uses may show as unused: {fault}")
    print(_OLDER if found.studies else f"No study is known. {_OLDER}")


def _print_removal(found: StoreListing) -> None:
    going = [entry for entry in found.entries if entry.removal and not entry.skipped]
    _print_entries(going, found)
    print()
    for entry in found.entries:
        if entry.skipped:
            name = f"{entry.kind} {entry.key} {entry.id}".strip()
            print(f"Skipped {name}: {entry.skipped}.")
    if any(entry.removal == "weights" for entry in going):
        print("`extract` needs an adapter's weights. `report`, `plan` and `status` do not.")
    if not going:
        print("Nothing to remove.")
    elif found.removed:
        print(f"Removed, which freed {decimal(found.frees)}.")
    else:
        print(f"This would free {decimal(found.frees)}. Nothing was deleted: add --yes to do so.")


def _print_entries(entries: Sequence[StoreEntry], found: StoreListing) -> None:
    folders = {folder: _short(folder) for folder in found.studies}
    for kind in get_args(ItemKind):
        shown = _telling_settings([entry for entry in found.entries if entry.kind == kind])
        rows = [
            [
                entry.key,
                entry.id,
                decimal(entry.frees if entry.removal else entry.bytes),
                ", ".join(folders[folder] for folder in entry.used_by) or "none",
                _described(entry, shown),
            ]
            for entry in sorted(entries, key=lambda entry: entry.id)
            if entry.kind == kind
        ]
        if rows:
            print()
            print_table([kind, "id", "size", "used by", "settings"], rows)


def _telling_settings(entries: Sequence[StoreEntry]) -> set[str]:
    """The main ones, and those that differ. A digest is shown only to tell apart equal ids."""
    described = [entry for entry in entries if entry.settings]
    ids = len({entry.id for entry in described})
    shown = set()
    for name in {name for entry in described for name in entry.settings}:
        values = [str(entry.settings.get(name)) for entry in described]
        if any(map(_DIGEST.fullmatch, values)):
            differs = len({(e.id, value) for e, value in zip(described, values, strict=True)}) > ids
        else:
            differs = len(set(values)) > 1 or name in _MAIN
        if differs and name not in _UNTELLING:
            shown.add(name)
    return shown


def _described(entry: StoreEntry, shown: set[str]) -> str:
    if entry.damage:
        return f"DAMAGED: {entry.damage}"
    settings = " ".join(
        f"{name.rpartition('.')[2]}={_DIGEST.sub(lambda digest: digest[0][:8], str(value))}"
        for name, value in entry.settings.items()
        if name in shown and value is not None
    )
    if entry.removal == "weights":
        return f"(its weights only) {settings}"
    return f"(weights {entry.weights}) {settings}" if entry.weights else settings


def _short(folder: Path) -> str:
    return os.path.relpath(folder) if folder.is_relative_to(Path.cwd()) else str(folder)
