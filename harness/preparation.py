"""All that can be known before a model is loaded: every check, and the inputs of every job."""

import logging
from typing import Any

from ..corpora.errors import listing
from ..experiments.jobs import AdapterJob, RunJob, Setting, expand
from ..experiments.schema import Study
from ..experiments.tasks import TaskData
from .chat import Chat
from .encoding import Encoder
from .engines import choose_engine
from .hardware import precision
from .hashing import digest
from .models import locate

log = logging.getLogger("spanref")

# Raise one when a change to the code alters what that kind of job produces from the same inputs.
_TRAINING_VERSION = 1
_GENERATION_VERSION = 1


class Prepared:
    """Constructing it tokenises the whole study once, so any refusal comes before training."""

    def __init__(self, study: Study, tasks: dict[str, TaskData]) -> None:
        self.study, self.plan = study, expand(study)
        self.engine = choose_engine(study.generation.engine)
        self.chats = {model.name: Chat(locate(model)) for model in study.models}
        self.encoders = {
            setting: Encoder(study, setting, tasks[setting.task], self.chats[setting.system])
            for setting in dict.fromkeys(job.setting for job in self.plan.runs)
        }
        self.longest = dict.fromkeys(self.chats, 0)
        self._examples = {
            setting: self._digest_examples(setting)
            for setting in dict.fromkeys(job.setting for job in self.plan.adapters)
        }
        self._requests = {
            job: self._digest_requests(job)
            for job in dict.fromkeys(job._replace(seed=None) for job in self.plan.runs)
        }

    def adapter_inputs(self, job: AdapterJob) -> dict[str, Any]:
        return {
            "version": _TRAINING_VERSION,
            **self._model_inputs(job.setting),
            "examples": self._examples[job.setting],
            "training": self.study.training.model_dump(exclude={"max_tokens"}),
            "seed": job.seed,
        }

    def run_inputs(self, job: RunJob, adapter_digest: str | None) -> dict[str, Any]:
        encoder = self.encoders[job.setting]
        return {
            "version": _GENERATION_VERSION,
            **self._model_inputs(job.setting),
            "requests": self._requests[job._replace(seed=None)],
            "adapter": adapter_digest,
            "base": "unquantised",
            "decoding": "greedy",
            "limit": encoder.limit,
            "stop_ids": encoder.chat.stop_ids,
            "engine": self.engine,
            "concurrency": self.study.generation.concurrency,
        }

    def _model_inputs(self, setting: Setting) -> dict[str, Any]:
        chat = self.chats[setting.system]
        return {
            "model_revision": chat.files.revision,
            "template": chat.template_digest,
            "precision": precision(),
        }

    def _digest_examples(self, setting: Setting) -> str:
        encoder = self.encoders[setting]
        if altered := encoder.altered_targets():
            log.warning(
                f"the tokenizer of {setting.system} cannot reproduce the {setting.format} target "
                f"of {listing(altered)}, so the model cannot copy such text exactly"
            )
        return digest(encoder.examples())

    def _digest_requests(self, job: RunJob) -> str:
        encoder = self.encoders[job.setting]
        requests = encoder.requests(job)
        needed = max(len(request.prompt) for request in requests) + encoder.limit
        self.longest[job.setting.system] = max(needed, self.longest[job.setting.system])
        return digest(
            [(q.document_id, number, q.start, q.end, prompt) for q, number, prompt in requests]
        )
