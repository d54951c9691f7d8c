"""Settings that the model libraries must see before they are imported."""

import os
from collections.abc import Sequence
from importlib.util import find_spec

from ..corpora import SpanrefError

_DEFAULTS = {
    # Studies hold clinical text, so nothing reports home unless the user's environment says so.
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "VLLM_NO_USAGE_STATS": "1",
    "VLLM_LOGGING_LEVEL": "WARNING",
    "VLLM_LOGGING_STREAM": "ext://sys.stderr",
    # A forked worker cannot use the CUDA context or the threads that training left behind.
    "VLLM_WORKER_MULTIPROC_METHOD": "spawn",
}


def require(purpose: str, libraries: Sequence[str], extra: str) -> None:
    if missing := [name for name in libraries if find_spec(name) is None]:
        raise SpanrefError(
            f"{purpose} needs {', '.join(missing)}. Install spanref with its {extra} extra: "
            f'pip install ".[{extra}]"'
        )


def set_up_libraries(*, training: bool) -> None:
    needed = ["torch", "transformers", "peft", *(["trl", "bitsandbytes"] if training else [])]
    require("running a model", needed, "train")
    for name, value in _DEFAULTS.items():
        os.environ.setdefault(name, value)

    from huggingface_hub import constants
    from transformers.utils import logging

    # A notebook may have imported the hub, which reads this variable once, before now.
    if os.environ["HF_HUB_DISABLE_TELEMETRY"] == "1":
        constants.HF_HUB_DISABLE_TELEMETRY = True
    logging.disable_progress_bar()
