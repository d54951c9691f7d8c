"""Finding a model's files, on disk or on the Hugging Face hub, at one fixed revision."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ...corpora import SpanrefError
from ...corpora.errors import log
from ...experiments.settings.models import Model
from ..libraries import with_torch
from ..store.keys import digest, file_digest

_SMALL_FILES = ["*.json", "*.txt", "*.jinja", "*.model"]
# Some repositories keep other exports of the same weights in folders.
_SUBFOLDERS = ["*/*"]


class Layout(NamedTuple):
    """The name of a model's configuration, and the patterns of its weights, the preferred first."""

    config: str
    weights: tuple[str, ...]


TRANSFORMERS = Layout("config.json", ("*.safetensors",))


@dataclass(frozen=True)
class ModelFiles:
    """A model's files on this machine."""

    source: str
    folder: Path
    revision: str  # The hub's commit or, for a folder, a digest of its files.
    layout: Layout

    def fetch_weights(self) -> None:
        is_remote = not Path(self.source).is_dir()
        if is_remote and not any(map(self._has, self.layout.weights)):
            log.info(f"Downloading the weights of {self.source}.")
        for pattern in self.layout.weights:
            if is_remote:
                _download(self.source, self.revision, self.layout.config, [pattern])
            if self._has(pattern):
                return
        expected = " or ".join(self.layout.weights)
        raise SpanrefError(f"model {self.source}: it has no weights named {expected}")

    def _has(self, pattern: str) -> bool:
        return any(self.folder.glob(pattern))


def locate(model: Model, layout: Layout = TRANSFORMERS) -> ModelFiles:
    """Fetches the configuration and the tokenizer only, which is enough to meet a gate."""
    folder = Path(model.path)
    if folder.is_dir():
        patterns = [*_SMALL_FILES, *layout.weights]
        files = {path.name: file_digest(path) for p in patterns for path in folder.glob(p)}
        revision = digest(files)
    elif folder.is_absolute():
        raise SpanrefError(
            f"model {model.path}: no such folder. Was it moved, or its disk unmounted?"
        )
    else:
        folder = _download(model.path, model.revision, layout.config, _SMALL_FILES)
        revision = folder.name
    if not (folder / layout.config).is_file():
        raise SpanrefError(f"model {model.path}: it has no {layout.config}")
    return ModelFiles(model.path, folder, revision, layout)


def _download(source: str, revision: str | None, config: str, patterns: list[str]) -> Path:
    hub, errors = with_torch("huggingface_hub"), with_torch("huggingface_hub.errors")
    try:
        # A mirror may describe a newer commit than the one whose files it has.
        commit = Path(hub.hf_hub_download(source, config, revision=revision)).parent.name
        return Path(
            hub.snapshot_download(
                source, revision=commit, allow_patterns=patterns, ignore_patterns=_SUBFOLDERS
            )
        )
    except errors.RemoteEntryNotFoundError:
        cause = f"it has no {config}"
    except errors.GatedRepoError:
        cause = (
            f"it is gated. Accept its terms at https://huggingface.co/{source}, "
            "then run `hf auth login` or set HF_TOKEN."
        )
    except errors.RevisionNotFoundError:
        cause = f"it has no revision {revision!r}."
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        cause = "no such folder, and no such model on the hub. A private one needs `hf auth login`."
    except OSError as error:
        cause = (
            "it is not in the cache and could not be downloaded. If it is gated or private, "
            f"run `hf auth login`. ({str(error.__cause__ or error).strip().splitlines()[0]})"
        )
    raise SpanrefError(f"model {source}: {cause}")
