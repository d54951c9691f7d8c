"""A run's completions so far, written down as they come so that an interruption loses none."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from .base import Completion


class Answers:
    """`check` raises for a completion that must not be kept."""

    def __init__(
        self,
        journal: Path | None = None,
        check: Callable[[int, Completion], None] = lambda *_: None,
    ) -> None:
        self._journal, self._check = journal, check
        self.done: dict[int, Completion] = {}
        for line in journal.read_bytes().split(b"\n") if journal and journal.is_file() else ():
            with suppress(ValueError):  # A line that a crash cut short is asked again.
                self.done |= {number: Completion(**own) for number, own in json.loads(line)}

    def add(self, completions: Mapping[int, Completion]) -> None:
        """They share a line, so a batch is kept whole or not at all."""
        for number, completion in completions.items():
            self._check(number, completion)
        if self._journal:
            with self._journal.open("a", encoding="ascii") as file:
                file.write("\n" + json.dumps([[n, asdict(c)] for n, c in completions.items()]))
        self.done |= completions

    def in_order(self, count: int) -> list[Completion]:
        return [self.done[number] for number in range(count)]
