"""The one path from messages to token ids, for training and for generation alike."""

import re
from collections.abc import Sequence
from typing import Any

from jinja2 import TemplateError

from ...corpora import SpanrefError
from ..libraries import with_torch
from ..store.keys import digest
from .files import ModelFiles

Message = dict[str, str]

# Llama 3.2's template would otherwise write today's date into every prompt.
_FIXED_DATE = "26 Jul 2024"


def _declared_ends(files: ModelFiles) -> list[Any]:
    if not (files.folder / "generation_config.json").is_file():
        return []
    ends = with_torch("transformers").GenerationConfig.from_pretrained(files.folder).eos_token_id
    return ends if isinstance(ends, list) else [ends]


def has_plain_attention(config: Any) -> bool:
    """Whether every layer sees the whole past with a plain softmax, as prefix sharing assumes."""
    usual = config.model_type in ("llama", "qwen2", "qwen3", "mistral")
    return usual and not getattr(config, "sliding_window", None)


class Chat:
    def __init__(self, files: ModelFiles) -> None:
        self.files, transformers = files, with_torch("transformers")
        try:
            self.tokenizer: Any = transformers.AutoTokenizer.from_pretrained(files.folder)
            self.config: Any = transformers.AutoConfig.from_pretrained(
                files.folder
            ).get_text_config()
        except (OSError, ValueError) as error:
            raise SpanrefError(f"model {files.source}: {str(error).splitlines()[0]}") from None
        if not self.tokenizer.chat_template:
            raise SpanrefError(f"model {files.source}: no chat template; use an instruct model")
        self.context: int = getattr(
            self.config, "max_position_embeddings", self.tokenizer.model_max_length
        )
        self.has_plain_attention = has_plain_attention(self.config)
        self.template_digest = digest(self.tokenizer.chat_template)
        added = self.tokenizer.added_tokens_decoder
        special = {number: token.content for number, token in added.items() if token.special}
        self._control = re.compile("|".join(map(re.escape, special.values())) or "(?!)")
        self.end_of_turn = self._end_of_turn(special)
        ends = {self.end_of_turn, self.tokenizer.eos_token_id, *_declared_ends(files)}
        self.stop_ids: list[int] = sorted(ends - {None})

    def prompt_ids(self, messages: list[Message]) -> list[int]:
        return self._encode(self._render(messages, add_generation_prompt=True))

    def target_ids(self, target: str) -> list[int]:
        return [*self._encode(target), self.end_of_turn]

    def decode(self, ids: Sequence[int]) -> str:
        """The text as written, less the token that ended it."""
        kept = ids[:-1] if ids and ids[-1] in self.stop_ids else ids
        return self.tokenizer.decode(list(kept), clean_up_tokenization_spaces=False)

    def control_token_in(self, text: str) -> str | None:
        match = self._control.search(text)
        return match[0] if match else None

    def _encode(self, text: str) -> list[int]:
        # The template has already written any BOS.
        return self.tokenizer.encode(text, add_special_tokens=False, verbose=False)

    def _render(self, messages: list[Message], *, add_generation_prompt: bool) -> str:
        try:
            return self.tokenizer.apply_chat_template(
                messages,
                tokenize=False,
                add_generation_prompt=add_generation_prompt,
                date_string=_FIXED_DATE,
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
