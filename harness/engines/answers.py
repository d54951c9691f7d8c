"""A run's completions so far, written down as they come so that an interruption loses none."""

import json
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from ...corpora import SpanrefError
from ..store.files import write_atomically
from .base import Completion


class Answers:
    """A run's completions so far. `check` raises for a completion that must not be kept."""

    def __init__(
        self,
        total: int,
        journal: Path | None = None,
        check: Callable[[int, Completion], None] = lambda *_: None,
        update: Callable[[int, int], None] = lambda *_: None,
    ) -> None:
        self._total, self._journal, self._check, self._update = total, journal, check, update
        self.done: dict[int, Completion] = {}
        for line in journal.read_bytes().split(b"\n") if journal and journal.is_file() else ():
            with suppress(ValueError):  # A line that a crash cut short is asked again.
                self.done |= {number: Completion(**kept) for number, kept in json.loads(line)}
        self._ended = len(self.done)
        update(self._ended, total)

    def add(self, completions: Mapping[int, Completion]) -> None:
        """They share a line, so a batch is kept whole or not at all."""
        for number, completion in completions.items():
            self._check(number, completion)
        if self._journal:
            with self._journal.open("a", encoding="ascii") as file:
                file.write(_line(completions))
        self.done |= completions
        self._ended = len(self.done)
        self._update(self._ended, self._total)

    def forget(self, numbers: Collection[int]) -> None:
        """So that the next attempt asks them again."""
        self.done = {n: completion for n, completion in self.done.items() if n not in numbers}
        if self._journal:
            write_atomically(self._journal, _line(self.done))

    def expect(self, count: int) -> None:
        """Shows as progress that `count` more have ended, and will come with their batch."""
        self._ended += count
        self._update(self._ended, self._total)

    def collect(self, batches: Iterable[Mapping[int, Completion]]) -> list[Completion]:
        """Adds each batch as it comes, and returns all completions in order."""
        for batch in batches:
            self.add(batch)
        if self.done.keys() != set(range(self._total)):
            raise SpanrefError(f"the engine did not answer each of its {self._total} prompts once")
        return [self.done[number] for number in range(self._total)]


def _line(completions: Mapping[int, Completion]) -> str:
    return "\n" + json.dumps([[number, vars(done)] for number, done in completions.items()])
