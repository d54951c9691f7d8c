"""Anthropic's results of a message batch."""

from typing import Any

from ..parsing.batches import BatchForm, Message
from ..parsing.fields import at_path
from ..parsing.form import register_form
from ..parsing.input_file import InputFile
from ..parsing.replies import Usage

_RESULTS = ("succeeded", "errored", "canceled", "expired")
# Its `input_tokens` leaves out those that a cache wrote or read.
_OF_THE_PROMPT = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


@register_form
class AnthropicBatch(BatchForm):
    name = "anthropic-batch"
    ids = ("custom_id",)

    def recognises(self, file: InputFile) -> bool:
        results = (at_path(record, "result.type") for _, record in file.records)
        return {"custom_id", "result"} <= file.keys and any(kind in _RESULTS for kind in results)

    def message(self, record: dict[str, Any]) -> Message:
        if (kind := record["result"]["type"]) != "succeeded":
            return Message(kind if kind in _RESULTS else "error")
        message = record["result"]["message"]
        blocks, counts = message["content"], message.get("usage") or {}
        texts = [block["text"] for block in blocks if block["type"] == "text"]
        calls = [block["input"] for block in blocks if block["type"] == "tool_use"]
        prompt = sum(counts.get(count) or 0 for count in _OF_THE_PROMPT) or None
        ending = message["stop_reason"]
        # No block at all is how it gives an empty answer.
        has_content = texts or ending in ("end_turn", "stop_sequence")
        return Message(
            ending,
            texts if has_content else None,
            calls,
            Usage(prompt, counts.get("output_tokens")),
        )
