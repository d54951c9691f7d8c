"""A manifest's runs once each choice on development data is made, as far as it can be."""

from ...experiments.design.factors import SELECTED
from ...experiments.design.tuning import Trial, searches, winner
from ..store.manifest import Manifest, RunEntry
from ..store.store import Store
from .score_cache import score_all
from .scoring import StoredStudy


def chosen_runs(manifest: Manifest, store: Store) -> list[RunEntry]:
    """A run that has no winner yet keeps its `options`. A winner has its values in `chosen`."""
    if not (found := [*searches(manifest.runs)]):
        return manifest.runs
    study = StoredStudy(manifest, store)
    finished = [e for _, search in found for trials in search for e in trials if e.run]
    scorings = {(e.at, e.run): study.scoring(study.readout(e, e.at)) for e in finished}
    scores = score_all([*filter(None, scorings.values())])

    def trial(entry: RunEntry) -> Trial:
        if not (scoring := scorings.get((entry.at, entry.run))):
            return Trial(None, entry.has_diverged(store))
        return Trial(scores[scoring].outcome.choosing_f1(manifest.corpus_of(entry.at).also_tested))

    settled = {}
    for entry, search in found:
        if (number := winner([[*map(trial, trials)] for trials in search])) is not None:
            option = entry.options[number]
            chosen = {name: option.at[name] for name in entry.at if entry.at[name] == SELECTED}
            kept = {"id": entry.id, "conditions": entry.conditions, "choice": entry.choice}
            settled[entry.at, entry.seeds] = option.model_copy(update=kept | {"chosen": chosen})
    return [settled.get((entry.at, entry.seeds), entry) for entry in manifest.runs]
