"""A manifest's runs once each choice on development data is made, as far as it can be."""

from ...analysis.factors import DEVELOPMENT, SELECTED
from ...analysis.findings import grouped
from ...analysis.tuning import Trial, winner
from ..store.manifest import Manifest, RunEntry
from ..store.store import Store
from .score_cache import score_all
from .scoring import StoredStudy


def chosen_runs(manifest: Manifest, store: Store) -> list[RunEntry]:
    """A run that has no winner yet keeps its `options`. A winner has its values in `chosen`."""
    if not any(entry.options for entry in manifest.runs):
        return manifest.runs
    study = StoredStudy(manifest, store)
    at_place = grouped((entry.at, entry) for entry in manifest.runs)
    options = (option for entry in manifest.runs for option in entry.options)
    tried = {option.at: at_place[option.at.replace(split=DEVELOPMENT)] for option in options}
    finished = [entry for entries in tried.values() for entry in entries if entry.run]
    scorings = {(e.at, e.run): study.scoring(study.readout(e, e.at)) for e in finished}
    scores = score_all([*filter(None, scorings.values())])

    def trial(entry: RunEntry) -> Trial:
        if not (scoring := scorings.get((entry.at, entry.run))):
            return Trial(None, entry.has_diverged(store))
        return Trial(scores[scoring].outcome.figures["f1"])

    def settled(entry: RunEntry) -> RunEntry:
        if (
            number := winner([[*map(trial, tried[option.at])] for option in entry.options])
        ) is None:
            return entry
        option = entry.options[number]
        chosen = {name: option.at[name] for name in entry.at if entry.at[name] == SELECTED}
        kept = {"id": entry.id, "conditions": entry.conditions, "choice": entry.choice}
        return option.model_copy(update=kept | {"chosen": chosen})

    return [*map(settled, manifest.runs)]
