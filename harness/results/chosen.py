"""A manifest's runs once each choice on development data is made, as far as it can be."""

from ...analysis.data.stops import Stop
from ...experiments.design.factors import SELECTED
from ...experiments.design.tuning import Trial, searches, winner
from ..store.heats import standings_in
from ..store.manifest import Manifest, RunEntry
from ..store.store import Store
from .score_cache import score_all
from .scoring import StoredStudy


def chosen_runs(manifest: Manifest, store: Store) -> list[RunEntry]:
    """A run that has no winner yet keeps its `options`. A winner has its values in `chosen`."""
    runs = halved_runs(manifest, store)
    if not (found := [*searches(runs)]):
        return runs
    study = StoredStudy(manifest, store)
    finished = [e for _, search in found for trials in search for e in trials if e.run]
    scorings = {(e.at, e.run): study.scoring(study.readout(e, e.at)) for e in finished}
    scores = score_all([*filter(None, scorings.values())])

    def trial(entry: RunEntry) -> Trial:
        if not (scoring := scorings.get((entry.at, entry.run))):
            return Trial(None, entry.stopped or entry.has_diverged(store))
        return Trial(scores[scoring].outcome.choosing_f1(manifest.corpus_of(entry.at).also_tested))

    settled = {}
    for entry, search in found:
        if (number := winner([[*map(trial, trials)] for trials in search])) is not None:
            option = entry.options[number]
            chosen = {name: option.at[name] for name in entry.at if entry.at[name] == SELECTED}
            kept = {"id": entry.id, "conditions": entry.conditions, "choice": entry.choice}
            settled[entry.at, entry.seeds] = option.model_copy(update=kept | {"chosen": chosen})
    return [settled.get((entry.at, entry.seeds), entry) for entry in runs]


def halved_runs(manifest: Manifest, store: Store) -> list[RunEntry]:
    """A trial counts only once its adapter is through, whatever other studies have stored."""
    standings, stops = standings_in(manifest.heats, store), {}
    for heat in manifest.heats:
        for number, (own, field) in enumerate(zip(heat.rounds, heat.fields(store), strict=False)):
            for entrant in (entrant for cell in field for entrant in cell):
                stop = Stop(own.after, own.keep, entrant.loss(number, store))
                stops.setdefault((heat.study, entrant.adapter), {})[entrant.stops[number]] = stop

    def halved(entry: RunEntry) -> RunEntry:
        if not (standing := standings.get(at := (entry.at.study, entry.adapter))):
            return entry
        run = entry.run if standing == "through" else None
        found = {"run": run, "stops": stops[at], "stopped": standing == "stopped"}
        return entry.model_copy(update=found)

    return [*map(halved, manifest.runs)]
