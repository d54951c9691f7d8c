"""How an answer ended, by one rule for servers and for files."""

from ..corpora.parsing.replies import BLANK

NO_CONTENT, CUT_PROMPT = "no_content", "cut_prompt"
# The model's own answer, cut short where it had begun to repeat itself.
LOOP = "loop"

_AT_LIMIT = {
    "length",
    "max_tokens",
    "max_output_tokens",
    "max_length",
    "model_length",
    "limit",
    "model_context_window_exceeded",
}
_ENDED = {
    *("stop", "stop_sequence", "stop_token", "word", "eos", "eos_token", "eot", "endoftext"),
    *("end", "end_turn", "end_of_text", "complete", "completed", "done", "finished", "ok"),
    *("success", "succeeded"),
}
_NOT_FAILED = {*_ENDED, *_AT_LIMIT, LOOP}


def ending(finish_reason: str | None, *, has_content: bool) -> str | None:
    """The reason to store: `length` at the limit, and a failure for an answer with no content."""
    if not has_content and not is_failure(finish_reason):
        return NO_CONTENT
    if not _word(finish_reason):
        return None
    if _word(finish_reason) == LOOP:
        return LOOP
    return "length" if _word(finish_reason) in _AT_LIMIT else finish_reason


def is_failure(finish_reason: str | None) -> bool:
    """An error, a filter, a refusal, or any other ending that is not known to be the model's."""
    return bool(word := _word(finish_reason)) and word not in _NOT_FAILED


def _word(finish_reason: str | None) -> str:
    # Client libraries print an enumeration's member as FinishReason.STOP.
    word = (finish_reason or "").strip(" .\t\r\n").lower().rpartition(".")[2]
    return "" if word in BLANK else word
