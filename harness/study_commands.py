"""The commands that take a study: run, plan and report."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING

from ..experiments import Plan
from ..experiments.jobs import expand
from ..experiments.loading import load_study
from ..experiments.schema import Study
from ..experiments.tasks import TaskData, load_task
from ..formats import get_format
from ..scorers.stages import evaluate_gold
from .engines import ENGINE_NAMES
from .libraries import set_up_libraries
from .manifest import write_manifest
from .store import Store

if TYPE_CHECKING:
    from ..analysis.results import Results

log = logging.getLogger("spanref")

_DEFAULT_FOLDER = Path("spanref-out")


def plan(study: str | Path) -> Plan:
    """The adapters and runs that a study needs. Works with no data and no model."""
    return expand(load_study(study, ENGINE_NAMES))


def run(
    study: str | Path,
    *,
    data: str | Path | None = None,
    out: str | Path | None = None,
    store: str | Path | None = None,
) -> "Results":
    """Train and generate whatever the store lacks, then write the report into `out`.

    `out` defaults to spanref-out/NAME, with the store spanref-out/store that all such studies
    share. A given `out` holds its own store, unless `store` names another.
    """
    settings = load_study(study, ENGINE_NAMES)
    tasks = {name: load_task(settings, name, data) for name in settings.tasks}
    set_up_libraries(training=bool(expand(settings).adapters))
    # These import torch, which no other command may.
    from .execution import Executor
    from .preparation import Prepared

    prepared = Prepared(settings, tasks)
    _announce_inexpressible(settings, tasks)
    folder = _DEFAULT_FOLDER / settings.name if out is None else Path(out)
    kept = Store(Path(store) if store else (_DEFAULT_FOLDER if out is None else folder) / "store")
    for path in (folder, kept.root):
        path.mkdir(parents=True, exist_ok=True)
    executor = Executor(prepared, kept)
    executor.do_missing()
    run_keys = {job: executor.run_key(job) for job in prepared.plan.runs}
    write_manifest(folder, kept, settings, tasks, run_keys, executor.adapter_keys)
    return report(folder)


def report(folder: str | Path) -> "Results":
    """Score a finished study's stored generations again, and rewrite its tables and report."""
    # pandas and Jinja2 would slow the start of every other command.
    from .reporting import write_report

    return write_report(Path(folder))


def _announce_inexpressible(study: Study, tasks: dict[str, TaskData]) -> None:
    for name, data in tasks.items():
        train, window = data.splits["train"], study.tasks[name].window
        losses = []
        for fmt in study.formats:
            grounder = study.grounders_of(fmt)[0]
            found = evaluate_gold(
                train, get_format(fmt), data.labels, grounder=grounder, window=window
            ).score
            if found.fn:
                losses.append(f"{fmt} {found.fn} of {found.tp + found.fn}")
        if losses:
            log.warning(
                f"{name}: training spans that a perfect model would miss: {', '.join(losses)}."
            )
