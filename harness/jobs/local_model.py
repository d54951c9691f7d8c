"""What the jobs of a language model on this machine have in common."""

import json
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ...experiments.design.sources import Source
from ...experiments.planning.task_data import TaskData
from ...experiments.settings.models import Model
from ...experiments.settings.sections import identity
from ..models import hardware
from ..models.chat import Chat
from ..models.files import locate
from ..prompting.encoding import Encoder
from ..store.workspace import Attempt
from .base import Job, Memo, Planned


def chat_of(model: Model, memo: Memo) -> Chat:
    files = memo.get(("files", model.path, model.revision), lambda: locate(model))
    name = "chat", files, json.dumps(model.template_arguments, sort_keys=True)
    return memo.get(name, lambda: Chat(files, model.template_arguments))


@dataclass(frozen=True, eq=False)
class LocalModelJob(Job[Planned]):
    precision: str  # pyright: ignore[reportIncompatibleVariableOverride]
    source: Model

    @property
    def follows_device(self) -> bool:
        return self.study.precision == "auto"

    @property
    def chat(self) -> Chat:
        return chat_of(self.source, self.memo)

    @cached_property
    def teachers(self) -> dict[Source, Encoder]:
        """An encoder for each task that it is trained on, which asks for that task's labels."""

        def teacher(task: str, data: TaskData) -> Encoder:
            setting = self.planned.setting.without("training").replace(task=task)
            name = "teacher", self.study.name, setting, self._encoding_of(task, data)
            return self.memo.get(name, lambda: Encoder(self.study, setting, data, self.chat))

        return {source: teacher(source.task, data) for source, data in self.sources.items()}

    @cached_property
    def encoded_by(self) -> tuple[Hashable, ...]:
        """The settings that decide its token ids. Most cells of a sweep share them."""
        return tuple((own, self._encoding_of(own.task, data)) for own, data in self.sources.items())

    def _encoding_of(self, task: str, data: TaskData) -> Hashable:
        study, at = self.study, self.planned.at
        limits = [study.generation.max_new_tokens, study.training.max_tokens]
        settings = [study.tasks[task], self.source, study.prompts[at.prompt], limits]
        settings.append(study.variant(at.format))
        language = study.prompts[at.prompt].language
        return json.dumps(identity(settings)), data.labels, data.also_tested, language

    def fetch(self) -> None:
        self.memo.get(("weights", self.chat.files), self.chat.files.fetch_weights)

    def _model_inputs(self) -> dict[str, Any]:
        return {
            "model_revision": self.chat.files.revision,
            "template": self.chat.template_digest,
            "precision": self.precision,
            **{k: v for k, v in self.source.later_settings().items() if k != "adapter"},
        }

    @contextmanager
    def _on_device(self, attempt: Attempt) -> Iterator[None]:
        # The number of threads decides the order of sums, and so the last bits of each.
        with hardware.using_threads(attempt.first_threads):
            attempt.runs_in(hardware.environment())
            yield
