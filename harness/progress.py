"""Progress on standard error: bars on a terminal, a line a job in a log."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import progress
from rich.console import Console
from rich.table import Column

# Hears the steps done, and the steps in all.
Update = Callable[[int, int], None]


class JobProgress:
    def __init__(self, bars: progress.Progress, jobs: int) -> None:
        self._bars, self._jobs, self._done = bars, jobs, 0
        self._overall = bars.add_task("all jobs", total=jobs)

    @contextmanager
    def job(self, name: str) -> Iterator[Update]:
        bar, started = self._bars.add_task(name, total=None), time.monotonic()

        def update(done: int, total: int) -> None:
            self._bars.update(bar, completed=done, total=total)

        if not self._bars.console.is_terminal:
            self.say(f"started {name}")
        try:
            yield update
        finally:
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
        progress.TimeRemainingColumn(),
        console=console,
        expand=True,
        transient=True,
        refresh_per_second=2,
        redirect_stdout=False,
        disable=not console.is_terminal,
    ) as bars:
        yield JobProgress(bars, jobs)
