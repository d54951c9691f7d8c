"""Loading the tasks of one part of a study, for each of its cells."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial

from ...corpora.builtin.named import DataFolders
from ...corpora.errors import SpanrefError, log
from ...experiments.design.factors import DEVELOPMENT, as_settings
from ...experiments.planning.grid import Cell, Grid
from ...experiments.planning.task_data import TaskData, load_task
from .base import Memo

# Encloses each step that can be refused, and is told what the step needs.
Checking = Callable[[str], AbstractContextManager[object]]


def tasks_by_cell(
    grid: Grid, data: DataFolders, memo: Memo, checking: Checking
) -> dict[Cell, dict[str, TaskData]]:
    """Cells with the same settings for a task share its documents."""
    tasks: dict[Cell, dict[str, TaskData]] = {}
    for cell, study in grid.cells.items():
        loaded = {}
        for name, task in study.tasks.items():
            with checking("data"):
                settings = task.model_dump_json(), not study.generation.max_new_tokens
                load = partial(load_task, study, name, data, grid.splits_of(name))
                loaded[name] = memo.get(("task", grid.name, name, settings), load)
        if study.mixes_tasks:
            alike = "tasks", *map(id, loaded.values())
            loaded = memo.get(alike, partial(_with_all_test_texts, loaded))
        tasks[cell] = loaded
        keeps_best = study.training.keep == "best"
        for name, own in loaded.items():
            with checking("data"):
                _check_scored_alike(grid, cell, name, own, tasks[()].get(name, own))
                is_searched = grid.study.select and DEVELOPMENT in grid.splits_of(name)
                if is_searched or (keeps_best and name in study.taught_tasks()):
                    _check_development(name, own)
    return tasks


def _with_all_test_texts(tasks: dict[str, TaskData]) -> dict[str, TaskData]:
    """One choice serves several tasks, so no task's test text may have a say in it."""
    texts = frozenset[str]().union(*(data.test_texts for data in tasks.values()))
    return {name: replace(data, test_texts=texts) for name, data in tasks.items()}


def _check_scored_alike(grid: Grid, cell: Cell, name: str, own: TaskData, first: TaskData) -> None:
    for split in grid.splits_of(name) if own is not first else ():
        if own.splits.get(split) != first.splits.get(split):
            raise SpanrefError(
                f"task {name!r}: {as_settings(dict(cell))} changes the documents or gold of the "
                f"{split} split, so its score could be compared with no other. Make each a task "
                "of its own."
            )


def _check_development(task: str, data: TaskData) -> None:
    """For a task on whose development set something is chosen."""
    if not (count := len(data.also_tested)):
        return
    found = f"task {task!r}: {count} of {len(data.splits[DEVELOPMENT])} development texts"
    if not any(document.spans for document in data.for_choosing):
        raise SpanrefError(
            f"{found} are test texts, which leaves no gold to choose on. Give the task a "
            "`development` set of its own."
        )
    log.info(f"{found} are test texts, and are left out of every choice.")
