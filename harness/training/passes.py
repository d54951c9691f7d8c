"""Taking a batch through the model in as few passes as memory allows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from transformers import GradientCheckpointingLayer

from ...corpora import SpanrefError
from ...corpora.errors import log
from ..models.hardware import release_memory, trim_heap
from ..prompting.encoding import Example, shared_prefix
from .kernels import choose_kernels
from .memory import free_bytes, measure_footprint
from .packing import PackedRow, fill_rows

# Longer rows would only take more memory: these already keep the device busy.
_TOKENS_A_PASS = {"cpu": 1024, "cuda": 8192}
_TOKENS_A_NOTCH = 512
# What is left over is for the allocator's waste and, on a CPU, for other processes.
_SHARE_OF_MEMORY = {"cpu": 0.5, "cuda": 0.8}
# However much a machine has free, a 3B model then trains within 16 GB.
_MOST_KEPT_ON_A_CPU = 5e9
# After a smaller pass, taking the pages back would cost more than it saves.
_WORTH_TRIMMING = 3e9
# A weight's gradient and Adam's two moments, in float32.
_BYTES_A_TRAINED_WEIGHT = 12


@dataclass
class Budget:
    """How passes are filled, and the most examples that one has had.

    `tokens` does not count the prefix that a row's examples share.
    """

    tokens: int
    always_recompute: bool = False
    examples_a_pass: int = 1


class Passes:
    """Runs batches through a model, in rows that fit its device.

    Unless its attention is `packed`, a row is one example. `on_pass` hears each row's examples'
    tokens, once they are learned.
    """

    def __init__(
        self,
        model: Any,
        examples: Sequence[Example],
        on_pass: Callable[[int], None],
        *,
        packed: bool,
    ) -> None:
        self._model, self._on_pass, kind = model, on_pass, model.device.type
        self._loss, self.kernels = choose_kernels(model, examples[0], packed=packed)
        model.train()
        with torch.random.fork_rng([model.device] if kind == "cuda" else []):
            self._footprint = measure_footprint(model, self._loss)
        self._layers = _recomputable_layers(model)
        trained = sum(weight.numel() for weight in model.parameters() if weight.requires_grad)
        self._free = free_bytes(model.device) - _BYTES_A_TRAINED_WEIGHT * trained
        self._room = _SHARE_OF_MEMORY[kind] * self._free
        tokens = _TOKENS_A_PASS[kind]
        # What a CPU has free varies from run to run, and must not move the last bits of a sum.
        if kind == "cuda":
            fit = self._room / (self._footprint.kept + self._footprint.logits)
            fit -= shared_prefix([example.prompt for example in examples])
            tokens = min(tokens, max(int(fit) // _TOKENS_A_NOTCH * _TOKENS_A_NOTCH, 0))
        self.budget = Budget(tokens if packed else 0)

    def learn(self, batch: Sequence[Example], backward: Callable[[Any], None]) -> torch.Tensor:
        """Leaves the gradient of the mean loss of the batch's target tokens, and returns that."""
        self._model.train()
        return self._mean_loss(batch, self.budget, backward)

    def evaluate(self, examples: Sequence[Example]) -> float:
        """It draws no random number and leaves the budget as it is, so training is unchanged."""
        self._model.eval()
        with torch.no_grad():
            return self._mean_loss(examples, replace(self.budget), lambda loss: None).item()

    def _mean_loss(
        self, examples: Sequence[Example], budget: Budget, backward: Callable[[Any], None]
    ) -> torch.Tensor:
        # Every target token weighs the same, however the examples are divided.
        count = sum(len(example.target) for example in examples)
        while True:
            total, rows = (
                torch.zeros((), device=self._model.device),
                fill_rows(examples, budget.tokens),
            )
            for row in rows:
                kept = 0 if budget.always_recompute else self._layers_to_keep(row)
                if (loss := self._try(row, count, backward, kept)) is None:
                    self._make_room(row, budget, recomputed=not kept)
                    break
                total += loss
                if self._needs(row, kept) > _WORTH_TRIMMING:
                    trim_heap()
                if self._model.training:
                    self._on_pass(row.unpacked_length)
            else:
                budget.examples_a_pass = max(budget.examples_a_pass, *(r.examples for r in rows))
                return total

    def _layers_to_keep(self, row: PackedRow) -> int:
        """How many layers have room to keep their activations. The others compute them twice."""
        room, device = self._room, self._model.device
        if device.type == "cpu":  # Other workers may have started since. No result depends on it.
            room = min(room, _SHARE_OF_MEMORY["cpu"] * free_bytes(device), _MOST_KEPT_ON_A_CPU)
        counts = range(len(self._layers), 0, -1)
        return next((kept for kept in counts if self._needs(row, kept) <= room), 0)

    def _needs(self, row: PackedRow, kept: int) -> float:
        share = kept / len(self._layers) if self._layers else 1
        return self._footprint.of(row, share if self._model.training else 0)

    def _try(
        self, row: PackedRow, count: int, backward: Callable[[Any], None], kept: int
    ) -> torch.Tensor | None:
        """None if memory ran out or, on a CPU, where that kills the process, if it would."""
        most = self._room if row.examples > 1 else self._free
        if self._model.device.type == "cpu" and self._needs(row, kept) > most:
            return None
        # The last layers keep theirs, which are freed before the first are computed again.
        for number, layer in enumerate(reversed(self._layers)):
            layer.gradient_checkpointing = number >= kept
        try:
            loss = self._loss(self._model, row) / count
            backward(loss)
        except (RuntimeError, MemoryError) as error:
            if _is_lack_of_memory(error):
                return None
            raise
        return loss.detach()

    def _make_room(self, row: PackedRow, budget: Budget, *, recomputed: bool) -> None:
        if recomputed and row.examples == 1:
            raise SpanrefError(
                f"out of memory: one example of {len(row.ids)} tokens does not fit, even with its "
                "activations recomputed. Free the device, set a smaller `window`, or use a smaller "
                "model."
            )
        self._model.zero_grad()  # The batch starts again.
        release_memory()
        budget.tokens, budget.always_recompute = min(budget.tokens, len(row.ids)) // 2, True
        log.warning(
            f"A pass of {len(row.ids)} tokens does not fit in memory. The same batch goes on in "
            "shorter passes, with activations recomputed."
        )


def _recomputable_layers(model: Any) -> list[Any]:
    """Each of them recomputes its activations while its `gradient_checkpointing` is set."""
    if not model.supports_gradient_checkpointing:
        return []
    # transformers renamed it within the range of versions that vLLM's releases need.
    getattr(model, "activation_checkpointing_enable", model.gradient_checkpointing_enable)()
    model.disable_input_require_grads()  # Only the reentrant kind of checkpoint needs that hook.
    return [layer for layer in model.modules() if isinstance(layer, GradientCheckpointingLayer)]


def _is_lack_of_memory(error: Exception) -> bool:
    """cuBLAS, Triton and the CPU's allocator each report it in words of their own."""
    signs = ("out of memory", "alloc_failed", "can't allocate memory")
    is_named = any(sign in str(error).lower() for sign in signs)
    return is_named or isinstance(error, torch.OutOfMemoryError | MemoryError)
