"""Why a job failed, in words that say what to do."""

import errno
import shutil
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from ...corpora import SpanrefError
from ...corpora.errors import QuotingError, listing
from ..store.store import Store

# torch, safetensors and vLLM each raise a type of their own, so only the words are common.
_NO_MEMORY = ("out of memory", "can't allocate memory", "cannot allocate memory")
_NO_SPACE = ("no space left on device", "disk quota exceeded")
_NEARLY_FULL = 1 << 20


def is_disk_full(error: Exception, folder: Path) -> bool:
    if isinstance(error, SpanrefError):
        return False
    return (
        getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
        or any(words in str(error).lower() for words in _NO_SPACE)
        # torch.save reports only a wrong position in its file.
        or shutil.disk_usage(folder).free < _NEARLY_FULL
    )


def cause_of(error: Exception, to_save_memory: str, *, restricted: bool = False) -> str:
    if isinstance(error, QuotingError) and restricted:
        return error.discreet
    if isinstance(error, SpanrefError):
        return str(error)
    if isinstance(error, MemoryError) or any(words in str(error).lower() for words in _NO_MEMORY):
        return f"out of memory. Free the device, {to_save_memory}."
    if restricted:
        return (
            f"{type(error).__name__}, whose message may quote restricted text. See its traceback."
        )
    first_line = str(error).strip().partition("\n")[0]
    return f"{type(error).__name__}: {first_line[:300]}"


def divergence_cause(store: Store, key: str) -> str:
    divergence = store.divergence(key)
    return (
        f"training diverged after {len(divergence.losses) if divergence else 0} steps. Lower "
        f"training.learning_rate or, to try it again as it is, delete {store.divergence_note(key)}"
    )


def summary(failed: Mapping[str, str], outcome: str) -> str:
    """`failed` has each job's cause."""
    by_cause: dict[str, list[str]] = defaultdict(list)
    for job, cause in failed.items():
        by_cause[cause].append(job)
    lines = [f"- {listing(jobs, 3)}: {cause}" for cause, jobs in by_cause.items()]
    count = "1 job" if len(failed) == 1 else f"{len(failed)} jobs"
    advice = f"{outcome} Run again to retry only the rest."
    return "\n".join([f"{count} failed.", *lines, advice])
