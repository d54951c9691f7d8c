"""The losses that a study's adapters recorded."""

from collections.abc import Sequence
from typing import Any

from ...analysis.data.loss_curve import LossCurve
from ...experiments.design.axes import INAPPLICABLE, OWN, axes_except, axes_in
from ...experiments.design.factors import of_training
from ...experiments.design.sources import pinned
from ..store.manifest import RunEntry
from ..store.records import RECORD, AdapterRecord
from ..store.store import Store
from ..store.versions import read_stored


def loss_curves(entries: Sequence[RunEntry], store: Store) -> list[LossCurve]:
    """One for each adapter of each part. One whose folder is gone has none."""
    first_runs: dict[tuple[str, str], RunEntry] = {}
    for entry in entries:
        if key := [*entry.stops][-1] if entry.stopped else entry.adapter:
            first_runs.setdefault((entry.at.study, key), entry)
    axes, curves = axes_except("split", "regime", *axes_in("decoding")), []
    for (_, key), entry in first_runs.items():
        own = entry.at
        if own.trained_on != OWN:  # It serves several tasks, or another than it learned.
            own = own.replace(task=INAPPLICABLE, trained_on=pinned(own))
        at = {axis: own[axis] for axis in axes} | of_training(entry.settled_at.factors)
        if store.has("adapters", key):
            record = read_stored(store.folder("adapters", key) / RECORD, AdapterRecord)
            ending: dict[str, Any] = {"kept_step": record.kept_step}
        elif record := store.divergence(key):
            ending = {"broke_down": True}
        else:
            continue
        measured = record.losses, record.development_losses, record.development_examples
        curves.append(LossCurve(at, entry.seed, *measured, **ending))
    return curves
