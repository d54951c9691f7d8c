"""The `doctor` command."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from ...corpora import SpanrefError
from ...corpora.builtin.named import DataFolders, check_data_folders
from ...experiments.planning.loading import load_site
from ...experiments.settings.sites import Site
from ..catalogue import load_study
from ..doctor.checks import Check, Checkup
from ..doctor.examining import examine, jobs_at_hand
from ..scheduling.sbatch import check_slurm
from ..scheduling.slurm import submit_call
from ..store.manifest import open_folders
from ..store.store import Store


def doctor(
    study: str | Path = "demo",
    *,
    data: DataFolders = None,
    out: str | Path | None = None,
    store: str | Path | None = None,
    models: Sequence[str] = (),
    only: Mapping[str, Any] | None = None,
    changes: Mapping[str, Any] | None = None,
    workers: int | None = None,
    site: str | Path | None = None,
    submit: bool = False,
) -> Checkup:
    """Check this machine, and train and serve each of the study's models for a moment.

    It takes the arguments of `run`, quotes no corpus, and stores only its speeds, for `plan`.
    With a `site` it also
    checks that this machine is what that site's jobs expect. `submit` does all this in a Slurm
    job, whose log then has the findings.
    """
    suite = load_study(study, models, only, changes)
    check_data_folders(data)
    _, kept = open_folders(suite.name, out, store)
    settings = load_site(site, suite) if site or submit else None
    if not (submit and settings):
        return examine(suite, data, kept, workers, settings)
    check_slurm()
    jobs, checks = jobs_at_hand(suite, data, kept, settings.job_precision())
    if all(check.passed for check in checks):
        call = partial(_on_a_node, (study, models, only, changes), data, kept, workers, settings)
        ticket = submit_call(call, kept, settings, max((job.gpus for job in jobs), default=1))
        checks.append(Check("slurm", True, f"job {ticket.job} will write {ticket.log}"))
    return Checkup(tuple(checks))


def _on_a_node(
    study: tuple[Any, ...], data: DataFolders, store: Store, workers: int | None, site: Site
) -> None:
    found = examine(load_study(*study), data, store, workers, site)
    print(found, flush=True)
    if not found.passed:
        raise SpanrefError("a check failed")
