"""Runs that need no model on this machine: those from a server, and those made elsewhere."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from ..experiments.jobs import RunJob
from ..experiments.schema import Study
from ..experiments.tasks import TaskData
from .importing import ImportedRun
from .progress import JobProgress, counting
from .questions import Questions
from .records import versions, write_generations, write_record
from .serving import ServedRun
from .store import Store, key_of


def is_local(job: RunJob, study: Study) -> bool:
    return not (job.imported or study.model(job.setting.system).server)


class OutsideExecutor:
    """Constructing it reads every imported file, so a fault comes before any training."""

    def __init__(
        self, study: Study, runs: Sequence[RunJob], tasks: Mapping[str, TaskData], store: Store
    ) -> None:
        self._store = store
        self._runs: dict[RunJob, ImportedRun | ServedRun] = {}
        for job in runs:
            questions = Questions(study, job.setting, tasks[job.setting.task])
            self._runs[job] = (
                ImportedRun(questions, job)
                if job.imported
                else ServedRun(questions, job, study.model(job.setting.system))
            )

    def engines(self) -> set[str]:
        return {run.inputs["engine"] for run in self._runs.values()}

    def jobs(self) -> Iterator[tuple[RunJob, tuple[str, str], bool]]:
        for job, run in self._runs.items():
            yield job, ("runs", key_of(run.inputs)), self._store.has("runs", key_of(run.inputs))

    def stored(self) -> dict[RunJob, dict[str, Any]]:
        return {
            job: {"run": key if stored else None, "engine": self._runs[job].inputs["engine"]}
            for job, (_, key), stored in self.jobs()
        }

    def fetch(self, jobs: Sequence[Any]) -> None:
        """There are no weights to fetch."""

    def do(
        self, jobs: Sequence[Any], progress: JobProgress, after_each: Callable[[], None]
    ) -> None:
        for job in jobs:
            run, started = self._runs[job], time.monotonic()
            key = key_of(run.inputs)
            journal = self._store.root / "unfinished" / f"{key}.jsonl"
            verb = "import" if job.imported else "generate"
            with (
                progress.job(f"{verb} {job.id}") as update,
                self._store.writing("runs", key) as out,
            ):
                completions = run.complete(journal, counting(update, len(run.numbered)))
                measured = write_generations(out, run.numbered, completions)
                measured |= {"seconds": None} if job.imported else {}
                measured |= {
                    "hardware": run.inputs.get("server", "made elsewhere"),
                    "versions": versions([] if job.imported else ["openai"]),
                }
                write_record(out, job.id, run.inputs["model"], run.inputs, started, **measured)
            journal.unlink(missing_ok=True)
            after_each()
