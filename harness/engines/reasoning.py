"""Parting the reasoning that a model writes before its answer."""

from dataclasses import replace

from ...scorers.endings import NO_CONTENT
from .base import Completion


def without_reasoning(done: Completion, marker: str) -> Completion:
    """With no `marker`, one that ended gave only an answer, and one cut short never reached it."""
    reasoning, found, answer = done.text.partition(marker)
    if found:
        return replace(done, text=answer.lstrip("\r\n"), reasoning=reasoning)
    if done.finish_reason == "stop":
        return done
    return replace(done, text="", finish_reason=NO_CONTENT, reasoning=done.text)
