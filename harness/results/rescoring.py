"""What scored a run, and saying so when that has changed."""

import csv
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path

from ...analysis.data.runs import RunResult
from ...analysis.wording import counted
from ...formats.registry import FORMATS
from ...grounders.registry import GROUNDERS
from ..store.manifest import Manifest
from .sources import Ballot, Output

_DIGITS = 12


def scored_by(source: Output | Ballot) -> str:
    """spanref's version, and the digest of each plug-in that parsed or grounded the output."""
    names = [_release()]
    for output in source.outputs:
        if pipeline := output.reading.pipeline:
            for registry, name in (
                (FORMATS, pipeline.fmt.name),
                (GROUNDERS, pipeline.grounder.name),
            ):
                if digest := registry.plugin_digest(name):
                    names.append(f"{registry.kind} {name} {digest[:_DIGITS]}")
    return "; ".join(dict.fromkeys(names))


def edited_plugins(manifest: Manifest) -> Iterator[str]:
    """A sentence for each format or grounder that is not the one that the study was run with."""
    for plugin in manifest.plugins:
        for registry in (FORMATS, GROUNDERS):
            for name in (plugin.defines or {}).get(registry.kind, ()):
                now = name in registry.names() and registry.plugin_digest(name)
                if now and plugin.sha256 not in (None, now):
                    yield (
                        f"The {registry.kind} {name} was edited after the study was run: its file "
                        f"was {plugin.sha256:.{_DIGITS}}, and these scores are by {now[:_DIGITS]}."
                    )


def changed_scores(results_file: Path, runs: Sequence[RunResult]) -> Iterator[str]:
    """A sentence, if outputs now score otherwise than in the results that are to be replaced."""
    if not results_file.is_file():
        return
    same = ("run_key", "corpus_sha256", "format", "grounder", "protocol")
    with results_file.open(encoding="utf-8", errors="replace", newline="") as file:
        earlier = {tuple(map(row.get, same)): row for row in csv.DictReader(file)}
    changed = [
        f"{run.condition.format} under {run.condition.grounder} had F1 {row['f1'][:5]} "
        f"({row.get('scored_by') or 'an earlier release'}), and has {run.row['f1']:.3f} "
        f"({run.row['scored_by']})"
        for run in runs
        if run.finished and (row := earlier.get(tuple(map(run.row.get, same))))
        if row.get("scored_by") != run.row["scored_by"] and row.get("f1") != str(run.row["f1"])
    ]
    if changed:
        count = counted(len(changed), "run")
        yield f"The outputs of {count} score otherwise than they did: {changed[0]}."


@cache
def _release() -> str:
    return f"spanref {version('spanref')}"
