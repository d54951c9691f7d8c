"""What the taggers that start from a model's weights have in common."""

from functools import cached_property
from typing import Annotated, Any, ClassVar

from pydantic import BeforeValidator

from ...experiments.settings.files import beside_its_file
from ...experiments.settings.models import Model
from ..libraries import versions
from ..models import hardware
from ..models.files import TRANSFORMERS, Layout, ModelFiles, locate
from .base import AnyTagger


def _hub_id_or_folder(path: Any) -> Any:
    here = isinstance(path, str) and beside_its_file(path).is_dir()
    return str(beside_its_file(path)) if here else path


HubIdOrFolder = Annotated[str, BeforeValidator(_hub_id_or_folder)]


class Pretrained(AnyTagger):
    """A tagger whose runs are keyed by its model's revision, wherever the model lies."""

    model: HubIdOrFolder = ""
    revision: str | None = None

    layout: ClassVar[Layout] = TRANSFORMERS
    needs_device = True

    @cached_property
    def files(self) -> ModelFiles:
        return locate(Model(name=self.model, path=self.model, revision=self.revision), self.layout)

    def inputs(self) -> dict[str, Any]:
        inputs = super().inputs()
        inputs.pop("model", None)
        inputs.pop("revision", None)
        return inputs | {"model_revision": self.files.revision}

    def model_name(self) -> str:
        return self.model

    def environment(self) -> dict[str, Any]:
        found = hardware.environment()
        return found | {"versions": found["versions"] | versions(self.libraries)}

    def fetch(self) -> None:
        self.files.fetch_weights()
