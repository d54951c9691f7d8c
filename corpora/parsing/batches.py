"""What the result files of the makers' batch interfaces have in common."""

import json
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, NamedTuple

from ..errors import SpanrefError, log
from .fields import Fields, at_path
from .form import AnswerForm
from .input_file import InputFile
from .logprobs import logprobs_in
from .replies import ERROR, USUAL, Reply, Usage

# An answer that ends in a call has ended as the model meant it to.
_CALLED = ("tool_calls", "tool_use", "function_call")
_WHOLE = ("stop", "end_turn", "completed")


class Message(NamedTuple):
    """One line's answer: the pieces of its text, without thoughts, and any calls' arguments.

    `texts` is None where the maker gave no content, and `alternatives` counts further answers.
    """

    ending: Any
    texts: Sequence[str] | None = None
    calls: Sequence[Any] = ()
    usage: Usage = Usage()
    alternatives: int = 0
    logprobs: Any = None


FAILED = Message(ERROR)


class BatchForm(AnswerForm):
    """A maker's file of results. `ids` are the names that it gives to the user's own id."""

    ids: ClassVar[tuple[str, ...]]

    @abstractmethod
    def message(self, record: dict[str, Any]) -> Message:
        """It may raise whatever a record of another shape causes."""

    def replies(self, file: InputFile) -> Iterator[Reply]:
        fields, with_several = Fields({**USUAL, "id": self.ids}, file.layout.fields), 0
        for place, record in file.required_records():
            try:
                message = self.message(record)
                output = _output(message)
            except (AttributeError, LookupError, TypeError, ValueError):
                raise SpanrefError(f"{place}: it is not in the form {self.name}") from None
            # A path to a part of the answer stands for all of it, and any other for what it has.
            named = at_path(record, fields.declared.get("output", ""))
            if isinstance(named, str) and named not in (output or ""):
                output = named
            reason = "stop" if message.ending in _CALLED else message.ending
            if "finish_reason" in fields.declared and reason != ERROR:
                reason = fields.optional(record, "finish_reason", str, place)
            if message.usage.reasoning and not output and str(reason).lower() not in _WHOLE:
                output = None  # The reasoning took every token.
            with_several += message.alternatives > 0 and "output" not in fields.declared
            yield Reply(
                place,
                fields.required(record, "id", str, place),
                output,
                None if reason is None else str(reason),
                fields.optional(record, "query", int, place) or 0,
                label=fields.optional(record, "label", str, place),
                usage=Usage(*(count if type(count) is int else None for count in message.usage)),
                logprobs=logprobs_in(message.logprobs, output, place),
                offers_logprobs=bool(message.logprobs),
            )
        if with_several:
            log.warning(
                f"{file.path}: {with_several} lines have several answers. The first is read."
            )


def _output(message: Message) -> str | None:
    """Text beside a call only announces it."""
    if message.calls:
        return "\n".join(
            call if isinstance(call, str) else json.dumps(call, ensure_ascii=False)
            for call in message.calls
        )
    return None if message.texts is None else "".join(message.texts)
