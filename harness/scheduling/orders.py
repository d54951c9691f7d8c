"""Jobs packed so that another process can do them."""

import os
import pickle
import traceback
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ...corpora import SpanrefError
from ...corpora.plugins import load_plugin, loaded_plugins
from ..jobs.base import Job
from ..jobs.deferred import Deferred
from ..models import hardware
from ..models.nvidia import why_no_gpu
from ..store.store import Store
from .executor import JobError, record_failure
from .failures import cause_of


class Surroundings(NamedTuple):
    """What another process needs in order to read a study as this one does."""

    directory: Path
    plugins: Sequence[Path]

    @classmethod
    def here(cls) -> "Surroundings":
        return cls(Path.cwd(), loaded_plugins())

    def enter(self) -> None:
        os.chdir(self.directory)
        # The weights were fetched beforehand, and many compute nodes have no network.
        os.environ["HF_HUB_OFFLINE"] = "1"
        for path in self.plugins:
            load_plugin(path)


class Order:
    """The jobs stay pickled until the plug-ins that they may need have been run."""

    def __init__(self, jobs: Sequence[Job | Deferred], store: Store, gpus: int = 0) -> None:
        self.store, self._jobs = store, pickle.dumps({job.key: job for job in jobs})
        self._surroundings, self._gpus = Surroundings.here(), gpus

    def open(self, keys: Sequence[str]) -> list[Any]:
        """Those jobs or deferred work, once each is seen to have here the key of its order."""
        try:
            return self._checked(keys)
        except Exception as error:
            cause = cause_of(error, Job.to_save_memory)
            for key in keys:
                record_failure(self.store, key, cause, traceback.format_exc())
            raise JobError(cause) from None

    def _checked(self, keys: Sequence[str]) -> list[Any]:
        self._surroundings.enter()
        if (seen := hardware.gpu_count()) < self._gpus:
            raise SpanrefError(
                why_no_gpu() or f"the job asked for {self._gpus} GPUs, and torch sees {seen}"
            )
        here = hardware.auto_precision()
        try:
            ordered = pickle.loads(self._jobs)
            jobs = [ordered[key] for key in keys]
            keys_here = [job.key for job in jobs]
        except SpanrefError as error:
            raise SpanrefError(
                f"in a worker process: {str(error).rstrip('.')}. If your script defines it, put it "
                "in a plug-in file, or run with --workers 0."
            ) from None
        inner = (job for item in jobs for job in getattr(item, "jobs", [item]))
        assumed = {job.precision for job in inner if job.follows_device}
        if planned := next(iter(assumed - {here}), None):
            raise SpanrefError(
                f"the job was planned in {planned}, but this device runs in {here}. On Slurm, "
                "check `gpus` and `precision`."
            )
        if keys_here != list(keys):
            raise SpanrefError(
                "the model, a plug-in or the installed libraries changed after the job was "
                "planned. Start the study again."
            )
        return jobs
