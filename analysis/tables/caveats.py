"""What some contrasts cannot show, in the words that every part of a report uses."""

from collections.abc import Iterator, Sequence

from ..data.evidence import ContrastResult


def caveats(results: Sequence[ContrastResult]) -> Iterator[str]:
    yield from unmeasured_seeds(results)
    found = [result.comparison for result in results if result.comparison]
    for reason in dict.fromkeys(comparison.no_verdict_reason for comparison in found):
        if reason:
            yield f"Where {reason}, the interval is too narrow to show that two sides are alike."


def unmeasured_seeds(results: Sequence[ContrastResult]) -> Iterator[str]:
    if any(result.only_samples for result in results):
        yield (
            "Where a side's runs are samples of one adapter or set of examples, the seed of that "
            "was not measured."
        )
    if any(not r.of_methods and not r.only_samples for r in results if r.comparison):
        yield (
            "Where a trained or imported side has one run, seeds were not measured, so the "
            "conclusion is about that run and not about its method."
        )
