"""Warnings of what makes a score say less about the model than it seems to."""

from collections import Counter
from collections.abc import Iterable

from ..corpora.errors import listing, log
from ..formats.base import LABEL_IN_OTHER_CASE
from .details import without_confidence
from .endings import LOOP
from .evaluation import Evaluation
from .generations import Generation

# A strict F1 that is this far below the lenient one says more of the wrapping than of the spans.
MISLEADING_GAP = 0.05


def failed_answers(generations: Iterable[Generation]) -> str | None:
    """Which failed and how, in words, if any did."""
    if not (failed := [generation for generation in generations if generation.failed]):
        return None
    reasons = Counter(str(generation.finish_reason)[:40] for generation in failed)
    how = listing((f"{times} ended with {reason}" for reason, times in reasons.most_common()), 3)
    return f"failed answers: {how} ({listing(dict.fromkeys(item.id for item in failed))})"


def notices_of(evaluation: Evaluation) -> list[str]:
    generations = [answer.generation for trace in evaluation.traces for answer in trace.answers]
    notices = []
    if failed := failed_answers(generations):
        notices.append(f"{failed}. They count as not parsed, and their gold as missed.")
    if looped := [item.id for item in generations if item.finish_reason == LOOP]:
        notices.append(
            f"{len(looped)} outputs were stopped in a loop, and are parsed as far as they got "
            f"({listing(dict.fromkeys(looped), 3)})."
        )
    if count := evaluation.rejections.get(LABEL_IN_OTHER_CASE):
        notices.append(
            f"{count} items were rejected for a label that differs from the task's only in case."
        )
    return notices + _on_confidences(evaluation)


def _on_confidences(evaluation: Evaluation) -> list[str]:
    if not (count := without_confidence(trace.tally for trace in evaluation.traces)):
        return []
    answers = (answer for trace in evaluation.traces for answer in trace.answers)
    causes = []
    if any(answer.generation.logprobs for answer in answers):
        causes.append(", since their format gives them no `position_in_output`")
    if evaluation.min_confidence is not None:
        causes.append(". `min_confidence` has kept them all")
    return [f"{count} spans have no confidence{''.join(causes)}."] if causes else []


def strictness_notices(f1: float, lenient_f1: float | None) -> list[str]:
    if lenient_f1 is None or lenient_f1 - f1 < MISLEADING_GAP:
        return []
    return [
        f"F1 is {f1:.3f} as written, and {lenient_f1:.3f} with `+lenient`, which reads past "
        "fences, prose and stray spaces. Report both."
    ]


def warn_of(source: str, notices: Iterable[str]) -> None:
    """`source` names the file or the run."""
    for notice in notices:
        log.warning(f"{source}: {notice}")
