"""Lines of the makers' batch results, in their documented shapes, without their ids."""

import json

ITEMS = {"entities": [{"text": "Oslo", "label": "LOC"}]}


ANSWER = json.dumps(ITEMS)


HALVES = ANSWER[:9], ANSWER[9:]


def openai(body):
    return {"id": "r", "response": {"status_code": 200, "body": body}, "error": None}


def chat(message, reason="stop"):
    usage = {"prompt_tokens": 9, "completion_tokens": 7}
    return openai({"choices": [{"message": message, "finish_reason": reason}], "usage": usage})


def responses(*output):
    usage = {"input_tokens": 9, "output_tokens": 7}
    return openai({"status": "completed", "output": [*output], "usage": usage})


def anthropic(*content, reason="end_turn"):
    usage = {"input_tokens": 4, "cache_read_input_tokens": 5, "output_tokens": 7}
    message = {"content": [*content], "stop_reason": reason, "usage": usage}
    return {"result": {"type": "succeeded", "message": message}}


def gemini(*parts, reason="STOP"):
    usage = {"promptTokenCount": 9, "candidatesTokenCount": 5, "thoughtsTokenCount": 2}
    candidate = {"content": {"parts": [*parts]}, "finishReason": reason}
    return {"response": {"candidates": [candidate], "usageMetadata": usage}}


ANSWERED = {
    "openai": [
        chat({"content": ANSWER}),
        chat({"content": None, "tool_calls": [{"function": {"arguments": ANSWER}}]}, "tool_calls"),
        responses(
            {"type": "reasoning", "summary": []},
            {"type": "message", "content": [{"type": "output_text", "text": t} for t in HALVES]},
        ),
        responses({"type": "function_call", "arguments": ANSWER}),
    ],
    "anthropic": [
        anthropic(
            {"type": "thinking", "thinking": "{"}, *({"type": "text", "text": t} for t in HALVES)
        ),
        anthropic(
            {"type": "text", "text": "Here:"},
            {"type": "tool_use", "input": ITEMS},
            reason="tool_use",
        ),
    ],
    "gemini": [
        gemini({"text": "{", "thought": True}, *({"text": text} for text in HALVES)),
        gemini({"functionCall": {"name": "f", "args": ITEMS}}),
    ],
}


FAILED = {
    "openai": [
        {"response": None, "error": {"code": "batch_expired"}},
        {"response": {"status_code": 400, "body": {"error": {"message": "No."}}}, "error": None},
        chat({"content": None, "refusal": "No."}),
        chat({"content": None}, "content_filter"),
    ],
    "anthropic": [
        {"result": {"type": "errored", "error": {"type": "error"}}},
        {"result": {"type": "expired"}},
        anthropic(reason="refusal"),
    ],
    "gemini": [
        {"error": {"code": 3}},
        {"response": {"promptFeedback": {"blockReason": "SAFETY"}}},
        {"response": {"candidates": [{"finishReason": "RECITATION"}]}},
        gemini({"text": "{", "thought": True}, reason="MAX_TOKENS"),
    ],
}
