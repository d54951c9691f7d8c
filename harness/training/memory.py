"""How much memory a pass will need, and how much there is."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil
import torch

from ..prompting.encoding import Example
from .loss import Loss, plain_loss
from .packing import PackedRow, pack

_CGROUPS, _OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
# The logits, their log-softmax and the gradient of each are all alive at once, in float32.
_BYTES_A_LOGIT = 16
_PROBE_TOKENS = 8


class Footprint(NamedTuple):
    """The memory that a pass takes, in bytes a token."""

    kept: float  # If every layer keeps its activations.
    recomputed: float  # If none does.
    logits: float  # In addition, for a token with a loss.

    def of(self, row: PackedRow, share_kept: float) -> float:
        each = self.recomputed + share_kept * (self.kept - self.recomputed)
        return each * len(row.ids) + self.logits * row.supervised


def measure_footprint(model: Any, loss: Loss) -> Footprint:
    """From what autograd keeps of two short rows, so it holds for any architecture and adapter."""
    short, longer = (_kept_bytes(model, loss, n * _PROBE_TOKENS) for n in (1, 2))
    kept, config = (longer - short) / _PROBE_TOKENS, model.config.get_text_config()
    layers = config.num_hidden_layers
    inputs = layers * config.hidden_size * model.dtype.itemsize
    # Recomputing keeps each layer's input, and one layer's activations with their gradients.
    recomputed = min(kept, inputs + 2 * kept / layers)
    logits = _BYTES_A_LOGIT * config.vocab_size if loss is plain_loss else 0
    return Footprint(kept, recomputed, logits)


def _kept_bytes(model: Any, loss: Loss, tokens: int) -> int:
    storages = {}

    def note(tensor: torch.Tensor) -> None:
        # Holding it keeps a later tensor from getting the same address.
        storages[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage()

    with torch.autograd.graph.saved_tensors_hooks(note, lambda nothing: nothing):
        loss(model, pack([Example([0] * tokens, [0])]))
    return sum(storage.nbytes() for storage in storages.values())


def free_bytes(device: torch.device) -> int:
    """What torch has only cached is free. So are the pages of files that the system has read."""
    if device.type == "cuda":
        cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        return torch.cuda.mem_get_info(device)[0] + cached
    return min([psutil.virtual_memory().available, *_free_in_cgroups()])


def _free_in_cgroups() -> Iterator[int]:
    """A container or a Slurm job is killed at its own limit, whatever the machine has."""
    for line in _OWN_CGROUPS.read_text().splitlines() if _OWN_CGROUPS.exists() else []:
        _, controllers, path = line.split(":", 2)
        # Only version 1 of cgroups names controllers.
        most, held = ("limit_in_bytes", "total_rss") if controllers else ("max", "anon")
        own = Path(path.lstrip("/"))
        for group in (_CGROUPS / controllers / folder for folder in (own, *own.parents)):
            with suppress(OSError, ValueError, KeyError):  # It sets no limit.
                usage = dict(map(str.split, (group / "memory.stat").read_text().splitlines()))
                yield int((group / f"memory.{most}").read_text()) - int(usage[held])
