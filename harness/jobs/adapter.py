"""Training one adapter."""

import logging
import shutil
from dataclasses import dataclass
from typing import Any, NamedTuple

from ...corpora.errors import listing
from ...experiments.jobs import PlannedAdapter
from ...experiments.sections import identity
from ..libraries import require, with_torch
from ..models.hardware import release_memory
from ..store.keys import digest, file_digest
from ..store.records import RECORD, WEIGHTS, AdapterRecord
from ..store.store import Store
from ..store.versions import write_stored
from ..store.workspace import Attempt
from .local_model import LocalModelJob

log = logging.getLogger("spanref")

# Raise it when a change to the code alters what training produces from the same inputs.
_VERSION = 1


class _Examples(NamedTuple):
    digest: str
    tokens: int
    mean_target_tokens: float


@dataclass(frozen=True, eq=False)
class AdapterJob(LocalModelJob[PlannedAdapter]):
    verb = "train"
    kind = "adapters"
    to_save_memory = "set a smaller `window`, or use a smaller model"

    @property
    def tokens(self) -> dict[str, int]:
        return {"training": round(self._examples().tokens * self.study.training.epochs)}

    @property
    def target_facts(self) -> dict[str, Any]:
        return {"target_tokens": self._examples().mean_target_tokens}

    def _work_out_inputs(self) -> dict[str, Any]:
        training = identity(self.study.training)
        del training["max_tokens"]  # It can refuse an example, but never changes one.
        return {
            "version": _VERSION,
            **self._model_inputs(),
            "examples": self._examples().digest,
            "training": training,
            "seed": self.planned.seed,
        }

    def stored(self, store: Store) -> str | None:
        return self.key if store.has_weights(self.key) else None

    def check(self) -> None:
        require("fine-tuning", ["trl", "bitsandbytes"], "train")
        super().check()

    def do(self, loaded: None, store: Store, attempt: Attempt) -> None:
        train = with_torch(".training.trainer").train_adapter
        examples, seed = self.encoder.examples(), self.planned.seed
        given = self.chat, examples, self.study.training, self.precision, seed
        # Someone who deleted only the weights has left a folder in the way.
        shutil.rmtree(store.folder("adapters", self.key), ignore_errors=True)
        with self._on_device(attempt), store.writing("adapters", self.key, attempt.folder) as out:
            try:
                measured = train(*given, out, attempt.note, attempt.kept)
            finally:
                release_memory()
            record = AdapterRecord(
                **self._recorded(self.chat.files.source, attempt),
                **measured,
                weights_sha256=file_digest(out / WEIGHTS),
            )
            write_stored(out / RECORD, record)
        store.note_adapter(self.key)

    def _examples(self) -> _Examples:
        name = "examples", self.planned.setting, self.encoded_by
        return self.memo.get(name, self._tokenise)

    def _tokenise(self) -> _Examples:
        examples, setting = self.encoder.examples(), self.planned.setting
        if altered := self.encoder.altered_targets(examples):
            log.warning(
                f"the tokenizer of {setting.system} cannot reproduce the {setting.format} target "
                f"of {listing(altered)}, so the model cannot copy such text exactly"
            )
        prompts, targets = (sum(map(len, side)) for side in zip(*examples, strict=True))
        return _Examples(digest(examples), prompts + targets, targets / len(examples))
