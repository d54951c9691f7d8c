"""Each contrast's conclusion, as a sentence."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ...data.evidence import ContrastResult, Evidence
from ...tables.links import to_differences
from ...tables.standard.differences import difference_cell, holm_cell, panels, sides_of
from ...wording import counted, listed
from .sentences import Sentence, with_minus_signs
from .stages import CAUSES

_CLAIMS = {
    "better": "{} is better than {}",
    "worse": "{} is worse than {}",
    "equivalent": "{} is equivalent to {}",
    "unresolved": "{} against {} is unresolved",
    None: "{} against {} was not tested",
}


def conclusions(evidence: Evidence, *, pooled: bool) -> list[Sentence]:
    """Those of the contrasts that are pooled over tasks, or those of the others."""
    results = [result for result in evidence.contrasts if bool(result.contrast.tasks) == pooled]
    each = [
        _sentence(place, result, evidence.statistics.margin)
        for panel in panels(evidence.contrasts).values()
        for place, result in panel
        if bool(result.contrast.tasks) == pooled
    ]
    return each if pooled else [*_tally(results), *each]


def _sentence(place: str, result: ContrastResult, margin: float) -> Sentence:
    opening, names = place and f"{place}: ", sides_of(result.contrast)
    if not (found := result.comparison):
        return Sentence(f"{opening}{' against '.join(names)} waits for its runs.", "differences")
    if found.conclusion and not result.of_methods:
        opening += "in these runs, " if opening else "In these runs, "
    figures = f"ΔF1 {with_minus_signs(difference_cell(result, 3).text)}"
    figures += f", Holm p {holm_cell(result).text}" if found.conclusion else ""
    claim = _CLAIMS[found.conclusion].format(*names)
    text = f"{opening}{claim}{found.size_clause(margin)} ({figures})."
    if result.by_task:
        text += f" The sign holds on {result.sign_holds_on} of {len(result.by_task)} tasks."
    if stages := result.main_stages:
        shares = (f"{CAUSES[stage]} ({_signed(result.by_stage[stage])})" for stage in stages)
        text += f" The difference comes from {listed(shares)}"
        rest = sum(share for stage, share in result.by_stage.items() if stage not in stages)
        text += f"; the other stages add {_signed(rest)}." if round(rest, 3) else "."
    links = (to_differences("", *result.first_runs),) if result.first_runs else ()
    return Sentence(text, "pooled" if result.by_task else "differences", links)


def _signed(share: float) -> str:
    return with_minus_signs(f"{share:+.3f}")


def _tally(results: Sequence[ContrastResult]) -> Iterator[Sentence]:
    counts = Counter(result.conclusion for result in results if result.conclusion)
    if counts.total() > 1:
        parts = listed(f"{counts[name]} {name}" for name in _CLAIMS if name and counts[name])
        yield Sentence(
            f"{counted(counts.total(), 'contrast')} were tested: {parts}.", "differences"
        )
