"""All that can be known before a model is loaded: every check, and the inputs of every job."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ...corpora.errors import SpanrefError, listing
from ...experiments.jobs import AdapterJob, RunJob, Setting
from ...experiments.models import Model
from ...experiments.schema import Study
from ...experiments.tasks import TaskData
from ..engines import choose_engine
from ..models.chat import Chat, has_plain_attention
from ..models.files import locate
from ..models.hardware import precision as precision_here
from ..prompting.encoding import Encoder
from ..prompting.grammars import conforms
from ..store.keys import digest
from ..store.store import key_of

log = logging.getLogger("spanref")

# Raise one when a change to the code alters what that kind of job produces from the same inputs.
_TRAINING_VERSION = 1
_GENERATION_VERSION = 1


class Tokenised(NamedTuple):
    """A job's examples or requests, reduced to their digest and their sizes in tokens."""

    digest: str
    queries: int
    prompts: int
    targets: int
    longest_prompt: int = 0
    grammars: str | None = None


class Tokenisations:
    """Parts of a study repeat each other's settings, and tokenising one takes seconds."""

    def __init__(self) -> None:
        self._chats: dict[tuple[str, str | None], Chat] = {}
        self._done: dict[object, Tokenised] = {}

    def chat(self, model: Model) -> Chat:
        if (key := (model.path, model.revision)) not in self._chats:
            self._chats[key] = Chat(locate(model))
        return self._chats[key]

    def examples(self, job: AdapterJob, encoder: Encoder) -> Tokenised:
        if (key := (job.setting, job.variant, encoder.data.labels)) not in self._done:
            examples = encoder.examples()
            if altered := encoder.altered_targets(examples):
                log.warning(
                    f"the tokenizer of {job.setting.system} cannot reproduce the "
                    f"{job.setting.format} target of {listing(altered)}, so the model cannot copy "
                    "such text exactly"
                )
            prompts, targets = (sum(map(len, side)) for side in zip(*examples, strict=True))
            self._done[key] = Tokenised(digest(examples), len(examples), prompts, targets)
        return self._done[key]

    def requests(self, job: RunJob, encoder: Encoder) -> Tokenised:
        if (key := (job._replace(adapter=None).question, encoder.data.labels)) not in self._done:
            requests = encoder.requests(job)
            lengths = [len(request.prompt) for request in requests]
            content = digest([(q.document_id, n, q.start, q.end, ids) for q, n, ids in requests])
            targets = sum(encoder.gold_tokens(job.split))
            if grammars := encoder.grammars(job):
                conforms(grammars[0], "", finished=False)  # It raises if the grammar is faulty.
            sizes = len(lengths), sum(lengths), targets, max(lengths)
            self._done[key] = Tokenised(content, *sizes, digest(grammars) if grammars else None)
        return self._done[key]


class Prepared:
    """Constructing it tokenises all of `runs`, so any refusal comes before training.

    `precision` is given where the jobs will run on another machine.
    """

    def __init__(
        self,
        study: Study,
        runs: Sequence[RunJob],
        tasks: Mapping[str, TaskData],
        shared: Tokenisations,
        precision: str | None = None,
    ) -> None:
        self.study, self.runs, self.tasks = study, runs, tasks
        self.precision = precision or precision_here()
        self.engine = choose_engine(study.generation.engine)
        systems = {run.setting.system for run in runs}
        self.chats = {m.name: shared.chat(m) for m in study.models if m.name in systems}
        unusual = [name for name, own in self.chats.items() if not has_plain_attention(own.config)]
        if unusual and study.generation.draft_tokens and self.engine == "transformers":
            raise SpanrefError(
                f"model {unusual[0]}: with transformers, `generation.draft_tokens` needs a Llama, "
                "Qwen or Mistral model with no sliding window"
            )
        self.encoders = {
            setting: Encoder(study, setting, tasks[setting.task], self.chats[setting.system])
            for setting in dict.fromkeys(run.setting for run in runs)
        }
        adapters = [*dict.fromkeys(run.adapter for run in runs if run.adapter)]
        self.examples = {a.setting: shared.examples(a, self.encoders[a.setting]) for a in adapters}
        self.requests = {run: shared.requests(run, self.encoders[run.setting]) for run in runs}
        self.adapter_keys = {job: key_of(self.adapter_inputs(job)) for job in adapters}
        self.longest = dict.fromkeys(self.chats, 0)
        for run, requests in self.requests.items():
            needed = requests.longest_prompt + self.encoders[run.setting].limit
            self.longest[run.setting.system] = max(needed, self.longest[run.setting.system])

    def adapter_inputs(self, job: AdapterJob) -> dict[str, Any]:
        return {
            "version": _TRAINING_VERSION,
            **self._model_inputs(job.setting),
            "examples": self.examples[job.setting].digest,
            "training": self.study.training.model_dump(exclude={"max_tokens"}),
            "seed": job.seed,
        }

    def run_inputs(self, job: RunJob, adapter_digest: str | None) -> dict[str, Any]:
        encoder, grammars = self.encoders[job.setting], self.requests[job].grammars
        return {
            "version": _GENERATION_VERSION,
            **self._model_inputs(job.setting),
            "requests": self.requests[job].digest,
            "adapter": adapter_digest,
            "base": "unquantised",
            "decoding": "greedy",
            "limit": encoder.limit,
            "stop_ids": encoder.chat.stop_ids,
            "engine": self.engine,
            "concurrency": self.study.generation.concurrency,
            **({"constraint": job.constraint, "grammars": grammars} if grammars else {}),
            **({"draft_tokens": drafts} if (drafts := self.study.generation.draft_tokens) else {}),
        }

    def target_facts(self) -> list[dict[str, Any]]:
        facts = []
        for setting, encoder in self.encoders.items():
            examples = self.examples.get(setting)
            facts.append(
                {
                    "study": self.study.name,
                    **setting._asdict(),
                    "grounder": self.study.grounders_of(setting.format)[0],
                    "target_tokens": examples.targets / examples.queries if examples else None,
                    "limit": encoder.limit,
                }
            )
        return facts

    def _model_inputs(self, setting: Setting) -> dict[str, Any]:
        chat = self.chats[setting.system]
        return {
            "model_revision": chat.files.revision,
            "template": chat.template_digest,
            "precision": self.precision,
        }
