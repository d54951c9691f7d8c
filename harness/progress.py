"""Progress on standard error: bars on a terminal, and a line now and then in a log."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread
from typing import Protocol

from rich import progress
from rich.console import Console
from rich.table import Column
from rich.text import Text

from ..analysis.wording import duration

SECONDS_BETWEEN_LINES = 30
# What can be done to a token.
READ, WRITTEN, LEARNED = "read", "written", "learned"


class Update(Protocol):
    """Hears a job's steps done, its steps in all, and how far it is within them."""

    def __call__(self, done: int, total: int, detail: str = "", /) -> None: ...


class Meter:
    """Counts a job's tokens, and tells them with its steps and the time left.

    Each kind of token has its own speed, since a model reads much faster than it writes.
    """

    def __init__(self, update: Update = lambda *_: None) -> None:
        self._update, self._steps = update, (0, 0)
        self._expected: dict[str, int] = {}
        self._done: Counter[str] = Counter()
        self._seconds: defaultdict[str, float] = defaultdict(float)
        self._last = time.monotonic()

    def expect(self, kind: str, tokens: int) -> None:
        """Starts the clock for the tokens that are still to do."""
        self._expected[kind], self._last = tokens, time.monotonic()

    def add(self, kind: str, tokens: int) -> None:
        before, self._last = self._last, time.monotonic()
        self._seconds[kind] += self._last - before
        self._done[kind] += tokens
        self.steps(*self._steps)

    def steps(self, done: int, total: int) -> None:
        self._steps = done, total
        self._update(done, total, self._detail())

    def _detail(self) -> str:
        left = {kind: most - self._done[kind] for kind, most in self._expected.items()}
        parts = [
            f"{done:,}{f' of {done + left[kind]:,}' if left.get(kind, 0) > 0 else ''} tokens {kind}"
            for kind, done in self._done.items()
        ]
        timed = [kind for kind in left if self._done[kind]]
        if seconds := sum(max(left[k], 0) * self._seconds[k] / self._done[k] for k in timed):
            # Outputs that run longer than their targets have no known end.
            bound = "about" if len(timed) == len(left) and min(left.values()) >= 0 else "over"
            parts.append(f"{bound} {duration(seconds)} left")
        return ", ".join(parts)


class JobProgress:
    """The display of all of a study's jobs."""

    def __init__(self, bars: progress.Progress, jobs: int) -> None:
        self._bars, self._jobs, self._done = bars, jobs, 0
        self._overall = bars.add_task("all jobs", total=jobs, detail="")

    @contextmanager
    def job(self, name: str) -> Iterator[Update]:
        bar, started = self._bars.add_task(name, total=None, detail=""), time.monotonic()
        latest, ended = "starting", Event()

        def update(done: int, total: int, detail: str = "", /) -> None:
            nonlocal latest
            latest = f"{done} of {total}{detail and '; '}{detail}"
            self._bars.update(bar, completed=done, total=total, detail=detail)

        def keep_logging() -> None:
            while not ended.wait(SECONDS_BETWEEN_LINES):
                self.say(f"{name}, after {time.monotonic() - started:.0f} s: {latest}")

        if not self._bars.console.is_terminal:
            Thread(target=keep_logging, daemon=True).start()
        try:
            yield update
        finally:
            ended.set()
            self._bars.remove_task(bar)
            self.skip()
        self.say(f"[{self._done}/{self._jobs}] {name}: {time.monotonic() - started:.0f} s")

    def skip(self) -> None:
        self._done += 1
        self._bars.advance(self._overall)

    def say(self, message: str) -> None:
        self._bars.console.print(message, markup=False, highlight=False, soft_wrap=True)


@contextmanager
def showing_progress(jobs: int) -> Iterator[JobProgress]:
    console = Console(stderr=True)
    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False, table_column=Column(ratio=3)),
        progress.BarColumn(bar_width=None, table_column=Column(ratio=1)),
        progress.MofNCompleteColumn(),
        _TimeLeft(table_column=Column(ratio=2)),
        console=console,
        expand=True,
        transient=True,
        refresh_per_second=2,
        redirect_stdout=False,
        disable=not console.is_terminal,
    ) as bars:
        yield JobProgress(bars, jobs)


class _TimeLeft(progress.TimeRemainingColumn):
    """A job's own account of its progress, or else an estimate from its steps."""

    def render(self, task: progress.Task) -> Text:
        return Text(task.fields["detail"]) or super().render(task)
