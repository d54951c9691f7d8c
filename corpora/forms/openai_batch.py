"""OpenAI's batch results, of chat completions, responses or completions. vLLM writes them too."""

from typing import Any

from ..parsing.batches import FAILED, BatchForm, Message
from ..parsing.fields import at_path
from ..parsing.form import register_form
from ..parsing.input_file import InputFile
from ..parsing.replies import Usage


@register_form
class OpenAiBatch(BatchForm):
    name = "openai-batch"
    ids = ("custom_id",)

    def recognises(self, file: InputFile) -> bool:
        return (
            "custom_id" in file.keys
            and any(
                at_path(record, "response.body")
                or (at_path(record, "error.code") and "response" in record)
                for _, record in file.records
            )
            and not any(at_path(record, "response.choices") for _, record in file.records)
        )

    def message(self, record: dict[str, Any]) -> Message:
        body = at_path(record, "response.body")
        if record.get("error") or at_path(record, "response.status_code") not in (200, None):
            return FAILED
        if body.get("error"):
            return FAILED
        return _completion(body) if "choices" in body else _response(body)


def _completion(body: dict[str, Any]) -> Message:
    choice, *others = body["choices"]
    message = choice.get("message") or {"content": choice["text"]}
    content = message.get("content")
    if isinstance(content, list):
        texts = [part["text"] for part in content if part.get("type") == "text"]
    else:
        texts = None if content is None else [content]
    functions = [call["function"] for call in message.get("tool_calls") or ()]
    calls = [
        function["arguments"] for function in (*functions, message.get("function_call")) if function
    ]
    counts = ("prompt_tokens", "completion_tokens", "completion_tokens_details.reasoning_tokens")
    usage = Usage(*(at_path(body, f"usage.{count}") for count in counts))
    ending = "refusal" if message.get("refusal") else choice.get("finish_reason")
    return Message(ending, texts, calls, usage, len(others), choice.get("logprobs"))


def _response(body: dict[str, Any]) -> Message:
    parts = [
        part for item in body["output"] if item["type"] == "message" for part in item["content"]
    ]
    texts = [part["text"] for part in parts if part["type"] == "output_text"]
    calls = [item["arguments"] for item in body["output"] if item["type"] == "function_call"]
    counts = ("input_tokens", "output_tokens", "output_tokens_details.reasoning_tokens")
    usage = Usage(*(at_path(body, f"usage.{count}") for count in counts))
    ending = at_path(body, "incomplete_details.reason") or body.get("status")
    refuses = any(part["type"] == "refusal" for part in parts)
    tokens = [token for part in parts for token in part.get("logprobs") or ()]
    return Message("refusal" if refuses else ending, texts or None, calls, usage, logprobs=tokens)
