"""The data behind the report's document browser."""

from collections import Counter
from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import zip_longest
from typing import Any

from ...corpora import Document, Query, Span
from ...corpora.model import target_order
from ...corpora.splits import shuffled
from ...corpora.text.text_index import occurrences
from ...experiments.design.conditions import axes_among, label, varying
from ...formats.base import LABEL_IN_OTHER_CASE, LABEL_OUTSIDE_THE_TASK
from ...grounders import Grounder
from ...scorers import Evaluation, Trace
from ...scorers.endings import LOOP
from ...scorers.fates import STAGE_OF, Account
from ...scorers.routes import Routed
from ...scorers.traces import Answer
from ..data.runs import RunResult

_LONGEST_QUOTE = 200


class BrowsedCorpus:
    """A seeded sample of one corpus, the same for all its runs.

    Text and model output enter the page only through this file, and only `with_text`.
    """

    def __init__(self, name: str, corpus: Sequence[Document], most: int, with_text: bool) -> None:
        self._name, self._total, self.with_text = name, len(corpus), with_text
        self._sample = sorted(shuffled(corpus, 13)[:most], key=lambda document: document.id)
        self._runs: list[tuple[RunResult, list[Any]]] = []
        self._answers: dict[str, list[Any]] = {}

    @cached_property
    def sample(self) -> tuple[str, ...]:
        return tuple(document.id for document in self._sample)

    def add(self, run: RunResult, browsed: dict[str, Any]) -> None:
        """`browsed` is what `browsed_documents` gives for this `sample` and `with_text`."""
        self._runs.append((run, [browsed[name]["trace"] for name in self.sample]))
        if (key := _answers_key(run)) not in self._answers:
            self._answers[key] = [browsed[name]["answers"] for name in self.sample]

    def as_json(self) -> dict[str, Any]:
        conditions = [run.condition for run, _ in self._runs]
        groups = varying(
            conditions, axes_among(conditions, ["task", "split", "format", "grounder"])
        )
        runs_in = Counter(conditions)
        return {
            "name": self._name,
            "total": self._total,
            "withText": self.with_text,
            "documents": [
                {
                    "id": d.id,
                    "text": _text(d.text, self.with_text),
                    "gold": [*map(_span, target_order(d.spans))],
                }
                for d in self._sample
            ],
            "answers": self._answers,
            "runs": [
                {
                    "id": run.id,
                    "name": label(at, [*groups, at.naming_axis], " · ")
                    + (_seed_name(run) if runs_in[at] > 1 else ""),
                    "f1": round(run.row["f1"], 3),
                    "answers": _answers_key(run),
                    "traces": traces,
                }
                for (run, traces), at in zip(self._runs, conditions, strict=True)
            ],
        }


def browsed_documents(
    evaluation: Evaluation, sample: Collection[str], grounder: Grounder | None, with_text: bool
) -> dict[str, Any]:
    """One run on the documents in `sample`, by their ids."""
    wanted = set(sample)
    return {
        trace.id: {
            "trace": _trace(trace, account, grounder, with_text),
            "answers": [_answer(answer, with_text) for answer in trace.answers],
        }
        for trace, account in zip(evaluation.traces, evaluation.accounts, strict=True)
        if trace.id in wanted
    }


def _span(span: Span) -> list[Any]:
    """One with gaps has its fragments in the place of its start."""
    return [span.fragments if span.has_gaps else span.start, span.end, span.label]


def _text(text: str | None, with_text: bool) -> str | None:
    return text if with_text else None


def _trace(
    trace: Trace, account: Account, grounder: Grounder | None, with_text: bool
) -> dict[str, Any]:
    copies = {answer.query: answer.parsed.copy for answer in trace.answers}
    has_windows = len({query.start for query in copies}) > 1
    candidates, charged = [], dict(account.wrong)
    for item in trace.candidates:
        span, query = item.span, item.query
        nearest = trace.nearest_gold.get(span) if span and item.route == "wrong_label" else None
        reason, particulars = _reason(item, grounder, copies.get(query))
        fields = item.candidate.fields.items() if with_text else ()
        notes = [
            reason + (_text(particulars, with_text) or ""),
            nearest and f"the gold label is {nearest.label}",
            has_windows and not span and f"the source is the window {query.start}–{query.end}",
            item.tolerance and f"tolerance: {item.tolerance}",
            not trace.is_scored and "ignored: the protocol scores no document without gold",
            *(f"{name}: “{value}”" for name, value in fields if value not in (None, "")),
        ]
        where = _span(span)[:2] if span else (None, None)
        said = item.candidate.label, item.route, _text(item.candidate.mention, with_text)
        facts = [span and charged.pop(span, None), nearest and nearest.label, item.tolerance]
        facts += [span and span.confidence and round(span.confidence, 3)]
        while facts and facts[-1] is None:  # Most have none, and the page has many.
            facts.pop()
        candidates.append([*where, *said, "; ".join(filter(None, notes)), *facts])
    omitted = set(trace.omitted)
    lost = [
        [*_span(gold), fate, STAGE_OF[fate], int(gold in omitted)]
        for gold, fate in sorted(account.lost.items())
    ]
    return {"counts": trace.counts, "candidates": candidates, "lost": lost}


