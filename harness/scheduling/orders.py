"""Jobs of one part, packed so that another process can do them."""

import os
import traceback
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...corpora import SpanrefError
from ...corpora.plugins import load_plugin, loaded_plugins
from ...experiments.jobs import RunJob
from ...experiments.schema import Study
from ...experiments.tasks import TaskData
from ...formats import get_format
from ..jobs.tagger_run import TaggingExecutor
from ..libraries import set_up_libraries
from ..store.store import Store
from .executor import JobError, Work, record_failure
from .failures import cause_of


@dataclass(frozen=True)
class Order:
    """It holds the documents, so a corpus edited later cannot alter a job that is under way."""

    study: Study
    tasks: Mapping[str, TaskData]
    runs: Sequence[RunJob]
    keys: Sequence[str]
    training: bool
    precision: str
    store: Store
    plugins: Sequence[Path]
    directory: Path

    def open(self) -> list[Work]:
        """The jobs, rebuilt in this process and checked to have the keys that were ordered."""
        try:
            return self._rebuilt()
        except Exception as error:
            cause = cause_of(error, training=self.training)
            for key in self.keys:
                record_failure(self.store, key, cause, traceback.format_exc())
            raise JobError(cause) from None

    def _rebuilt(self) -> list[Work]:
        os.chdir(self.directory)
        # The weights were fetched beforehand, and many compute nodes have no network.
        os.environ["HF_HUB_OFFLINE"] = "1"
        for path in self.plugins:
            load_plugin(path)
        for name in {run.setting.format for run in self.runs if not run.is_tagger}:
            try:
                get_format(name)
            except SpanrefError:
                raise SpanrefError(
                    f"a worker process does not know the format {name!r}. Put it in a plug-in "
                    "file, or run with --workers 0."
                ) from None
        set_up_libraries(training=self.training)
        from ..jobs.adapter import Prepared, Tokenisations
        from ..jobs.local_run import Executor
        from ..models.hardware import precision

        if (here := precision()) != self.precision:
            raise SpanrefError(
                f"the job was planned in {self.precision}, but this device runs in "
                f"{here}. On Slurm, check `gpus` and `precision`."
            )
        given = self.study, self.runs, self.tasks
        if self.runs[0].is_tagger:
            executor = TaggingExecutor(*given, self.store)
        else:
            executor = Executor(Prepared(*given, Tokenisations()), self.store, {})
        works = {work.key: work for work in executor.work()}
        if not works.keys() >= set(self.keys):
            raise SpanrefError(
                "the model, a plug-in or the installed libraries changed after the job was "
                "planned. Start the study again."
            )
        return [works[key] for key in self.keys]


def order_for(works: Sequence[Work], store: Store) -> Order:
    """`works` are of one part, and have one verb."""
    executor: Any = works[0].executor
    prepared: Any = executor if isinstance(executor, TaggingExecutor) else executor.prepared
    jobs = {work.job for work in works}
    runs = [run for run in prepared.runs if run in jobs or run.adapter in jobs]
    return Order(
        prepared.study,
        prepared.tasks,
        runs,
        [work.key for work in works],
        works[0].kind == "adapters",
        prepared.precision,
        store,
        loaded_plugins(),
        Path.cwd(),
    )
