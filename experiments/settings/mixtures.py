"""The keys of a study file that say which tasks are trained on, and which are tested."""

from typing import Annotated, Any

from pydantic import AfterValidator, Field, PositiveInt

from ...corpora.errors import SpanrefError, unknown
from ..design.axes import OWN
from ..design.sources import ALL_BUT, ALL_TASKS, OTHERS, Source
from .sections import Section, Values, as_list, distinct, short_form
from .tasks import Task


class Share(Section):
    """How much of one task a mixture has."""

    weight: float = Field(default=1.0, gt=0, le=1000)
    cap: PositiveInt | None = None


def _share(value: Any) -> Any:
    return value if isinstance(value, dict) else {"weight": value}


def _shares(value: Any) -> Any:
    if isinstance(value, dict):
        return value
    if not all(isinstance(task, str) for task in as_list(value)):
        raise ValueError("expected a list of tasks, or a mapping from task to weight")
    return {task: {} for task in value and distinct(as_list(value))}


def _with_a_task(mixture: dict[str, Share]) -> dict[str, Share]:
    if not mixture:
        raise ValueError("this mixture names no task")
    return mixture


Mixture = Annotated[
    dict[str, Annotated[Share, short_form(_share, float)]],
    short_form(_shares, str, list),
    AfterValidator(_with_a_task),
]


class TaskRoles(Section):
    """A study's tasks, and the part that each plays."""

    tasks: dict[str, Task] = Field(min_length=1)
    trained_on: Values[str] = [OWN]
    mixtures: dict[str, Mixture] = {}
    tested_on: Values[str] | None = None

    @property
    def tested(self) -> list[str]:
        return [*self.tasks] if self.tested_on is None else self.tested_on

    @property
    def mixes_tasks(self) -> bool:
        """Whether it is anything but each task trained and tested alone."""
        return self.trained_on != [OWN] or self.tested_on is not None

    def sources(self, task: str, trained_on: str) -> tuple[Source, ...]:
        """What a run on `task` learns from, in the order of the study's tasks."""
        if trained_on == OWN or trained_on in self.tasks:
            return (Source(task if trained_on == OWN else trained_on),)
        if mixture := self.mixtures.get(trained_on):
            return tuple(
                Source(name, **dict(mixture[name])) for name in self.tasks if name in mixture
            )
        left_out = {ALL_TASKS: None, OTHERS: task}.get(trained_on, trained_on.removeprefix(ALL_BUT))
        return tuple(
            Source(name)
            for name, own in self.tasks.items()
            if own.has_training_set and name != left_out
        )

    def check_trained_on(self, name: str, tasks: list[str]) -> None:
        """Refuses a value that gives a run on one of `tasks` nothing to learn from."""
        names = [OWN, ALL_TASKS, OTHERS, *self.tasks, *self.mixtures]
        meanings = [*names, *(ALL_BUT + task for task in self.tasks)].count(name)
        if not meanings:
            raise SpanrefError(f"trained_on: {unknown('task or mixture', name, names)}")
        if meanings > 1 and name != OWN:
            raise SpanrefError(f"trained_on: {name!r} has two meanings here; rename one")
        for task in tasks:
            if not (sources := self.sources(task, name)):
                raise SpanrefError(
                    f"trained_on: `{name}` leaves task {task!r} nothing to learn from. It needs "
                    "another task that has a training set."
                )
            for source in sources:
                if not self.tasks[source.task].has_training_set:
                    raise SpanrefError(
                        f"task {source.task!r} has no `train` path, so nothing can be trained on it"
                    )

    def check_task_names(self) -> None:
        named = {f"mixtures.{name}": tasks for name, tasks in self.mixtures.items()}
        for place, tasks in (named | {"tested_on": self.tested}).items():
            if strangers := [task for task in tasks if task not in self.tasks]:
                raise SpanrefError(f"{place}: {unknown('task', strangers[0], self.tasks)}")
        if OWN in self.mixtures:
            raise SpanrefError(f"a mixture cannot be named {OWN!r}")
