"""Runs that need no model on this machine: those from a server, and those made elsewhere."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from ...experiments.jobs import RunJob
from ...experiments.schema import Study
from ...experiments.tasks import TaskData
from ..progress import counting
from ..prompting.questions import Questions
from ..scheduling.executor import Update, Work
from ..store.records import versions, write_generations, write_record
from ..store.store import Store, key_of
from ..store.workspace import Attempt
from .imported_run import ImportedRun
from .server_run import ServedRun


def is_outside(job: RunJob, study: Study) -> bool:
    return not job.is_tagger and bool(job.imported or study.model(job.setting.system).server)


def is_local(job: RunJob, study: Study) -> bool:
    """Whether a language model on this machine generates it."""
    return not (job.is_tagger or is_outside(job, study))


class OutsideExecutor:
    """Constructing it reads every imported file, so a fault comes before any training."""

    needs_device = False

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

    def work(self) -> Iterator[Work]:
        for job, run in self._runs.items():
            key, verb = key_of(run.inputs), "import" if job.imported else "generate"
            yield Work(self, job, verb, key, partial(self._store.has, "runs", key))

    def stored(self) -> dict[RunJob, dict[str, Any]]:
        return {
            work.job: work.manifest_entry(self._runs[work.job].inputs["engine"])
            for work in self.work()
        }

    def fetch(self, jobs: Sequence[Any]) -> None:
        """There are no weights to fetch."""

    def close(self) -> None:
        """Nothing is held between jobs."""

    def do(self, job: RunJob, attempt: Attempt, update: Update) -> None:
        run = self._runs[job]
        hardware = run.inputs.get("server", "made elsewhere")
        attempt.runs_in(
            {"hardware": hardware, "versions": versions(["openai"] * (not job.imported))}
        )
        advance = counting(update, len(run.numbered))
        completions = run.complete(attempt.kept / "answers.jsonl", advance)
        with self._store.writing("runs", key_of(run.inputs), attempt.folder) as out:
            measured = write_generations(out, run.numbered, completions) | attempt.facts()
            measured |= {"seconds": None} if job.imported else {}
            write_record(out, job.id, run.inputs["model"], run.inputs, measured)