def _answer(answer: Answer, with_text: bool) -> dict[str, Any]:
    """Its `kinds` are the filters that show it."""
    query, generation, parsed = answer
    kinds = {
        "invalid": not parsed.syntax_valid,
        "misshapen": not parsed.shape_valid,
        "faulty": not parsed.fully_parsed,
        "truncated": generation.finish_reason == "length",
        "looped": generation.finish_reason == LOOP,
        "failed": generation.failed,
    }
    faults = [] if parsed.shape_valid else ["wrong outer shape"]
    if not parsed.syntax_valid:
        faults = [": ".join(filter(None, ["invalid syntax", parsed.fault]))]
    faults = [f"failed: {generation.finish_reason}"] if generation.failed else faults
    faults += ["stopped in a loop"] * kinds["looped"] + ["reached its limit"] * kinds["truncated"]
    items = zip_longest(parsed.rejections, parsed.rejected_items, parsed.rejected)
    return {
        "stretch": [query.start, query.end],
        "output": _text(generation.output, with_text),
        "kinds": [kind for kind, holds in kinds.items() if holds],
        "faults": faults,
        "items": [
            {
                "reason": reason,
                "number": number,
                "quote": _text(rejection and rejection.quote[:_LONGEST_QUOTE], with_text),
                "isOfAnotherLabel": reason in (LABEL_OUTSIDE_THE_TASK, LABEL_IN_OTHER_CASE),
            }
            for reason, number, rejection in items
            if reason is not None
        ],
    }


def _answers_key(run: RunResult) -> str:
    reading = "lenient" if run.pipeline and "lenient" in run.pipeline.options else "strict"
    variant = (value for name, value in run.condition.factors.items() if name.startswith("format"))
    key = run.provenance.get("run_key", run.id)
    return "/".join([run.condition.format, *variant, reading, str(key)])


def _seed_name(run: RunResult) -> str:
    seeds = zip(("seed", "examples", "sample"), run.seeds, strict=True)
    return "".join(f" · {kind} {seed}" for kind, seed in seeds if seed is not None)


def _reason(item: Routed, grounder: Grounder | None, copy: str | None) -> tuple[str, str]:
    """Why a candidate took its route, and particulars that may quote the source or the output."""
    if item.route == "boundary":
        several = {"both": "both ends differ", "gaps": "its gaps differ"}
        return several.get(item.detail or "", f"{item.detail} end differs"), ""
    if item.route == "absent":
        return "its text is not in the source", ""
    if item.route != "bad_reference" or grounder is None:
        return "", ""
    candidate, text, needs = item.candidate, item.query.text, grounder.needs
    if candidate.parts and not ("copy" in needs and (copy or "").strip() != text.strip()):
        return "its fragments have no place, in this order, that its reference allows", ""
    times = f"; the source has {len([*occurrences(text, candidate.mention)])}"
    if "offsets" in needs and candidate.offsets:
        start, end = candidate.offsets
        if 0 <= start < end <= len(text):
            return "its offsets select other text", f": {start}–{end} is “{text[start:end][:60]}”"
        return "its offsets are no span of the source", f": {start}–{end}"
    if "occurrence" in needs:
        return "no such occurrence", f": it asks for number {candidate.occurrence}, from 0{times}"
    if "copy" in needs and copy is not None:
        return "the copy differs from the source", _first_change(item.query, copy)
    return "no occurrence is left for it", times


def _first_change(query: Query, copy: str) -> str:
    source, copy = query.text.strip(), copy.strip()
    at = next((n for n, own in enumerate(source) if copy[n : n + 1] != own), len(source))
    return f": “{copy[max(at - 10, 0) : at + 15]}” for “{source[max(at - 10, 0) : at + 15]}”"
