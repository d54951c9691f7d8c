"""What chat models put around an answer."""

import re

_REASONING = "(?:think|thinking|reasoning)"
_FENCED = re.compile(r"^[ \t]*```[^\n`]*\n(.*?)(?:\r?\n?[ \t]*```|\Z)", re.DOTALL | re.MULTILINE)


def answers_in(output: str) -> list[str]:
    """Where to look, best first: each code fence, and then all that follows the reasoning."""
    # Some templates open the block themselves, and a cut-off output never closes it.
    rest = re.split(f"</{_REASONING}>", output)[-1]
    rest = re.split(f"<{_REASONING}>", rest)[0]
    return [*_FENCED.findall(rest), rest]
