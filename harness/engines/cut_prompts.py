"""Noticing that a server has cut prompts to its context, as Ollama does without an error."""

from collections.abc import Sequence

from ..models.chat import Message
from .base import Completion

# No tokenizer gets this many characters of running text into a token.
_MOST_CHARACTERS_A_TOKEN = 8
# Prompts that differ by this share of their length do not have the same tokens by chance.
_UNLIKE = 0.2
_SHORTEST_CONTEXT = 512
# No context is so short. A lower count is of the tokens that the server had not cached.
_FEWEST_KEPT = 64


def cut_prompts(
    conversations: Sequence[Sequence[Message]], answers: Sequence[Completion]
) -> set[int]:
    """Those that were counted far too short for their text, or as long as a far shorter one."""
    counted = {
        number: (done.prompt_tokens, sum(len(" ".join(turn["content"].split())) for turn in turns))
        for number, (turns, done) in enumerate(zip(conversations, answers, strict=True))
        if done.prompt_tokens and done.prompt_tokens >= _FEWEST_KEPT
    }
    most = max((tokens for tokens, _ in counted.values()), default=0)
    at_most = [characters for tokens, characters in counted.values() if tokens == most]
    is_ceiling = most >= _SHORTEST_CONTEXT and min(at_most) < (1 - _UNLIKE) * max(at_most)
    return {
        number
        for number, (tokens, characters) in counted.items()
        if characters > _MOST_CHARACTERS_A_TOKEN * tokens or (is_ceiling and tokens == most)
    }
