"""What the jobs of a language model on this machine have in common."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from ...experiments.models import Model
from ..models import hardware
from ..models.chat import Chat
from ..models.files import locate
from ..prompting.encoding import Encoder
from ..store.workspace import Attempt
from .base import Job, Memo, Planned


def chat_of(model: Model, memo: Memo) -> Chat:
    return memo.get(("chat", model.path, model.revision), lambda: Chat(locate(model)))


@dataclass(frozen=True, eq=False)
class LocalModelJob(Job[Planned]):
    source: Model

    @property
    def chat(self) -> Chat:
        return chat_of(self.source, self.memo)

    @property
    def encoder(self) -> Encoder:
        setting = self.planned.setting
        return self.memo.get(
            ("encoder", self.study.name, setting),
            lambda: Encoder(self.study, setting, self.data, self.chat),
        )

    def fetch(self) -> None:
        self.memo.get(("weights", self.chat.files), self.chat.files.fetch_weights)

    def _model_inputs(self) -> dict[str, Any]:
        return {
            "model_revision": self.chat.files.revision,
            "template": self.chat.template_digest,
            "precision": self.precision,
        }

    @contextmanager
    def _on_device(self, attempt: Attempt) -> Iterator[None]:
        # The number of threads decides the order of sums, and so the last bits of each.
        with hardware.using_threads(attempt.first_threads):
            attempt.runs_in(hardware.environment())
            yield
