"""How much memory a pass will need, and how much there is."""

from pathlib import Path
from typing import Any, NamedTuple

import psutil
import torch

from ..prompting.encoding import Example
from .loss import Loss, plain_loss
from .packing import Row, pack

_CGROUPS, _OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
# The logits, their log-softmax and the gradient of each are all alive at once, in float32.
_BYTES_A_LOGIT = 16
_PROBE_TOKENS = 8


class Footprint(NamedTuple):
    """Bytes for each token of a row, without and with recomputation, and for each with a loss."""

    kept: float
    recomputed: float
    logits: float

    def of(self, row: Row, *, recompute: bool) -> float:
        each = self.recomputed if recompute else self.kept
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
    held = psutil.Process().memory_info().rss
    return min([psutil.virtual_memory().available, *(most - held for most in _cgroup_limits())])


def _cgroup_limits() -> list[int]:
    """A container or a Slurm job is killed at its own limit, whatever the machine has."""
    files = []
    for line in _OWN_CGROUPS.read_text().splitlines() if _OWN_CGROUPS.exists() else []:
        _, controllers, path = line.split(":", 2)
        name = "memory.limit_in_bytes" if controllers else "memory.max"  # Versions 1 and 2.
        group = Path(path.lstrip("/"))
        files += [_CGROUPS / controllers / folder / name for folder in (group, *group.parents)]
    limits = [file.read_text().strip() for file in files if file.is_file()]
    return [int(limit) for limit in limits if limit.isdigit()]
