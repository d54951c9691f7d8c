"""The one path from messages to token ids, for training and for generation alike."""

import inspect
import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from jinja2 import TemplateError

from ...corpora import SpanrefError
from ...corpora.errors import log
from ...experiments.design.axes import PLAIN
from ..libraries import with_torch
from ..store.keys import digest
from .families import check_family, short_rope_context
from .files import ModelFiles

Message = dict[str, str]

THINKING_START, THINKING_END = "<think>", "</think>"

# Some templates would otherwise write today's date into every prompt, and so into every key.
_NOW = datetime(2024, 7, 26)
_FIXED_DATE = {"date_string": "26 Jul 2024"}


def _with_fixed_clock(template: str) -> str:
    """A macro hides transformers' `strftime_now`, because a template cannot be given a function."""
    if "strftime_now" not in template:
        return template
    codes = ["%-d", "%-m", *(f"%{letter}" for letter in "aAbBdDeFHIjmMpSTyYzZ")]
    filters = "".join(f" | replace('{code}', '{_NOW.strftime(code)}')" for code in codes)
    return "{% macro strftime_now(format) %}{{ format" + filters + " }}{% endmacro %}\n" + template


def _plain_template(tokenizer: Any) -> str:
    """Keys hold the token ids that it gives, so a change to it reuses no job."""
    opens_with_bos = tokenizer.encode("a")[:1] == [tokenizer.bos_token_id]
    return ("{{ bos_token }}" if opens_with_bos else "") + (
        "{% for message in messages %}{{ message.content }}"
        "{{ eos_token if message.role == 'assistant' else '\\n' }}{% endfor %}"
    )


def _declared_ends(files: ModelFiles) -> list[Any]:
    if not (files.folder / "generation_config.json").is_file():
        return []
    ends = with_torch("transformers").GenerationConfig.from_pretrained(files.folder).eos_token_id
    return ends if isinstance(ends, list) else [ends]


class Chat:
    """A model's tokenizer, chat template and configuration."""

    def __init__(self, files: ModelFiles, arguments: Mapping[str, Any] | None = None) -> None:
        """`arguments` are variables of the model's chat template."""
        self.files, transformers = files, with_torch("transformers")
        self._arguments = dict(arguments or {})
        try:
            whole = transformers.AutoConfig.from_pretrained(files.folder)
            check_family(whole, files.source)
            # Where vLLM is installed, a Mistral model would get a tokenizer with no template.
            self.tokenizer: Any = transformers.AutoTokenizer.from_pretrained(
                files.folder, mistral_format=False
            )
        except (OSError, ValueError) as error:
            raise SpanrefError(f"model {files.source}: {str(error).splitlines()[0]}") from None
        self.config: Any = whole.get_text_config()
        self.template_digest = digest(self.tokenizer.chat_template)
        if not self.tokenizer.chat_template:
            log.info(f"The model {files.source} has no chat template, so it is given plain text.")
            self.tokenizer.chat_template = _plain_template(self.tokenizer)
            self.template_digest = PLAIN
        self._template = _with_fixed_clock(self.tokenizer.get_chat_template())
        self._check_arguments()
        self.context: int = short_rope_context(self.config) or getattr(
            self.config, "max_position_embeddings", self.tokenizer.model_max_length
        )
        added = self.tokenizer.added_tokens_decoder
        special = {number: token.content for number, token in added.items() if token.special}
        self._control = re.compile("|".join(map(re.escape, special.values())) or "(?!)")
        self.end_of_turn = self._end_of_turn(special)
        ends = {self.end_of_turn, self.tokenizer.eos_token_id, *_declared_ends(files)}
        self.stop_ids: list[int] = sorted(ends - {None})

    def prompt_ids(self, messages: list[Message]) -> list[int]:
        return self._encode(self.prompt_text(messages))

    def prompt_text(self, messages: list[Message]) -> str:
        return self._render(messages, add_generation_prompt=True)

    def target_ids(self, target: str) -> list[int]:
        return [*self._encode(target), self.end_of_turn]

    def decode(self, ids: Sequence[int]) -> str:
        """The text as written, less the token that ended it."""
        kept = ids[:-1] if ids and ids[-1] in self.stop_ids else ids
        return self.tokenizer.decode(list(kept), clean_up_tokenization_spaces=False)

    def pieces(self, ids: Sequence[int]) -> list[str]:
        """The text that each token completes. The one that ended the output has none."""
        stream = with_torch("tokenizers.decoders").DecodeStream(skip_special_tokens=False)
        kept = ids[:-1] if ids and ids[-1] in self.stop_ids else ids
        pieces = [stream.step(self.tokenizer.backend_tokenizer, token) or "" for token in kept]
        if pieces:  # An output that was cut may end within a character.
            pieces[-1] += self.decode(ids)[sum(map(len, pieces)) :]
        return pieces + [""] * (len(ids) - len(kept))

    def control_token_in(self, text: str) -> str | None:
        match = self._control.search(text)
        return match[0] if match else None

    def thinks(self, messages: list[Message]) -> bool:
        """Whether the template has the model reason before it answers these messages."""
        usual = self.prompt_text(messages)
        told_not_to = self._render(messages, add_generation_prompt=True, enable_thinking=False)
        return usual != told_not_to or usual.rstrip().endswith(THINKING_START)

    def _check_arguments(self) -> None:
        taken = {"messages", *inspect.signature(self.tokenizer.apply_chat_template).parameters}
        words = set(re.findall(r"\w+", self.tokenizer.get_chat_template()))
        for name in self._arguments:
            if name in taken or name not in words:
                fault = "cannot be set" if name in taken else "is not in its chat template"
                raise SpanrefError(
                    f"model {self.files.source}: the template argument {name!r} {fault}"
                )

    def _encode(self, text: str) -> list[int]:
        # The template has already written any BOS.
        return self.tokenizer.encode(text, add_special_tokens=False, verbose=False)

    def _render(self, messages: list[Message], *, add_generation_prompt: bool, **more: Any) -> str:
        try:
            return self.tokenizer.apply_chat_template(
                messages,
                chat_template=self._template,
                tokenize=False,
                add_generation_prompt=add_generation_prompt,
                **_FIXED_DATE | self._arguments | more,
            )
        except TemplateError as error:
            message = f"model {self.files.source}: its chat template refuses the prompt: {error}"
            raise SpanrefError(message) from None

    def _end_of_turn(self, special: dict[int, str]) -> int:
        """The token with which the template closes an answer. It is not always the EOS."""
        turns = [{"role": "user", "content": "?"}, {"role": "assistant", "content": "ANSWER"}]
        closing = self._render(turns, add_generation_prompt=False).rpartition("ANSWER")[2]
        found = next(
            (i for i in self._encode(closing) if i in special), self.tokenizer.eos_token_id
        )
        if found is None:
            raise SpanrefError(f"model {self.files.source}: its template never ends an answer")
        return found
