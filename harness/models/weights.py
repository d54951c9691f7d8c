"""Loading a base model on the device at hand."""

from typing import Any

import torch
from transformers import AutoModelForCausalLM, BitsAndBytesConfig

from .files import ModelFiles
from .hardware import device


def load_base(files: ModelFiles, precision: str, *, nf4: bool) -> Any:
    dtype = getattr(torch, precision)
    options: dict[str, Any] = {}
    if nf4:
        options["quantization_config"] = BitsAndBytesConfig(
            load_in_4bit=True,
            bnb_4bit_quant_type="nf4",
            bnb_4bit_use_double_quant=True,
            bnb_4bit_compute_dtype=dtype,
        )
    model: Any = AutoModelForCausalLM.from_pretrained(
        files.folder, dtype=dtype, device_map={"": device()}, **options
    )
    for module in model.modules():
        # On some CPUs bitsandbytes repacks weights for inference, which corrupts later gradients.
        if hasattr(module, "support_avx512bf16_for_cpu"):
            module.support_avx512bf16_for_cpu = False
    return model
