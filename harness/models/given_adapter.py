"""An adapter that was trained elsewhere, checked against the model that is to serve it."""

import re
from pathlib import Path
from typing import Any, NamedTuple

from ...corpora import SpanrefError
from ...corpora.errors import log
from ...experiments.settings.adapter_folder import CONFIG, PeftConfig, read_config, read_taught
from ..libraries import with_torch
from ..store.keys import digest, file_digest
from ..store.records import WEIGHTS
from ..store.store import Adapter
from .files import ModelFiles
from .layers import linear_layers

_MATRIX = re.compile(r"base_model\.model\.(?P<layer>.+)\.lora_(?P<side>[AB])\.weight")


class GivenAdapter(NamedTuple):
    """An adapter trained elsewhere. `digests` are those of its weights and its config."""

    served: Adapter
    config: PeftConfig
    digests: dict[str, str]


def digests_of(folder: Path) -> dict[str, str]:
    if not (folder / WEIGHTS).is_file():
        raise SpanrefError(f"{folder}: no {WEIGHTS} here. Save the adapter as safetensors.")
    return {"weights": file_digest(folder / WEIGHTS), "config": file_digest(folder / CONFIG)}


def given_adapter(folder: Path, files: ModelFiles) -> GivenAdapter:
    config, digests = read_config(folder), digests_of(folder)
    _check_shapes(folder, files)
    _check_base(folder, config.base_model_name_or_path, files)
    return GivenAdapter(Adapter(folder, digest(digests)), config, digests)


def _check_shapes(folder: Path, files: ModelFiles) -> None:
    """peft only warns of a matrix that it cannot place, and the rest would then be served."""
    layers = {layer.name: layer for layer in linear_layers(files, with_output=True)}
    safetensors: Any = with_torch("safetensors")
    try:
        with safetensors.safe_open(folder / WEIGHTS, "pt") as weights:
            shapes = {name: weights.get_slice(name).get_shape() for name in weights.keys()}  # noqa: SIM118
    except safetensors.SafetensorError as error:
        raise SpanrefError(f"{folder / WEIGHTS}: it is damaged ({error})") from None
    for name, shape in shapes.items():
        if matrix := _MATRIX.fullmatch(name):
            layer = layers.get(matrix["layer"])
            fits = layer and (
                layer.inputs == shape[1] if matrix["side"] == "A" else layer.outputs == shape[0]
            )
            if not fits:
                raise SpanrefError(
                    f"{folder}: this adapter is for another base model. {files.source} has no "
                    f"layer {matrix['layer']}{' of its size' if layer else ''}."
                )


def _check_base(folder: Path, base: str | None, files: ModelFiles) -> None:
    """A model with the same shapes and other weights would score badly, and raise no error."""
    taught = read_taught(folder)
    if not base or (taught and taught.model_digest == files.revision):
        return
    if base == files.source:
        if taught:
            raise SpanrefError(f"{folder}: {base} is not at the revision that it was trained on")
        return
    trained = f"{folder}: this adapter was trained on {base}, and the study has {files.source}"
    # A folder may be a copy of any model, but the hub's names can be compared.
    if not (Path(files.source).is_dir() or Path(base).is_absolute()):
        raise SpanrefError(f"{trained}. If those are the same weights, change its {CONFIG}.")
    if taught and Path(files.source).is_dir() and Path(base).is_absolute():
        raise SpanrefError(f"{trained}, whose files differ")
    log.warning(f"{trained}. Make sure that those are the same weights.")
