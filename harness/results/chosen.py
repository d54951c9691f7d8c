"""A manifest's runs once each choice on development data is made, as far as it can be."""

from functools import cache

from ...analysis.conditions import Condition
from ...analysis.factors import DEVELOPMENT, SELECTED
from ...analysis.findings import grouped
from ...analysis.tuning import Trial, winner
from ..store.manifest import Manifest, RunEntry
from ..store.store import Store
from .scoring import StoredStudy


def chosen_runs(manifest: Manifest, store: Store) -> list[RunEntry]:
    """A run that has no winner yet keeps its `options`. A winner has its values in `chosen`."""
    if not any(entry.options for entry in manifest.runs):
        return manifest.runs
    study = StoredStudy(manifest, store)
    at_place = grouped((entry.at, entry) for entry in manifest.runs)

    @cache
    def trials(at: Condition) -> list[Trial]:
        entries = at_place[at.replace(split=DEVELOPMENT)]
        return [Trial(study.f1(entry), entry.has_diverged(store)) for entry in entries]

    def settled(entry: RunEntry) -> RunEntry:
        if (number := winner([trials(option.at) for option in entry.options])) is None:
            return entry
        option = entry.options[number]
        chosen = {name: option.at[name] for name in entry.at if entry.at[name] == SELECTED}
        kept = {"id": entry.id, "conditions": entry.conditions, "choice": entry.choice}
        return option.model_copy(update=kept | {"chosen": chosen})

    return [*map(settled, manifest.runs)]
