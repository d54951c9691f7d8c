"""Parting the reasoning that a model writes before its answer."""

from dataclasses import replace

from ...corpora import Query
from ...corpora.parsing.logprobs import from_place
from ...scorers.endings import NO_CONTENT
from ..models.chat import THINKING_END, THINKING_START, Chat
from .base import Completion


def marker_of(done: Completion, query: Query) -> str | None:
    """The end of the reasoning with which an output opens, unless that may be its answer's tag."""
    may_be_copied = "think" in query.labels or THINKING_START in query.text
    return (
        THINKING_END
        if done.text.lstrip().startswith(THINKING_START) and not may_be_copied
        else None
    )


def without_reasoning(done: Completion, marker: str) -> Completion:
    """With no `marker`, one that ended gave only an answer, and one cut short never reached it."""
    reasoning, found, answer = done.text.partition(marker)
    if found:
        answer = answer.lstrip("\r\n")
        logprobs = from_place(done.logprobs, len(done.text) - len(answer))
        return replace(done, text=answer, reasoning=reasoning, logprobs=logprobs)
    if done.finish_reason == "stop":
        return done
    return replace(done, text="", finish_reason=NO_CONTENT, reasoning=done.text, logprobs=None)


def counted(done: Completion, chat: Chat) -> Completion:
    """With the tokens of its reasoning. The one that `target_ids` adds stands for the marker."""
    if done.reasoning is None:
        return done
    never_ended = done.finish_reason == NO_CONTENT
    tokens = done.tokens if never_ended else len(chat.target_ids(done.reasoning))
    return replace(done, reasoning_tokens=tokens)
