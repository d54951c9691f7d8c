"""record.json: what a finished job was made from, where, and at what cost."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, model_validator, with_config
from typing_extensions import TypedDict

RECORD = "record.json"
GENERATIONS = "generations.jsonl"
PREDICTIONS = "predictions.jsonl"
WITHHELD = "withheld.json"  # In a pack, in the place of generations on a restricted corpus.
DOCUMENTS = "documents.jsonl"
WEIGHTS = "adapter_model.safetensors"
CHECKPOINT = "checkpoint"  # Beside the weights of a training that halving stopped.


@with_config(ConfigDict(extra="allow"))
class _Training(TypedDict):
    method: str
    epochs: float


@with_config(ConfigDict(extra="allow"))
class _Stop(TypedDict):
    step: int
    steps: int


@with_config(ConfigDict(extra="allow"))
class Inputs(TypedDict, total=False):
    """All that a job's key digests. Only the fields that are read back are declared."""

    model_revision: str | None
    template: str
    precision: str | None
    training: _Training
    stop: _Stop
    engine: str
    adapter: str | None
    given_adapter: dict[str, str]
    limit: int
    tagger: dict[str, Any]


class JobRecord(BaseModel):
    id: str
    model: str
    inputs: Inputs
    finished: str
    hardware: str
    versions: dict[str, str]
    threads: int | None = None
    attempts: int = 1
    seconds: float | None


class Losses(BaseModel):
    """A training's losses.

    `losses` has one for each step. The development loss is by the step that ended an epoch.
    """

    losses: list[float]
    development_losses: dict[int, float] = {}
    development_examples: int = 0


class Divergence(Losses):
    """Training that broke down after these losses. The same job is not tried again."""

    id: str


class AdapterRecord(JobRecord, Losses):
    """The record of a trained adapter.

    `kept_step` is given where the weights are those of the best epoch. `skipped_steps` changed no
    weight, because their gradient overflowed float16. A training that halving stopped has its
    `loss_at_stop`, on the whole development set.
    """

    examples: int
    prompt_tokens: int
    target_tokens: int
    examples_a_pass: int = 1
    fused_kernels: list[str] = []
    skipped_steps: int = 0
    kept_step: int | None = None
    loss_at_stop: float | None = None
    weights_sha256: str

    @property
    def timed_tokens(self) -> float | None:
        """The tokens that its seconds went on."""
        if not (training := self.inputs.get("training")):
            return None
        share = stop["step"] / stop["steps"] if (stop := self.inputs.get("stop")) else 1
        return (self.prompt_tokens + self.target_tokens) * training["epochs"] * share


class RunRecord(JobRecord):
    """A run stores either generations or spans.

    An earlier release counted the `cut_prompts` of a server, and did not mark their answers.
    """

    prompt_tokens: int | None = None
    output_tokens: int | None = None
    reasoning_tokens: int | None = None
    cut_prompts: int = 0
    generations_sha256: str | None = None
    penalties_sent: dict[str, float] | None = None
    training_seconds: float | None = None
    illegal_transitions: int | None = None
    other_labels: int | None = None
    predictions_sha256: str | None = None

    @property
    def timed_tokens(self) -> float | None:
        return self.output_tokens

    @property
    def output(self) -> tuple[str, str | None]:
        """The name of its file, and that file's digest."""
        if self.predictions_sha256:
            return PREDICTIONS, self.predictions_sha256
        return GENERATIONS, self.generations_sha256

    @model_validator(mode="after")
    def _has_output(self) -> Self:
        if not self.output[1]:
            raise ValueError("it has neither generations_sha256 nor predictions_sha256")
        return self


class CorpusRecord(BaseModel):
    documents_sha256: str


class Trained(BaseModel):
    """What the runs of an adapter need to know of it. This outlasts the adapter's folder."""

    weights_sha256: str
    loss_at_stop: float | None = None
    seconds: float | None = None
    hardware: str | None = None
    versions: dict[str, str] | None = None
