"""An adapter of random weights, for trying an engine before any training."""

from pathlib import Path

from ...experiments.settings.training import Training
from ..libraries import with_torch
from ..store.keys import file_digest
from ..store.records import WEIGHTS
from ..store.store import Adapter
from .files import ModelFiles
from .layers import linear_layers, targeted

# Enough to change log-probabilities in 16 bits, and too little to overflow them.
_SCALE = 0.01


def random_adapter(files: ModelFiles, settings: Training, folder: Path) -> Adapter:
    """It has the rank and the layers that training with `settings` would give."""
    torch, rank = with_torch("torch"), settings.rank
    layers = targeted(linear_layers(files), settings.target_modules)
    chance, weights = torch.Generator().manual_seed(0), {}
    for name, inputs, outputs in layers:
        first, second = (f"base_model.model.{name}.lora_{part}.weight" for part in "AB")
        weights[first] = torch.randn(rank, inputs, generator=chance) / inputs**0.5
        weights[second] = torch.randn(outputs, rank, generator=chance) * _SCALE
    names = [layer.name for layer in layers]
    config = {"task_type": "CAUSAL_LM", "r": rank, "lora_alpha": rank, "target_modules": names}
    with_torch("peft").LoraConfig(**config).save_pretrained(folder)
    with_torch("safetensors.torch").save_file(weights, folder / WEIGHTS)
    return Adapter(folder, file_digest(folder / WEIGHTS))
