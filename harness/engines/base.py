"""What an engine is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from ..models.chat import Chat
    from .answers import Answers


@dataclass(frozen=True)
class Adapter:
    folder: Path
    digest: str


@dataclass(frozen=True)
class Completion:
    """`tokens` includes the one that ended the text."""

    text: str
    finish_reason: str | None
    tokens: int | None = None
    prompt_tokens: int | None = None

    @classmethod
    def from_ids(cls, ids: Sequence[int], chat: "Chat") -> "Completion":
        return cls(chat.decode(ids), "stop" if ids[-1] in chat.stop_ids else "length", len(ids))


class Engine(Protocol):
    """Greedy decoding of token ids. No decoding default of the model's applies."""

    def generate(
        self,
        prompts: Sequence[list[int]],
        limit: int,
        adapter: Adapter | None,
        on_finished: Callable[[int], None],
        grammars: Sequence[str] | None = None,
        answers: "Answers | None" = None,
    ) -> list[Completion]:
        """One completion a prompt, in order, each within its grammar.

        `on_finished` hears how many more are done. Those in `answers` are not made again, and
        new ones are added to it as they come.
        """
        ...

    def close(self) -> None: ...
