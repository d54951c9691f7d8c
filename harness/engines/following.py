"""Which tokens keep an output to the constraint `forward`. Both engines use it."""

from collections import defaultdict
from collections.abc import Iterator

from llguidance.hf import from_tokenizer

from ...corpora import SpanrefError
from ...formats.forward import ForwardList, Progress
from ..models.chat import Chat


class Vocabulary:
    """A tokenizer's vocabulary.

    Each ordinary token as bytes, since one may hold only part of a character.
    """

    def __init__(self, chat: Chat) -> None:
        self.stop_ids = chat.stop_ids
        tokenizer = from_tokenizer(chat.tokenizer, len(chat.tokenizer), chat.stop_ids)
        self.spellings = {
            token: spelling
            for token in range(len(chat.tokenizer))
            if token not in chat.stop_ids and not tokenizer.is_special_token(token)
            if (spelling := tokenizer.decode_bytes([token]))
        }
        self._tokens: dict[bytes, list[int]] = defaultdict(list)
        for token, spelling in self.spellings.items():
            self._tokens[spelling].append(token)
        self._prefixes = {whole[:n] for whole in self._tokens for n in range(1, len(whole) + 1)}

    def fitting(self, progress: Progress, begun: bytes = b"") -> Iterator[int]:
        for byte in progress.next_bytes():
            longer = begun + bytes([byte])
            if longer in self._prefixes and (further := progress.after(longer[-1:])):
                yield from self._tokens.get(longer, ())
                yield from self.fitting(further, longer)


class Follower:
    """Follows one output. Asking about one token costs far less than listing all that fit."""

    def __init__(self, shape: ForwardList, vocabulary: Vocabulary) -> None:
        self._progress, self._vocabulary = shape.start(), vocabulary

    def accepts(self, token: int) -> bool:
        return self._after(token) is not None

    def allowed(self) -> list[int]:
        ending = self._vocabulary.stop_ids if self._progress.may_end else []
        if not (tokens := sorted([*self._vocabulary.fitting(self._progress), *ending])):
            raise SpanrefError("the model has no token with which to keep to `forward`")
        return tokens

    def consume_token(self, token: int) -> bool:
        """False, and nothing changes, if the constraint forbids it."""
        progress = self._after(token)
        self._progress = progress or self._progress
        return progress is not None

    def _after(self, token: int) -> Progress | None:
        if token in self._vocabulary.stop_ids:
            return self._progress if self._progress.may_end else None
        spelling = self._vocabulary.spellings.get(token)
        return None if spelling is None else self._progress.after(spelling)
