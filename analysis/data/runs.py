"""One run read with one grounder, reduced to what tables and tests need."""

import hashlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...experiments.design.axes import FINE_TUNED, IMPORTED, SEEDS, VOTE, Seeds
from ...experiments.design.conditions import Condition
from ...experiments.design.factors import SELECTED
from ...experiments.design.grouping import grouped
from ...experiments.design.tuning import choosing_f1
from ...formats import get_format
from ...formats.pipeline import Pipeline, pipeline_for
from ...scorers import Evaluation, Score
from ...scorers.calibration import Calibration
from ...scorers.counts import MENTIONS, Counts, total
from ...scorers.fates import FATES, STAGES, Stage
from ...scorers.mistakes import Mistakes, mistakes_in
from .gold import Gold, Mask, checksum, span_hash
from .stops import Stop

# A run's line of results.csv, by column.
Row = Mapping[str, Any]

_POINTS_OF_A_CURVE = 200
_OF_CONFIDENCE = ("auroc", "ece", "average_precision", "under_threshold", "under_threshold_correct")


@dataclass(frozen=True, eq=False)
class Outcome:
    """An evaluation without its traces, which would not fit in memory for a whole sweep.

    The arrays have a row a document. `outputs` and `spans` are hashes, to compare runs by.
    `found` instead has a hash for each gold span that the run found. It is not `browsable` if only
    its spans are at hand, and its figures are those of its outputs.
    """

    figures: dict[str, Any]
    ids: tuple[str, ...]
    counts: NDArray[np.int64]
    relaxed: NDArray[np.int64]
    truncated: NDArray[np.bool_]
    outputs: NDArray[np.int64]
    spans: NDArray[np.int64]
    found: NDArray[np.int64]
    mistakes: Mistakes
    lenient_f1: float | None
    with_gaps: NDArray[np.int64]  # The counts of the spans with gaps. Empty if there is none.
    ranking: dict[str, list[Any]]  # To draw its confidences from. Empty if it has none.
    browsable: bool = True

    @classmethod
    def of(cls, evaluation: Evaluation, lenient_f1: float | None = None) -> "Outcome":
        traces = evaluation.traces
        found = [
            span_hash(number, item.span)
            for number, trace in enumerate(traces)
            for item in trace.candidates
            if item.span and item.route == "correct"
        ]
        outputs = (tuple(checksum(a.generation.output) for a in t.answers) for t in traces)
        spans = (frozenset(span_hash(0, c.span) for c in t.candidates if c.span) for t in traces)
        gapped = [trace.tally.with_gaps for trace in traces]
        return cls(
            evaluation.as_dict(),
            tuple(trace.id for trace in traces),
            np.array([trace.counts for trace in traces]),
            np.array([trace.relaxed for trace in traces]),
            np.array([trace.truncated for trace in traces]),
            np.array([*map(hash, outputs)]),
            np.array([*map(hash, spans)]),
            np.array(found, dtype=np.int64),
            mistakes_in(evaluation),
            lenient_f1,
            np.array(gapped if any(map(any, gapped)) else [], dtype=np.int64),
            _ranking(evaluation.details.calibration),
        )

    def choosing_f1(self, also_tested: Collection[str]) -> float:
        return choosing_f1(zip(self.ids, self.counts.tolist(), strict=True), also_tested)

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> "Outcome":
        arrays = {
            name: np.array(values, dtype=bool if name == "truncated" else np.int64)
            for name, values in content.items()
            if isinstance(values, list) and name != "ids"
        }
        fields: dict[str, Any] = content | arrays | {"ids": tuple(content["ids"])}
        return cls(**fields)


