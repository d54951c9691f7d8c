"""Training one adapter."""

import shutil
from dataclasses import dataclass
from typing import Any, NamedTuple

from ...corpora import Document, SpanrefError
from ...corpora.errors import listing, log, prefixed
from ...corpora.parsing.extras import require
from ...experiments.planning.runs import PlannedAdapter
from ...experiments.settings.sections import identity
from ...experiments.settings.training import ALL_LINEAR
from ..libraries import with_torch
from ..models.hardware import device, release_memory
from ..models.layers import Layer, linear_layers, targeted
from ..prompting.encoding import Encoder, Example
from ..store.keys import digest, file_digest
from ..store.records import RECORD, WEIGHTS, AdapterRecord, Divergence
from ..store.store import Store
from ..store.versions import write_stored
from ..store.workspace import Attempt
from ..tracking import described, tracking
from ..training.divergence import DivergedError
from .local_model import LocalModelJob

# Raise it when a change to the code alters what training produces from the same inputs.
_VERSION = 1
_LEAST_DEVELOPMENT_SAMPLE = 32
# The name, type and shape of a tensor, in the header of the weights' file.
_BYTES_A_HEADER_ENTRY = 140


class _Examples(NamedTuple):
    digest: str
    number: int
    tokens: int
    mean_target_tokens: float
    longest: int


class _Development(NamedTuple):
    digest: str
    examples: list[Example]
    left_out: list[str]


