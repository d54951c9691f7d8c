"""The keys of a study file under `training`."""

from typing import Literal

from pydantic import Field, PositiveInt

from .sections import Section


class Training(Section):
    method: Literal["qlora", "lora"] = "qlora"
    rank: int = Field(default=64, ge=1, le=512)
    alpha: PositiveInt = 128
    dropout: float = Field(default=0.05, ge=0, lt=1)
    learning_rate: float = Field(default=2e-4, gt=0)
    schedule: Literal["cosine", "linear", "constant_with_warmup"] = "cosine"
    warmup: float = Field(default=0.03, ge=0, lt=1)
    epochs: float = Field(default=5.0, gt=0)
    batch_size: PositiveInt = 8
    max_tokens: PositiveInt = 8192

    keys_of_version_1 = (
        "method rank alpha dropout learning_rate schedule warmup epochs batch_size max_tokens"
    )