def _ranking(calibration: Calibration | None) -> dict[str, list[Any]]:
    if not calibration:
        return {}
    above = [[right, wrong] for _, right, wrong in calibration.from_the_top()]
    thinned = above[:: -(len(above) // _POINTS_OF_A_CURVE + 1)][::-1]
    return {"from_the_top": thinned, "bins": [[*own] for own in calibration.bins]}


_NOTHING = Outcome.of(Evaluation(()))
_BEFORE_GROUNDING = (
    *("syntax_valid", "shape_valid", "fully_parsed", "partly_parsed", "truncated", "rejected"),
    *("queries", "queries_fully_parsed", "queries_truncated", "lists", "lists_in_order"),
    *("queries_with_finish_reason", "queries_looped", "queries_failed"),
)


@dataclass(frozen=True, eq=False)
class RunResult:
    """One run, read with one grounder and scored.

    `ceiling` is the recall of a perfect model, and `ceiling_precision` its precision. Runs with the
    same `question` differ only in how they were served. `leaked` names the documents whose text its
    training set has. `chosen` has the values that won for it on development data, where its
    condition says only that they were selected. `seen` marks the spans of its corpus's `gold` whose
    mention its training set has. That set is drawn from the `source_tasks`, and has no span of the
    `unseen_labels`.
    """

    condition: Condition
    seed: int | None
    example_seed: int | None
    protocol: str
    question: str = ""
    outcome: Outcome = _NOTHING
    ceiling: float | None = None
    provenance: dict[str, Any] = field(default_factory=dict)
    leaked: Collection[str] | None = None
    chosen: dict[str, str] = field(default_factory=dict)
    diverged: bool = False
    stops: Sequence[Stop] = ()
    stopped: bool = False  # By halving, at the last of its `stops`.
    sample_seed: int | None = None
    gold: Gold | None = None
    seen: Mask | None = None
    ceiling_precision: float | None = None
    also_tested: Collection[str] = ()  # Development documents that have no say in a choice.
    other_labels: int | None = None  # A tagger's spans that were left out for their label.
    source_tasks: Sequence[str] = ()
    unseen_labels: Collection[str] | None = None

    @cached_property
    def id(self) -> str:
        """For links. It stays the same when the study grows, unless that adds an axis."""
        place = sorted(self.condition.items()), self.seeds
        return hashlib.sha256(ascii(place).encode()).hexdigest()[:10]

    @property
    def is_missing(self) -> bool:
        return not (self.finished or self.diverged or self.stopped)

    @property
    def finished(self) -> bool:
        return self.outcome is not _NOTHING

    @property
    def seeds(self) -> Seeds:
        return tuple(getattr(self, kind) for kind in SEEDS)

    @property
    def stages(self) -> tuple[str, ...]:
        return self.condition.stages

    @property
    def pipeline(self) -> Pipeline | None:
        """How its output was parsed and grounded, if it had to be."""
        at = self.condition
        return pipeline_for(get_format(at.format), at.grounder) if "ground" in self.stages else None

    @property
    def tokens(self) -> int | None:
        """Those of its prompts and its outputs. None unless both were counted."""
        if "generation" in self.stages or is_second_hand(self):
            counts = [self.provenance.get(f"{kind}_tokens") for kind in ("prompt", "output")]
            return None if None in counts else sum(filter(None, counts))
        return 0

    @cached_property
    def hits(self) -> Mask:
        """Whether it found each span of `gold`."""
        return self.gold.among(self.outcome.found) if self.gold else np.array([], dtype=bool)

    @cached_property
    def row(self) -> dict[str, Any]:
        figures = dict(self.outcome.figures)
        routes = figures.pop("routes")
        diagnosis = self._diagnosis(figures.pop("fates"), figures.pop("f1_lost"))
        diagnosis |= {name: figures.pop(name) for name in ("span_f1", "mentions_f1")}
        del figures["inexpressible"]
        figures.pop("with_gaps", None)
        confidence = {name: figures.pop(name, None) for name in _OF_CONFIDENCE}
        figures["rejected"] = sum(figures.pop("rejections").values())
        figures |= {key: sum(figures[key].values()) for key in ("recovered", "recovered_correct")}
        scores = {
            name: figures.pop(name) for name in ("f1", "precision", "recall", "tp", "fp", "fn")
        }
        del figures["labels"]
        schemes = figures.pop("breakdown")
        figures |= {f"{name}_f1": schemes[name]["f1"] for name in ("exact", "partial", "type")}
        figures = {**scores, "ceiling": self.ceiling, **figures, **routes, **self._leakage()}
        if not figures["queries_with_finish_reason"]:  # Nothing says whether any was cut off.
            figures |= dict.fromkeys(("truncated", "queries_truncated", "queries_looped"))
        if "parse" not in self.stages:
            figures |= dict.fromkeys(_BEFORE_GROUNDING) | {"other_labels": self.other_labels}
        return {
            **self.condition,
            **self.chosen,
            "seed": self.seed,
            "example_seed": self.example_seed,
            "protocol": self.protocol,
            "finished": self.finished,
            **(figures if self.finished else dict.fromkeys(figures)),
            **self.provenance,
            "diverged": self.diverged,
            "selected": SELECTED in self.condition.factors.values(),
            "sample_seed": self.sample_seed,
            "lenient_f1": self.outcome.lenient_f1,
            **self._memory(),
            "ceiling_precision": self.ceiling_precision,
            **(diagnosis if self.finished else dict.fromkeys(diagnosis)),
            **self._by_novelty(),
            **self._on_gaps(),
            "stopped": self.stopped,
            **confidence,
        }

    def _diagnosis(self, fates: Row, lost: Row) -> dict[str, Any]:
        figures, inexpressible = self.outcome.figures, None
        if self.ceiling is not None and self.protocol != MENTIONS:
            inexpressible = figures["gold"] - round(self.ceiling * (figures["tp"] + figures["fn"]))
        return {
            **{f"fate_{fate}": fates.get(fate) for fate in FATES},
            **{f"f1_lost_{stage}": lost.get(stage) for stage in STAGES},
            "inexpressible": inexpressible and max(inexpressible, 0),
        }

    def _memory(self) -> dict[str, Any]:
        if (seen := self.seen) is None:
            return dict.fromkeys(("gold_seen", "recall_seen", "recall_unseen"))

        def recall(chosen: Mask) -> float | None:
            return float(self.hits[chosen].mean()) if chosen.any() else None

        recalls = {"recall_seen": recall(seen), "recall_unseen": recall(~seen)}
        return {"gold_seen": int(seen.sum()), **recalls}

    def _by_novelty(self) -> dict[str, Any]:
        """Its scores on the labels that training had, and on those that it did not."""
        unseen, scores = self.unseen_labels, self.outcome.figures["labels"].items()
        if unseen is None or not self.finished:
            return dict.fromkeys(("gold_unseen_labels", "f1_seen_labels", "f1_unseen_labels"))
        old, new = (
            total(Counts(s["tp"], s["fp"], s["fn"]) for n, s in scores if (n in unseen) == is_new)
            for is_new in (False, True)
        )
        return {
            "gold_unseen_labels": new.tp + new.fn,
            "f1_seen_labels": old.f1 if old.tp + old.fn else None,
            "f1_unseen_labels": new.f1 if new.tp + new.fn else None,
        }

    def _on_gaps(self) -> dict[str, Any]:
        score = self.outcome.figures.get("with_gaps", {})
        found = {f"{name}_with_gaps": score.get(name) for name in ("f1", "precision", "recall")}
        return {"gold_with_gaps": score["tp"] + score["fn"] if score else None, **found}

    def _leakage(self) -> dict[str, Any]:
        if self.leaked is None:
            return dict.fromkeys(("leaked_documents", "f1_clean", "f1_leaked"))
        names = set(self.leaked)
        seen = np.array([name in names for name in self.outcome.ids], dtype=bool)

        def f1(chosen: NDArray[np.bool_]) -> float | None:
            counts = self.outcome.counts[chosen]
            return Score(*counts.sum(0).tolist()).f1 if counts.any() else None

        return {"leaked_documents": len(names), "f1_clean": f1(~seen), "f1_leaked": f1(seen)}


Runs = list[RunResult]


def by_condition(runs: Iterable[RunResult]) -> dict[Condition, Runs]:
    """Runs are in seed order, so that a test pairs the same ones however seeds were listed."""
    return {
        condition: sorted(own, key=lambda run: [seed or 0 for seed in run.seeds])
        for condition, own in grouped((run.condition, run) for run in runs).items()
    }


def why_unfinished(runs: Sequence[RunResult]) -> str:
    """The word that stands in place of their score."""
    if any(run.diverged for run in runs):
        return "diverged"
    return "stopped" if any(run.stopped for run in runs) else "missing"


def mean_f1_lost(runs: Sequence[RunResult]) -> dict[Stage, float | None]:
    """Over finished runs. With their mean F1, these sum to 1."""
    shares: dict[Stage, list[Any]] = {
        stage: [run.row[f"f1_lost_{stage}"] for run in runs] for stage in STAGES
    }
    return {stage: None if None in own else fmean(own) for stage, own in shares.items()}


def is_second_hand(run: RunResult) -> bool:
    """Imported, or a vote of other runs."""
    return run.provenance.get("engine") in (IMPORTED, VOTE)


def stands_for_its_method(runs: Sequence[RunResult]) -> bool:
    """Not one draw of a training or of examples, nor a file that may be one."""
    if len(origins(runs)) > 1:
        return True
    is_ours = not is_second_hand(runs[0])
    is_untrained = runs[0].condition.regime == "zero-shot"
    return (
        origins(runs) == [(None, None)]
        and (is_untrained or (is_ours and runs[0].condition.regime != FINE_TUNED))
        and (len(runs) > 1 or runs[0].sample_seed is None)
    )


def origins(runs: Sequence[RunResult]) -> list[Seeds]:
    """The distinct seeds of training and of examples behind some runs."""
    return [*dict.fromkeys((run.seed, run.example_seed) for run in runs)]


def samples_each(runs: Sequence[RunResult]) -> int:
    """How many of a condition's runs, in seed order, make one independent observation.

    Samples of one adapter share its luck. They stand alone only where there is just one adapter
    or set of examples.
    """
    count = len(origins(runs))
    return len(runs) // count if count > 1 else 1
