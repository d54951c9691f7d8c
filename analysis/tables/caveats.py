"""What some contrasts cannot show, in the words that every part of a report uses."""

from collections.abc import Iterator, Sequence

from ..data.evidence import ContrastResult


def caveats(results: Sequence[ContrastResult]) -> Iterator[str]:
    yield from unmeasured_seeds(results)
    found = [result.comparison for result in results if result.comparison]
    for reason in dict.fromkeys(comparison.no_verdict_reason for comparison in found):
        if reason:
            yield f"No verdict is given where {reason}."
    for reason in dict.fromkeys(result.no_p_value_reason for result in results):
        if reason:
            yield (
                f"Where {reason}, it keeps its place in its Holm family as p = 1. "
                "The overall test needs no such match."
            )


def unmeasured_seeds(results: Sequence[ContrastResult]) -> Iterator[str]:
    if any(result.only_samples for result in results):
        yield (
            "Where a side's runs are samples of one adapter or set of examples, the seed of that "
            "was not measured."
        )
    found = [result.comparison for result in results if result.comparison]
    single_sides = {(comparison.runs_a, comparison.runs_b).count(1) for comparison in found}
    if single_sides == {2}:
        yield "With one run a side, seeds were not measured: the figures cover documents only."
        return
    if 2 in single_sides:
        yield (
            "Where a contrast has one run a side, seeds were not measured: its figures cover "
            "documents only."
        )
    if 1 in single_sides:
        yield "Where one run is set against several, that run's seeds were not measured."
