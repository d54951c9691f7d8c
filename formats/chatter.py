"""What chat models put around an answer, and into it."""

import re

from ..corpora import Query
from .excerpts import Excerpt

_THOUGHT = "(?:think|thinking|reasoning|thought|seed:think)"
# The channels are gpt-oss's. A server that skips special tokens leaves only their names.
_AFTER_REASONING = re.compile(
    rf"</{_THOUGHT}>|\[/THINK\]|◁/think▷|<channel\|>|assistantfinal"
    r"|<\|channel\|>final.{0,40}?<\|message\|>"
)
_REASONING = re.compile(
    rf"<{_THOUGHT}>|\[THINK\]|◁think▷|<\|channel>thought|<\|channel\|>analysis|\Aanalysis(?=[A-Z])"
)
_END = re.compile(
    r"<[|｜](?:\w*end[\w▁]*|eo\w+|return|END_OF_TURN_TOKEN|END_RESPONSE)[|｜]>"
    r"|</s>|<eos>|<pad>|<end_of_turn>|<turn\|>"
)
_FENCED = re.compile(r"^[ \t]*```[^\n`]*\n(.*?)(?:\r?\n?[ \t]*```|\Z)", re.DOTALL | re.MULTILINE)
_EMPHASIS = re.compile(r"(?<![*`])(\*{1,3}|`|(?<!\w)_{1,2})(?![\s*`_])(.{1,300}?)(?<!\s)\1(?![*`])")


def answers_in(output: str, query: Query) -> list[Excerpt]:
    """Where to look, best first: each code fence, and then all that follows the reasoning.

    Each comes without emphasis and then as it is, since a format may mark with the same signs.
    """
    # What the text has too, or could be a label's closing tag, is part of the answer.
    own = "\n".join([query.text, *(f"</{label}>" for label in query.labels)])

    def marks(pattern: re.Pattern[str], text: str) -> list[re.Match[str]]:
        return [found for found in pattern.finditer(text) if found[0] not in own]

    # Some templates open the block themselves, and a cut-off output never closes it.
    start = max((found.end() for found in marks(_AFTER_REASONING, output)), default=0)
    rest = output[start:]
    ends = (found.start() for pattern in (_REASONING, _END) for found in marks(pattern, rest))
    rest = rest[: min(ends, default=None)]
    fenced = (Excerpt(found[1], start + found.start(1)) for found in _FENCED.finditer(rest))
    different: dict[str, Excerpt] = {}
    for answer in (*fenced, Excerpt(rest, start)):
        for one in (_plain(answer, own), answer):
            different.setdefault(one.text, one)
    return [*different.values()]


def _plain(answer: Excerpt, own: str) -> Excerpt:
    cuts: list[int] = []

    def unmarked(found: re.Match[str]) -> str:
        whole, sign, inner = found.group(0, 1, 2)
        is_in_a_word = "_" in sign and answer.text[found.end() : found.end() + 1].isalnum()
        is_of_the_text = sign in own and (whole in own or inner not in own)
        if is_in_a_word or is_of_the_text:
            return whole
        at = found.start() - len(cuts)
        cuts.extend([at] * len(sign) + [at + len(inner)] * len(sign))
        return inner

    return Excerpt(_EMPHASIS.sub(unmarked, answer.text), answer.start, cuts)
