"""Gemini's batch results, from its own API or from Vertex AI."""

from typing import Any

from ..parsing.batches import FAILED, BatchForm, Message
from ..parsing.fields import at_path
from ..parsing.form import register_form
from ..parsing.input_file import InputFile
from ..parsing.replies import Usage

_MARKS = ("candidates", "promptFeedback", "prompt_feedback")


@register_form
class GeminiBatch(BatchForm):
    name = "gemini-batch"
    ids = ("key", "custom_id", "id")

    def recognises(self, file: InputFile) -> bool:
        if file.keys == {"key", "error"}:
            return True
        paths = [f"response.{mark}" for mark in _MARKS] if "response" in file.keys else []
        return any(at_path(record, path) for path in paths for _, record in file.records)

    def message(self, record: dict[str, Any]) -> Message:
        if record.get("error") or not record.get("response"):
            return FAILED
        response = _plain(record["response"])
        counts = _plain(response.get("usagemetadata"))
        written, thought = counts.get("candidatestokencount"), counts.get("thoughtstokencount")
        output = (written or 0) + (thought or 0) if counts else None
        usage = Usage(counts.get("prompttokencount"), output, thought)
        if not response.get("candidates"):
            return Message(
                _plain(response.get("promptfeedback")).get("blockreason", "error"), usage=usage
            )
        candidate, *others = map(_plain, response["candidates"])
        parts = [*map(_plain, _plain(candidate.get("content")).get("parts") or ())]
        texts = [part["text"] for part in parts if "text" in part and not part.get("thought")]
        calls = [part["functioncall"].get("args", {}) for part in parts if "functioncall" in part]
        ending = candidate.get("finishreason")
        return Message(
            ending, texts if texts or ending == "STOP" else None, calls, usage, len(others)
        )


def _plain(fields: dict[str, Any] | None) -> dict[str, Any]:
    """The API writes `finishReason`. Its Python library writes `finish_reason`, and nulls."""
    return {k.replace("_", "").lower(): v for k, v in (fields or {}).items() if v is not None}
