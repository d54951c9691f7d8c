"""Importing the model libraries, and the versions that an install has."""

import logging
import os
import platform
import warnings
from collections.abc import Collection
from contextlib import suppress
from importlib import import_module, metadata
from typing import Any

from ..corpora.parsing.extras import require

_DEFAULTS = {
    # Studies hold clinical text, so nothing reports home unless the user's environment says so.
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "VLLM_NO_USAGE_STATS": "1",
    "VLLM_LOGGING_LEVEL": "WARNING",
    "VLLM_LOGGING_STREAM": "ext://sys.stderr",
    # A forked worker cannot use the CUDA context or the threads that training left behind.
    "VLLM_WORKER_MULTIPROC_METHOD": "spawn",
    # Greedy decoding has no use for that sampler, which may need nvcc to compile when first used.
    "VLLM_USE_FLASHINFER_SAMPLER": "0",
    # On a CPU, a large tensor is made several times as fast from huge pages.
    "THP_MEM_ALLOC_ENABLE": "1",
}


def with_torch(module: str) -> Any:
    """Imports a model library, or a module of the harness such as `.training.trainer`.

    All that needs torch is reached through here. So the rest runs without it, and the libraries
    see our settings before they are first imported.
    """
    require("running a model", ["torch", "transformers", "peft"], "train")
    for name, value in _DEFAULTS.items():
        os.environ.setdefault(name, value)
    # A notebook may have imported the hub, which reads this variable once, before now.
    if os.environ["HF_HUB_DISABLE_TELEMETRY"] == "1":
        vars(import_module("huggingface_hub.constants"))["HF_HUB_DISABLE_TELEMETRY"] = True
    # On some CPUs it warns that it lacks an inference kernel, which spanref never uses.
    logging.getLogger("bitsandbytes.backends.cpu.ops").setLevel(logging.ERROR)
    # peft mends this itself for the layers of GPT-2.
    warnings.filterwarnings("ignore", "fan_in_fan_out is set to")
    import_module("transformers.utils.logging").disable_progress_bar()
    return import_module(module, __package__)


def cpu_environment(libraries: Collection[str]) -> dict[str, Any]:
    hardware = f"{platform.machine()} CPU, {os.cpu_count()} cores"
    return {"hardware": hardware, "versions": versions(libraries)}


def versions(libraries: Collection[str]) -> dict[str, str]:
    found = {"python": platform.python_version()}
    for name in sorted({"spanref", *libraries}):
        with suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(name)
    return found
