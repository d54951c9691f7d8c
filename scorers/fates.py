"""What became of each gold span, and the F1 that each stage took."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, get_args

from ..corpora import Query, Span
from ..formats.pipeline import Pipeline
from .counts import Score
from .mentions import pair_of, pair_said
from .overlaps import Fits, paired, same_label, same_offsets
from .routes import Routed
from .traces import Answer, Trace
from .written import beyond_the_copy, beyond_the_list, named_but_unparsed

Fate = Literal[
    "found", "misplaced", "unparsed", "wrong_label", "boundary", "cut_off", "doubted", "missed"
]
Stage = Literal[
    "parsing", "grounding", "limit", "threshold", "labels", "boundaries", "spurious", "missed"
]
FATES: tuple[Fate, ...] = get_args(Fate)
STAGES: tuple[Stage, ...] = get_args(Stage)
STAGE_OF: dict[Fate, Stage] = {
    "unparsed": "parsing",
    "misplaced": "grounding",
    "cut_off": "limit",
    "doubted": "threshold",
    "wrong_label": "labels",
    "boundary": "boundaries",
    "missed": "missed",
}
# Spans that come without an output have none of these.
OF_AN_OUTPUT: tuple[Stage, ...] = ("parsing", "grounding", "limit")
# The gold that each stage lost, and the false positives that it made.
Errors = dict[Stage, tuple[int, int]]


class Account(NamedTuple):
    """One document's errors: the fate of each gold span not found, and the stage of each FP."""

    lost: dict[Span, Fate]
    wrong: dict[Span, Stage]


def account_of(trace: Trace, pipeline: Pipeline | None) -> Account:
    """`pipeline` is None for spans that come without an output."""
    books = _Books(trace)
    cut_off = list[Span]()
    for gold in books.missing.intersection(trace.doubted):
        books.settle(gold, "doubted")
    if pipeline and (books.missing or books.false):
        by_query: dict[int, list[Routed]] = {id(answer.query): [] for answer in trace.answers}
        for item in trace.candidates:
            by_query[id(item.query)].append(item)
        for answer in trace.answers:
            cut_off += books.settle_output(answer, by_query[id(answer.query)], pipeline)
    # The routes have shown whether any wrong span is near a gold one, and under which label.
    near = {span.label == gold.label for span, gold in trace.nearest_gold.items()}
    if False in near:
        books.settle_pairs("wrong_label", same_offsets)
    if near:
        books.settle_pairs("boundary", same_label)
    for gold in books.missing.intersection(cut_off):
        books.settle(gold, "cut_off")
    books.lost.update((gold, "missed") for gold in books.missing)
    books.wrong.update((span, "spurious") for span in books.false)
    return Account(books.lost, books.wrong)


def fates_in(accounts: Iterable[Account], found: int, has_output: bool) -> dict[Fate, int | None]:
    counts = Counter(fate for account in accounts for fate in account.lost.values())
    counts["found"] = found
    return {
        f: counts[f] if has_output or STAGE_OF.get(f) not in OF_AN_OUTPUT else None for f in FATES
    }


def errors_by_stage(accounts: Iterable[Account]) -> Errors:
    lost, wrong = Counter[Stage](), Counter[Stage]()
    for account in accounts:
        lost.update(map(STAGE_OF.__getitem__, account.lost.values()))
        wrong.update(account.wrong.values())
    return {stage: (lost[stage], wrong[stage]) for stage in STAGES}


def pairs_by_stage(traces: Iterable[Trace], accounts: Iterable[Account]) -> Errors:
    """Under `mentions`, a pair that is lost or wrong goes to the earliest stage of its spans."""
    lost, wrong = Counter[Stage](), Counter[Stage]()
    for trace, account in zip(traces, accounts, strict=True):
        document, gold, said = trace.document, defaultdict(list), defaultdict(list)
        # A right span can still have been written in other words than the text's.
        for span in document.spans:
            gold[pair_of(span, document)].append(STAGE_OF[account.lost.get(span, "boundary")])
        for item in trace.candidates:
            otherwise = "boundaries" if item.route == "correct" else "spurious"
            stage = item.span and account.wrong.get(item.span)
            said[pair_said(item, document)].append(stage or otherwise)
        lost.update(min(gold[pair], key=STAGES.index) for pair in gold.keys() - said.keys())
        wrong.update(min(said[pair], key=STAGES.index) for pair in said.keys() - gold.keys())
    return {stage: (lost[stage], wrong[stage]) for stage in STAGES}


