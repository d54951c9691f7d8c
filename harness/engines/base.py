"""What an engine is."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from ...corpora.errors import QuotingError
from ...corpora.parsing.logprobs import Logprobs, placed
from ...experiments.settings.generation import Decoding
from ...formats.forward import Grammar
from ...scorers.endings import LOOP
from ..models.chat import Chat
from ..progress import Meter
from ..store.store import Adapter

# From the tokens written so far, how many to keep if they have begun to loop.
LoopEnd = Callable[[Sequence[int]], int | None]

PROBED_TOKENS = 5
_TOKENS_OF_A_ROUGH_PROBE = 32


class EngineDiedError(QuotingError):
    """An engine has stopped for good, so every run that it was to serve fails with it."""


def never_loops(written: Sequence[int]) -> None:
    return None


@dataclass(frozen=True)
class Completion:
    """One answer. `tokens` includes the one that ended it, and those of any `reasoning`."""

    text: str
    finish_reason: str | None
    tokens: int | None = None
    prompt_tokens: int | None = None
    reasoning: str | None = None
    reasoning_tokens: int | None = None
    logprobs: Logprobs | None = None


@dataclass(frozen=True)
class Sampling:
    """How tokens are drawn. Each prompt has its own seed, so no sample depends on another."""

    temperature: float
    top_p: float
    seeds: Sequence[int]

    def fields(self, number: int) -> dict[str, Any]:
        """For one prompt, under the names that vLLM and OpenAI both use."""
        return {"temperature": self.temperature, "top_p": self.top_p, "seed": self.seeds[number]}


@dataclass(frozen=True)
class EngineSetup:
    """What an engine is started for.

    `longest` is the most tokens of a prompt with its limit; `rank` is None without adapters.
    """

    chat: Chat
    settings: Decoding
    longest: int
    rank: int | None
    precision: str


@dataclass(frozen=True)
class Requests:
    """One run's prompts, each with its grammar if there are any.

    Those whose numbers are in `answered` need no answer. An engine that yields whole batches can
    tell `on_ended` how many more prompts have ended, to show its progress in between.
    `loop_finder` makes the function that follows one prompt's output, from that prompt's number.
    Without `sampling`, decoding is greedy. `meter` shows the tokens that the engine tells it of.
    `with_logprobs` asks for each token's, as the model gave it: before any mask or temperature.
    """

    prompts: Sequence[list[int]]
    limit: int
    adapter: Adapter | None = None
    grammars: Sequence[Grammar] | None = None
    answered: Collection[int] = ()
    on_ended: Callable[[int], None] = lambda count: None
    loop_finder: Callable[[int], LoopEnd] = lambda number: never_loops
    sampling: Sampling | None = None
    meter: Meter = field(default_factory=Meter)
    with_logprobs: bool = False


class Engine(ABC):
    """Decoding of token ids. No decoding default of the model's applies.

    Making one starts it. It then serves any number of runs, with or without adapters.
    """

    # A study that needs one of these is refused unless its engine declares it.
    follows_lists: ClassVar[bool] = False
    samples: ClassVar[bool] = False
    serves_dora: ClassVar[bool] = False
    stops_loops: ClassVar[bool] = False
    uses_several_gpus: ClassVar[bool] = False
    reserves_memory: ClassVar[bool] = False
    gives_logprobs: ClassVar[bool] = False

    def __init__(self, setup: EngineSetup) -> None:
        self.model_folder, self.tokenizer = setup.chat.files.folder, setup.chat.tokenizer
        self._chat, self.precision = setup.chat, setup.precision

    @property
    def stop_ids(self) -> list[int]:
        return self._chat.stop_ids

    @property
    def cached_tokens(self) -> int | None:
        """How many tokens it has room for, if it `reserves_memory` and can tell."""
        return None

    @classmethod  # noqa: B027
    def check(cls, setup: EngineSetup) -> None:
        """Refuses what it cannot serve, before anything is trained."""

    @abstractmethod
    def generate(self, requests: Requests) -> Iterator[Mapping[int, Completion]]:
        """Yields completions by their prompt's number. Each yield is kept whole, or not at all."""

    def probe(self, prompt: list[int], adapter: Adapter | None) -> object:
        """Something that differs once an adapter takes effect.

        An engine that has them gives the log-probabilities of the likeliest first tokens. The text
        can stay the same under an adapter that works.
        """
        return [*self.generate(Requests([prompt], _TOKENS_OF_A_ROUGH_PROBE, adapter))]

    def reread(
        self, requests: Requests, outputs: Sequence[list[int]]
    ) -> Iterator[tuple[int, list[float]]] | None:
        """Each prompt's number, with the log-probabilities of its output. None if it cannot."""
        return None

    def completion(
        self,
        ids: Sequence[int],
        loop_end: int | None = None,
        logprobs: Sequence[float] | None = None,
    ) -> Completion:
        """From the tokens written, which end in a stop token unless they were cut short."""
        reason = "stop" if ids[-1] in self.stop_ids else "length"
        text = self._chat.decode(kept := ids[:loop_end])
        tokens = None
        if logprobs is not None:
            tokens = placed(self._chat.pieces(kept), logprobs[:loop_end], text)
        return Completion(text, reason if loop_end is None else LOOP, len(kept), logprobs=tokens)

    def close(self) -> None:  # noqa: B027
        """Frees the device."""
