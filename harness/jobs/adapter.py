"""Training one adapter."""

import math
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from ...corpora import Document, SpanrefError
from ...corpora.errors import discreetly, listing, log, prefixed
from ...corpora.parsing.extras import require
from ...experiments.planning.runs import PlannedAdapter
from ...experiments.settings.sections import identity
from ...experiments.settings.training import ALL_LINEAR
from ..libraries import with_torch
from ..models.families import shares_prefixes
from ..models.hardware import device, release_memory
from ..models.layers import Layer, linear_layers, targeted
from ..prompting.encoding import Encoder, Example, shared_prefix
from ..store.keys import digest, file_digest
from ..store.records import CHECKPOINT, RECORD, WEIGHTS, AdapterRecord, Divergence
from ..store.store import Store
from ..store.versions import read_stored, write_stored
from ..store.workspace import Attempt
from ..tracking import described, tracking
from ..training.divergence import DivergedError
from ..training.halt import Halt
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
    shared: int
    mean_target_tokens: float
    longest: int


class _Development(NamedTuple):
    digest: str
    targets_digest: str
    in_passes: int
    examples: list[Example]
    left_out: list[str]


@dataclass(frozen=True, eq=False)
class AdapterJob(LocalModelJob[PlannedAdapter]):
    """Trains one adapter, or only as far as the stop of one `round` of halving.

    It goes on from the checkpoint of the stop before, where that is stored. It `runs_here` unless
    it is planned for a cluster, whose devices may differ.
    """

    runs_here: bool = True
    round: int | None = None

    verb = "train"
    kind = "adapters"
    to_save_memory = "set a smaller `window`, or use a smaller model"

    @property
    def name(self) -> str:
        if self.round is None:
            return super().name
        return f"{super().name} to step {self._last_step} of {self._steps}"

    @cached_property
    def earlier(self) -> list["AdapterJob"]:
        """The stops on its way."""
        count = len(self.planned.stops) if self.round is None else self.round
        return [replace(self, round=number) for number in range(count)]

    @property
    def whole_tokens(self) -> int:
        """Those of all its epochs."""
        return round(self._examples().tokens * self.study.training.epochs)

    @property
    def tokens(self) -> dict[str, int]:
        """`in_passes` and `development` leave out what shared instructions spare."""
        first = self.earlier[-1]._last_step if self.earlier else 0
        epochs, examples = self.study.training.epochs, self._examples()
        share = (self._last_step - first) / self._steps
        development = self._development().in_passes * math.ceil(epochs) * share
        if self.round is not None:
            development += self._development(chooses=True).in_passes
        in_passes = examples.tokens - self.spared_tokens(examples.number, examples.shared)
        return {
            "training": round(self.whole_tokens * share),
            "in_passes": round(in_passes * epochs * share),
            "development": round(development),
        }

    def spared_tokens(self, examples: int, shared: int) -> int:
        """In one epoch, since the start that examples share is computed about once a batch."""
        settings = self.study.training
        batches = math.ceil(examples / settings.batch_size)
        return 0 if settings.prompt_loss else shared * (examples - batches)

    def shared_tokens(self, examples: Sequence[Example]) -> int:
        can_share = examples and shares_prefixes(self.chat.config)
        return shared_prefix([own.prompt for own in examples]) if can_share else 0

    @property
    def judged_targets(self) -> str:
        """A digest of those by whose loss halving judges it."""
        return self._development(chooses=True).targets_digest

    @property
    def _steps(self) -> int:
        settings = self.study.training
        return math.ceil(settings.epochs * math.ceil(self._examples().number / settings.batch_size))

    @property
    def _last_step(self) -> int:
        share = 1 if self.round is None else self.planned.stops[self.round]
        return round(share * self._steps)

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
        # A stop also keeps a checkpoint, with the weights again and Adam's two moments.
        copies = 1 if self.round is None else 4
        return 4 * weights * copies + _BYTES_A_HEADER_ENTRY * tensors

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
        if self.round is not None:
            judged = self._development(chooses=True).digest
            inputs["stop"] = {"step": self._last_step, "steps": self._steps, "judged": judged}
        return inputs

    def stored(self, store: Store) -> str | None:
        """Of a stop, only the loss is needed."""
        is_there = store.has_weights if self.round is None else store.trained
        return self.key if is_there(self.key) else None

    def check(self) -> None:
        require("fine-tuning", ["trl", "bitsandbytes"], "train")
        super().check()
        if ALL_LINEAR not in self.study.training.target_modules:
            self._targeted_layers()
        if self.runs_here:
            self._check_optimiser()
        warned = "warned", *self._development_name, self.study.training.keep
        self.memo.get(warned, self._warn_of_left_out)
        self._check_stops()

    def do(self, loaded: None, store: Store, attempt: Attempt) -> None:
        self._check_optimiser()
        # Someone who deleted only the weights has left a folder in the way.
        shutil.rmtree(store.folder("adapters", self.key), ignore_errors=True)
        try:
            self._train(store, attempt, self._start(store, attempt))
        except DivergedError as error:
            whole = replace(self, round=None).key
            store.note_divergence(whole, Divergence(id=self.id, **dict(error.so_far)))
            if self.round is None:
                raise
            log.warning(f"{self.name}: {error}")  # It is the whole adapter that has failed.
        finally:
            release_memory()
        store.note_adapter(self.key)
        for path in (path for stop in self.earlier for path in store.weight_files(stop.key)):
            store.discard(path)

    def _start(self, store: Store, attempt: Attempt) -> Path | None:
        for folder in (store.folder("adapters", stop.key) for stop in reversed(self.earlier)):
            if (folder / CHECKPOINT).is_dir():
                attempt.builds_on(read_stored(folder / RECORD, AdapterRecord))
                return folder / CHECKPOINT
        return None

    def _train(self, store: Store, attempt: Attempt, start: Path | None) -> None:
        train = with_torch(".training.trainer").train_adapter
        given = self.chat, self.examples(), self.study.training, self.precision, self.planned.seed
        development = self._development().examples
        with self._on_device(attempt), store.writing("adapters", self.key, attempt.folder) as out:
            kept = out, attempt.note, attempt.kept
            with tracking(self.study.tracking, store.tracking, *self._described()) as on_loss:
                measured = train(*given, *kept, development, on_loss, start, self._halt(out))
            record = AdapterRecord(
                **self._recorded(self.chat.files.source, attempt),
                **measured,
                weights_sha256=file_digest(out / WEIGHTS),
            )
            write_stored(out / RECORD, record)

    def _halt(self, out: Path) -> Halt | None:
        if self.round is None:
            return None
        return Halt(self._last_step, out / CHECKPOINT, self._development(chooses=True).examples)

    def _check_stops(self) -> None:
        steps = [0, *(stop._last_step for stop in self.earlier), self._steps]
        if len({*steps}) < len(steps):
            raise SpanrefError(
                f"{self.name}: its {self._steps} steps are too few to stop after each share in "
                "search.halving. Give it fewer rounds, or more steps."
            )
        for stop in self.earlier:
            with discreetly(restricted=self.is_restricted):
                _ = stop.inputs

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
        return "development", self.planned.setting, self.encoded_by

    def _development(self, *, chooses: bool = False) -> _Development:
        chooses = chooses or self.study.training.keep == "best"
        name = *self._development_name, chooses
        return self.memo.get(name, lambda: self._tokenise_development(chooses))

    def _tokenise_development(self, chooses: bool) -> _Development:
        """Where the loss chooses nothing, an evenly spaced sample keeps it cheap."""
        found = [encoder.development(strict=chooses) for encoder in self.teachers.values()]
        examples = [example for own in found for example in own.examples]
        left_out = [name for own in found for name in own.left_out]
        if chooses and not examples:
            tasks = listing(repr(source.task) for source in self.sources)
            key = "search.halving" if self.planned.stops else "training.keep: best"
            raise SpanrefError(
                f"task {tasks}: `{key}` chooses by the development loss, but the task has no "
                "development documents"
            )
        most = max(_LEAST_DEVELOPMENT_SAMPLE, self._examples().number // 4)
        if not chooses and len(examples) > most:
            examples = [examples[n * len(examples) // most] for n in range(most)]
        targets = digest([example.target for example in examples])
        tokens = sum(example.length for example in examples)
        in_passes = tokens - self.shared_tokens(examples) * (len(examples) - 1)
        return _Development(digest(examples), targets, in_passes, examples, left_out)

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
        number, shared = len(examples), self.shared_tokens(examples)
        return _Examples(
            digest(examples), number, prompts + targets, shared, targets / number, longest
        )