@dataclass(frozen=True, eq=False)
class AdapterJob(LocalModelJob[PlannedAdapter]):
    """Trains one adapter.

    It `runs_here` unless it is planned for a cluster, whose devices may differ.
    """

    runs_here: bool = True

    verb = "train"
    kind = "adapters"
    to_save_memory = "set a smaller `window`, or use a smaller model"

    @property
    def tokens(self) -> dict[str, int]:
        return {"training": round(self._examples().tokens * self.study.training.epochs)}

    @property
    def target_facts(self) -> dict[str, Any]:
        return {"target_tokens": self._examples().mean_target_tokens}

    @property
    def longest_example(self) -> int:
        return self._examples().longest

    @property
    def disk_bytes(self) -> int:
        """The expected size of its weights, which are float32."""
        settings, layers = self.study.training, self._targeted_layers()
        weights = sum(settings.rank * (layer.inputs + layer.outputs) for layer in layers)
        tensors = 2 * len(layers)
        if settings.dora:
            weights += sum(layer.outputs for layer in layers)
            tensors += len(layers)
        return 4 * weights + _BYTES_A_HEADER_ENTRY * tensors

    def examples(self) -> list[Example]:
        return [own for encoder, taught in self._lessons() for own in encoder.examples(taught)]

    def _lessons(self) -> list[tuple[Encoder, list[Document]]]:
        size = self.planned.setting.training_size
        return [(own, own.data.training(size, source)) for source, own in self.teachers.items()]

    def _work_out_inputs(self) -> dict[str, Any]:
        settings = self.study.training
        training = identity(settings)
        del training["max_tokens"]  # It can refuse an example, but never changes one.
        inputs = {
            "version": _VERSION,
            **self._model_inputs(),
            "examples": self._examples().digest,
            "training": training,
            "seed": self.planned.seed,
        }
        if settings.keep == "best":
            inputs["development"] = self._development().digest
        if (settings.method, self.precision) == ("qlora", "bfloat16"):
            # Earlier releases let trl round this kind of adapter, and no other, to bfloat16.
            inputs["adapter_precision"] = "float32"
        return inputs

    def stored(self, store: Store) -> str | None:
        return self.key if store.has_weights(self.key) else None

    def check(self) -> None:
        require("fine-tuning", ["trl", "bitsandbytes"], "train")
        super().check()
        if ALL_LINEAR not in self.study.training.target_modules:
            self._targeted_layers()
        if self.runs_here:
            self._check_optimiser()
        self.memo.get(("warned", *self._development_name), self._warn_of_left_out)

    def do(self, loaded: None, store: Store, attempt: Attempt) -> None:
        self._check_optimiser()
        train = with_torch(".training.trainer").train_adapter
        examples, seed = self.examples(), self.planned.seed
        given = self.chat, examples, self.study.training, self.precision, seed
        development = self._development().examples
        # Someone who deleted only the weights has left a folder in the way.
        shutil.rmtree(store.folder("adapters", self.key), ignore_errors=True)
        with self._on_device(attempt), store.writing("adapters", self.key, attempt.folder) as out:
            try:
                with tracking(self.study.tracking, store.tracking, *self._described()) as on_loss:
                    measured = train(*given, out, attempt.note, attempt.kept, development, on_loss)
            except DivergedError as error:
                store.note_divergence(
                    self.key, Divergence(id=self.planned.id, **dict(error.so_far))
                )
                raise
            finally:
                release_memory()
            record = AdapterRecord(
                **self._recorded(self.chat.files.source, attempt),
                **measured,
                weights_sha256=file_digest(out / WEIGHTS),
            )
            write_stored(out / RECORD, record)
        store.note_adapter(self.key)

    def _described(self) -> tuple[str, str, dict[str, str]]:
        at = self.planned.at.replace(study=self.study.name, **self.planned.factors)
        return described(at, {"seed": self.planned.seed})

    def _check_optimiser(self) -> None:
        optimiser = self.study.training.optimiser
        if optimiser.startswith("paged-") and device() == "cpu":
            raise SpanrefError(
                f"training.optimiser: {optimiser} pages a GPU's memory, and there is no GPU here. "
                f"{optimiser.removeprefix('paged-')} makes the same updates."
            )

    def _targeted_layers(self) -> list[Layer]:
        files = self.chat.files
        layers = self.memo.get(("layers", files), lambda: linear_layers(files))
        with prefixed(f"model {self.source.name}"):
            return targeted(layers, self.study.training.target_modules)

    @property
    def _development_name(self) -> tuple[Any, ...]:
        return "development", self.planned.setting, self.encoded_by, self.study.training.keep

    def _development(self) -> _Development:
        return self.memo.get(self._development_name, self._tokenise_development)

    def _tokenise_development(self) -> _Development:
        """Where the loss chooses nothing, an evenly spaced sample keeps it cheap."""
        chooses = self.study.training.keep == "best"
        found = [encoder.development(strict=chooses) for encoder in self.teachers.values()]
        examples = [example for own in found for example in own.examples]
        left_out = [name for own in found for name in own.left_out]
        if chooses and not examples:
            tasks = listing(repr(source.task) for source in self.sources)
            raise SpanrefError(
                f"task {tasks}: `training.keep: best` chooses by the development loss, but the "
                "task has no development documents"
            )
        most = max(_LEAST_DEVELOPMENT_SAMPLE, self._examples().number // 4)
        if not chooses and len(examples) > most:
            examples = [examples[n * len(examples) // most] for n in range(most)]
        return _Development(digest(examples), examples, left_out)

    def _warn_of_left_out(self) -> None:
        if left_out := self._development().left_out:
            setting = self.planned.setting
            log.warning(
                f"the development loss of {setting.system} with {setting.format} leaves out "
                f"{len(left_out)} of its examples, as too long or impossible to encode: "
                f"{listing(dict.fromkeys(left_out))}"
            )

    def _examples(self) -> _Examples:
        name = "examples", self.planned.setting, self.encoded_by
        return self.memo.get(name, self._tokenise)

    def _tokenise(self) -> _Examples:
        examples, altered, setting = [], [], self.planned.setting
        for encoder, taught in self._lessons():
            examples += (own := encoder.examples(taught))
            altered += encoder.altered_targets(taught, own)
        if altered:
            log.warning(
                f"the tokenizer of {setting.system} cannot reproduce the {setting.format} target "
                f"of {listing(altered)}, so the model cannot copy such text exactly"
            )
        prompts, targets = (sum(map(len, side)) for side in zip(*examples, strict=True))
        longest = max(example.length for example in examples)
        return _Examples(
            digest(examples), len(examples), prompts + targets, targets / len(examples), longest
        )
