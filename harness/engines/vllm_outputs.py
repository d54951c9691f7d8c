"""One prompt's output under vLLM, which takes several requests if it is kept to `forward`.

vLLM's logits processors have two unlike interfaces, and one of them refuses drafts. So a list is
written freely and read as it comes. At a forbidden token it is taken back, that one token is asked
for again under a mask, and it goes on from the cached prefix. The choice is the same as with a mask
at every step.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ...corpora import SpanrefError
from ...formats.forward import ForwardList
from ..store.keys import digest
from .base import Requests
from .following import Follower, Vocabulary
from .vllm_grammars import VllmGrammars


class Request(NamedTuple):
    id: str
    prompt: list[int]
    limit: int
    grammar: str | None
    drawing: dict[str, Any]


class Output:
    """What has been written for one prompt, and the request that goes on from it."""

    def __init__(
        self,
        requests: Requests,
        number: int,
        stop_ids: Sequence[int],
        grammars: VllmGrammars,
        vocabulary: Callable[[], Vocabulary],
    ) -> None:
        self._requests, self.number, self._stop_ids = requests, number, stop_ids
        grammar = requests.grammars[number] if requests.grammars else None
        self._grammars = grammars
        self._grammar = grammars.whole(grammar) if isinstance(grammar, str) else None
        self._follower = None
        if isinstance(grammar, ForwardList):
            self._follower = Follower(grammar, vocabulary())
        self._find_loop = requests.loop_finder(number)
        self.written: list[int] = []
        self.has_strayed = self._is_masked = False
        self._asked = self._before_this_request = 0

    @property
    def is_a_list(self) -> bool:
        return self._follower is not None

    @property
    def loop_end(self) -> int | None:
        return self._find_loop(self.written)

    @property
    def has_ended(self) -> bool:
        has_stopped = bool(self.written) and self.written[-1] in self._stop_ids
        return has_stopped or len(self.written) >= self._requests.limit or self.loop_end is not None

    def next_request(self) -> Request:
        requests, grammar = self._requests, self._grammar
        limit = requests.limit - len(self.written)
        if self._follower and self.has_strayed:
            limit, grammar = 1, self._grammars.one_token(self._follower.allowed())
        drawing = requests.sampling.fields(self.number) if requests.sampling else {}
        if drawing and self._asked:  # The same seed would repeat the draws already made.
            drawing["seed"] = int(digest([drawing["seed"], self._asked])[:7], 16)
        self._is_masked, self.has_strayed = self.has_strayed, False
        self._asked, self._before_this_request = self._asked + 1, len(self.written)
        prompt = requests.prompts[self.number] + self.written
        return Request(f"q{self.number}-{self._asked}", prompt, limit, grammar, drawing)

    def read(self, tokens: Sequence[int]) -> int:
        """Takes all that the latest request has written so far, and counts the new ones kept."""
        before = len(self.written)
        for token in tokens[before - self._before_this_request :]:
            if self._follower and not self._follower.consume_token(token):
                if self._is_masked:
                    raise SpanrefError("vLLM wrote a token that its mask forbids")
                self.has_strayed = True
                break
            ends_a_copy = self._grammar and token in self._grammars.stop_ids
            self.written.append(self._stop_ids[0] if ends_a_copy else token)
        return len(self.written) - before
