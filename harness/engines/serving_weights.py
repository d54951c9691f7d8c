"""A base model's weights as the transformers engine holds them, and the room that they leave."""

from typing import Any

import torch
from safetensors import safe_open

from ..models.chat import Chat
from ..models.families import shares_prefixes
from ..models.hardware import device, trim_heap
from ..models.layers import linear_layers
from ..models.weights import load_base

# Sizes decide, and not the memory that is free, so that a resumed run repeats an unbroken one.
_LARGE = 10**9
_CACHE_BYTES_ON_A_CPU = 5 * 10**9
# A pass of this many weights times tokens takes two cores some ten seconds.
_WORK_A_PASS_ON_A_CPU = 8 * 10**11
_FEWEST_TOKENS_A_PASS, _TOKENS_A_PASS_ON_A_GPU = 128, 16384
_TILE = 256
_NARROW = {"BF16": "bfloat16", "F16": "float16"}


class ServedBase:
    """A loaded base model. A large one is never copied, and on a CPU it stays in 16 bits."""

    def __init__(self, chat: Chat, precision: str) -> None:
        layers = linear_layers(chat.files, with_output=True)
        self._weights = sum(layer.inputs * layer.outputs for layer in layers)
        self._config, self._bytes = chat.config, getattr(torch, precision).itemsize
        self._on_cpu, is_large = device() == "cpu", self._weights > _LARGE
        # Merging is faster, but it takes a copy, and in 16 bits it would round small updates away.
        self.merges = precision == "float32" and not is_large
        saves = (
            is_large and self._on_cpu and precision == "float32" and shares_prefixes(chat.config)
        )
        trim_heap()  # A training may have just ended in this process.
        if stored := saves and _narrow_precision(chat):
            self.model: Any = _widening(load_base(chat.files, stored, nf4=False))
        else:
            self.model = load_base(chat.files, precision, nf4=False)
        lay_out_for_decoding(self.model)
        trim_heap()
        # That may untie the output layer, which peft would warn of at each merge.
        self.model.config.tie_word_embeddings = False

    @property
    def tokens_a_pass(self) -> int:
        if not self._on_cpu:
            return _TOKENS_A_PASS_ON_A_GPU
        return max(_FEWEST_TOKENS_A_PASS, _WORK_A_PASS_ON_A_CPU // self._weights)

    def rows_that_fit(self, tokens: int) -> int:
        """How many rows of so many tokens a batch has room for. It always has room for one."""
        room = _CACHE_BYTES_ON_A_CPU
        if not self._on_cpu:
            whole = torch.cuda.get_device_properties(0).total_memory
            room = (whole - self._weights * self._bytes) // 2
        config = self._config
        heads = getattr(config, "num_attention_heads", 1)
        key_heads = getattr(config, "num_key_value_heads", None) or heads
        head_size = getattr(config, "head_dim", None) or config.hidden_size // heads
        a_token = 2 * config.num_hidden_layers * key_heads * head_size * self._bytes
        return max(1, room // (tokens * a_token))


def lay_out_for_decoding(model: Any) -> None:
    """A CPU multiplies a few rows by a matrix about twice as fast if it is stored by columns."""
    for module in model.modules():
        if type(module) is torch.nn.Linear and module.weight.is_cpu:
            module.weight = torch.nn.Parameter(module.weight.T.contiguous().T, requires_grad=False)


class _WideningLinear(torch.nn.Linear):
    """A layer that keeps 16-bit weights and multiplies in float32, which gives the same sums.

    It widens a tile at a time, which then stays in the processor's cache.
    """

    def __init__(self, narrow: torch.nn.Linear) -> None:
        torch.nn.Module.__init__(self)
        self.in_features, self.out_features = narrow.in_features, narrow.out_features
        self.register_parameter("bias", narrow.bias)
        for number, tile in enumerate(narrow.weight.data.split(_TILE)):
            self.register_buffer(f"tile_{number}", tile.T.contiguous(), persistent=False)

    @property
    def weight(self) -> torch.Tensor:  # pyright: ignore[reportIncompatibleVariableOverride]
        """peft reads it."""
        return torch.cat([*self.buffers()], 1).T.float()

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        output = torch.cat([input @ tile.float() for tile in self.buffers()], -1)
        return output if self.bias is None else output + self.bias


def _widening(model: Any) -> Any:
    for name in [name for name, layer in model.named_modules() if type(layer) is torch.nn.Linear]:
        model.set_submodule(name, _WideningLinear(model.get_submodule(name)))
    for parameter in model.parameters():
        parameter.data = parameter.data.float()
    embeddings = model.get_input_embeddings()
    if hasattr(embeddings, "scalar_embed_scale"):  # Gemma's was rounded as it was loaded.
        embeddings.embed_scale = torch.tensor(embeddings.scalar_embed_scale)
    return model


def _narrow_precision(chat: Chat) -> str | None:
    """The 16-bit type in which all the model's weights are stored, if there is one."""
    kinds = set()
    for file in chat.files.folder.glob("*.safetensors"):
        with safe_open(file, "pt") as stored:
            kinds |= {stored.get_slice(name).get_dtype() for name in stored.keys()}  # noqa: SIM118
    return _NARROW.get(kinds.pop()) if len(kinds) == 1 else None