def f1_lost(score: Score, errors: Errors, has_output: bool) -> dict[Stage, float | None]:
    """Mends one stage at a time, and charges each with the F1 that this gains."""
    shares: dict[Stage, float | None] = {}
    for stage, (gold, false) in errors.items():
        mended = Score(score.tp + gold, score.fp - false, score.fn - gold)
        # The last also takes what no span mends, such as a gold row that is repeated.
        gain = (1.0 if stage == STAGES[-1] else mended.f1) - score.f1
        shares[stage], score = gain if has_output or stage not in OF_AN_OUTPUT else None, mended
    return shares


class _Books:
    """The errors of one document: those that are still unexplained, and those that are settled."""

    def __init__(self, trace: Trace) -> None:
        self._text, self._gold = trace.document.text, set(trace.document.spans)
        predicted = {item.span for item in trace.candidates if item.span}
        self.missing = self._gold - predicted
        self.false = predicted - self._gold if trace.is_scored else set[Span]()
        self._in_order = sorted(self.missing)
        self.lost: dict[Span, Fate] = {}
        self.wrong: dict[Span, Stage] = {}

    def settle(self, gold: Span, fate: Fate, span: Span | None = None) -> None:
        self.missing.remove(gold)
        self.lost[gold] = fate
        if span and span in self.false:
            self._charge(span, STAGE_OF[fate])

    def settle_pairs(self, fate: Fate, fits: Fits) -> None:
        for gold, span in paired(self.missing, self.false, fits).items():
            self.settle(gold, fate, span)

    def settle_output(self, answer: Answer, items: list[Routed], pipeline: Pipeline) -> list[Span]:
        """Settles what the output names, and gives the gold that it was cut before."""
        query, is_a_copy = answer.query, "copy" in pipeline.fmt.supplies
        right = {id(item.candidate) for item in items if item.route == "correct"}
        spare = [item for item in items if id(item.candidate) not in right]
        if len(spare) + len(right) < len(items):  # A grounder has put a right item elsewhere too.
            for item in items:
                if item.span and item.span in self.false and id(item.candidate) in right:
                    self._charge(item.span, "grounding")
        if not (missing := self._missing_in(query)) or answer.generation.failed:
            return []
        # The markers of a loop say nothing of text that was never copied.
        beyond = beyond_the_copy(answer, missing) if is_a_copy and answer.is_cut else set[Span]()
        self._settle_misplaced([gold for gold in missing if gold not in beyond], spare)
        left = [gold for gold in missing if gold in self.missing and gold not in beyond]
        if left and (not (items and answer.parsed.fully_parsed) or not all(i.span for i in spare)):
            for gold in named_but_unparsed(answer, left, pipeline):
                self.settle(gold, "unparsed")
        if answer.is_cut and not is_a_copy:
            named = [gold for gold in missing if gold not in self.missing]
            beyond = beyond_the_list(answer, missing, items, named, pipeline.fmt)
        return [*beyond]

    def _missing_in(self, query: Query) -> list[Span]:
        first, end = (bisect_left(self._in_order, (at,)) for at in (query.start, query.end))
        inside = self._in_order[first:end]
        return [
            g
            for g in inside
            if g.end <= query.end and g.label in query.labels and g in self.missing
        ]

    def _settle_misplaced(self, missing: Sequence[Span], items: list[Routed]) -> None:
        waiting: dict[tuple[str | None, str], list[Span]] = {}
        for gold in missing:
            waiting.setdefault((gold.mention(self._text), gold.label), []).append(gold)
        used = set[int]()
        # An item with a wrong span goes first, since moving it mends two errors.
        for item in sorted(items, key=lambda item: item.span is None or item.route == "duplicate"):
            candidate, span = item.candidate, item.span
            own = waiting.get((candidate.mention, candidate.label))
            own = own or (span and waiting.get((span.mention(self._text), span.label)))
            if own and id(candidate) not in used:
                used.add(id(candidate))
                said = candidate.position_in_copy or candidate.offsets or (0,)
                at = span.start if span else item.query.start + said[0]
                gold = own.pop(_nearest(own, at))
                self.settle(gold, "misplaced", None if item.route == "duplicate" else span)

    def _charge(self, span: Span, stage: Stage) -> None:
        self.false.remove(span)
        self.wrong[span] = stage


def _nearest(spans: Sequence[Span], at: int) -> int:
    after = bisect_left(spans, (at,))
    return min(
        {max(after - 1, 0), min(after, len(spans) - 1)}, key=lambda n: abs(spans[n].start - at)
    )
