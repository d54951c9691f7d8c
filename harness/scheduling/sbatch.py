"""Handing one array of tasks to Slurm, through submitit."""

import shutil
import tempfile
from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from ...corpora import SpanrefError
from ...corpora.parsing.extras import optional_library
from ...experiments.settings.sites import Resources
from ..store.store import Store
from .slurm_queue import Ticket

_REQUEUES = 20


def submitit() -> Any:
    return optional_library("submitit", "submitting to Slurm", "slurm")


def check_slurm() -> None:
    submitit()
    if absent := [name for name in ("sbatch", "srun", "squeue") if not shutil.which(name)]:
        raise SpanrefError(f"{absent[0]} is not on the PATH. Submit from a cluster's login node.")


def new_folder(store: Store, purpose: str) -> Path:
    """For one array's files and logs."""
    parent = (store.root / "slurm").resolve()
    parent.mkdir(parents=True, exist_ok=True)
    return Path(tempfile.mkdtemp(prefix=f"{datetime.now():%Y%m%d-%H%M}-{purpose}-", dir=parent))


def send(
    tasks: Sequence[Callable[[], None]],
    folder: Path,
    name: str,
    asked: Resources,
    gpus: int,
    dependency: str | None = None,
) -> list[Ticket]:
    """A refusal is raised in Slurm's own words."""
    flags = {key: value == "true" or value for key, value in asked.sbatch.items()}
    executor = submitit().SlurmExecutor(folder, max_num_timeout=_REQUEUES)
    executor.update_parameters(
        job_name=name,
        partition=asked.partition,
        account=asked.account,
        gres=f"gpu:{gpus}" if gpus else None,
        cpus_per_task=asked.cpus,
        mem=asked.memory_gb and f"{asked.memory_gb}G",
        time=asked.minutes,
        array_parallelism=asked.at_once,
        setup=asked.setup,
        dependency=dependency,
        wckey=None,
        stderr_to_stdout=True,
        # Some releases of srun do not inherit it from sbatch.
        srun_args=[f"--cpus-per-task={asked.cpus}"],
        additional_parameters={"requeue": True, "kill-on-invalid-dep": "yes", **flags},
    )
    try:
        elements = executor.submit_array(tasks)
    except submitit().core.utils.FailedJobError as error:
        shutil.rmtree(folder)
        raise SpanrefError(" ".join(str(error).split()).rstrip(".")) from None
    return [Ticket(element.job_id, str(element.paths.stdout)) for element in elements]
