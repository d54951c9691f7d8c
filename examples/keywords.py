"""A zero-shot tagger that marks the words of each label's definition."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence

from spanref.harness.taggers import ZeroShotTagger, register_tagger


@register_tagger("keywords")
class Keywords(ZeroShotTagger):
    def find(
        self, texts: Sequence[str], labels: Mapping[str, str | None], update: Callable
    ) -> Iterator[list[tuple[int, int, str, float]]]:
        for text in texts:
            yield [
                (*word.span(), label, 1.0)
                for word in re.finditer(r"\w+", text)
                for label, definition in labels.items()
                if word[0] in (definition or "").split()
            ]
