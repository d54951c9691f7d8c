"""The layers that an adapter can change, known without loading any weights."""

from collections.abc import Sequence
from typing import NamedTuple

from ...corpora import SpanrefError
from ...corpora.errors import unknown
from ...experiments.settings.training import ALL_LINEAR
from ..libraries import with_torch
from .files import ModelFiles


class Layer(NamedTuple):
    name: str
    inputs: int
    outputs: int

    def is_called(self, name: str) -> bool:
        """As in peft, any ending of its dotted name will do."""
        return f".{self.name}".endswith(f".{name}")


def linear_layers(files: ModelFiles, *, with_output: bool = False) -> list[Layer]:
    torch, transformers = with_torch("torch"), with_torch("transformers")
    try:
        config = transformers.AutoConfig.from_pretrained(files.folder)
        with torch.device("meta"):
            model = transformers.AutoModelForCausalLM.from_config(config)
    except ValueError as error:
        raise SpanrefError(f"model {files.source}: {str(error).splitlines()[0]}") from None
    layers, left_out = [], None if with_output else model.get_output_embeddings()
    for name, module in model.named_modules():
        if isinstance(module, transformers.Conv1D):
            layers.append(Layer(name, *module.weight.shape))
        elif isinstance(module, torch.nn.Linear) and module is not left_out:
            layers.append(Layer(name, module.in_features, module.out_features))
    return layers


def targeted(layers: Sequence[Layer], names: Sequence[str]) -> list[Layer]:
    """peft would pass over a name that matches nothing, as long as another one matches."""
    if ALL_LINEAR in names:
        return list(layers)
    for name in names:
        if not any(layer.is_called(name) for layer in layers):
            known = {ALL_LINEAR, *(layer.name.rpartition(".")[2] for layer in layers)}
            raise SpanrefError(f"training.target_modules: {unknown('linear layer', name, known)}")
    return [layer for layer in layers if any(map(layer.is_called, names))]
