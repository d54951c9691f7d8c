"""The result of comparing two conditions. Every command imports it, so it needs no scipy."""

from dataclasses import dataclass, replace
from typing import Literal

Verdict = Literal["equivalent", "different", "inconclusive"]
Conclusion = Literal["better", "worse", "equivalent", "unresolved"]
LEVEL = 0.05


@dataclass(frozen=True)
class Comparison:
    """The difference in F1 between two sides, a minus b, with its intervals and tests.

    Quote the `conclusion`, which is about a, with the `overall` interval and Holm p.

    The plain interval, `p_value` and `verdict` are the paper's, and cover documents only. The
    `seeds` interval also resamples runs, and is None when each side has one.

    The `overall` figures cover documents and runs together. A side with one run is taken as it
    is, so with one a side they equal the plain figures. A lone comparison is a family of one.

    Where the verdicts or `p_value` are None, the two reasons say why. `other_labels` counts the
    predictions, in all files, that `compare` left out because the task lacks their label.

    `detectable` is the smallest true difference that these documents and runs would show four times
    in five. The next two are what it would be with twice the documents, or twice the runs.
    """

    f1_a: float
    f1_b: float
    difference: float
    ci_low: float
    ci_high: float
    p_value: float | None
    verdict: Verdict | None
    seeds_ci_low: float | None
    seeds_ci_high: float | None
    overall_ci_low: float
    overall_ci_high: float
    overall_p_value: float
    overall_p_holm: float | None
    overall_verdict: Verdict | None
    runs_a: int
    runs_b: int
    no_verdict_reason: str | None
    no_p_value_reason: str | None
    detectable: float | None = None
    detectable_with_more_documents: float | None = None
    detectable_with_more_runs: float | None = None
    other_labels: int = 0
    conclusion: Conclusion | None = None

    def concluded(self, p_holm: float | None) -> "Comparison":
        """With its overall p-value as adjusted in its family, or None if it is not tested."""
        conclusion: Conclusion | None = None
        if p_holm is not None and p_holm <= LEVEL and self.difference:
            conclusion = "better" if self.difference > 0 else "worse"
        elif p_holm is not None:
            conclusion = "equivalent" if self.overall_verdict == "equivalent" else "unresolved"
        return replace(self, overall_p_holm=p_holm, conclusion=conclusion)

    def size_clause(self, margin: float) -> str:
        """What follows the conclusion in a sentence. `margin` is the one that it was judged by."""
        if self.conclusion not in ("better", "worse"):
            return f", within ±{margin}" if self.conclusion == "equivalent" else ""
        if self.overall_verdict == "different":
            return f", by more than {margin}"
        if self.overall_verdict == "equivalent":
            return f", but by less than {margin}"
        return f"; whether by more than {margin} is open"
