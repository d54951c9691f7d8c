"""The keys of a study file under `training`."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, PositiveInt

from .sections import Section, as_list, distinct

ALL_LINEAR = "all-linear"


def _in_order(names: tuple[str, ...]) -> tuple[str, ...]:
    if ALL_LINEAR in names and len(names) > 1:
        raise ValueError(f"{ALL_LINEAR} stands alone")
    return tuple(sorted(distinct(list(names))))


_Modules = Annotated[tuple[str, ...], BeforeValidator(as_list), AfterValidator(_in_order)]
_Optimiser = Literal["adamw", "adamw-8bit", "paged-adamw", "paged-adamw-8bit", "adafactor", "sgd"]


class Training(Section):
    """How an adapter is trained."""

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
    target_modules: _Modules = (ALL_LINEAR,)
    rslora: bool = False
    dora: bool = False
    optimiser: _Optimiser = "adamw"
    weight_decay: float = Field(default=0.0, ge=0)
    max_grad_norm: float = Field(default=1.0, ge=0)
    prompt_loss: bool = False
    keep: Literal["last", "best"] = "last"

    keys_of_version_1 = always_stored = (
        "method rank alpha dropout learning_rate schedule warmup epochs batch_size max_tokens"
    )
