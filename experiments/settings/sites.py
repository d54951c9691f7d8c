"""What each Slurm job asks for: the keys of a site file, and of `slurm` in a study."""

from typing import Annotated, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
)

from .files import merged
from .sections import Section, as_list

# The order of jobs, their logs and their requeueing rest on these.
_OURS = ("array", "dependency", "job-name", "kill-on-invalid-dep", "output", "signal", "time")


def _not_ours(options: dict[str, str]) -> dict[str, str]:
    named = {key.lstrip("-").replace("_", "-"): value for key, value in options.items()}
    if ours := [key for key in named if key in _OURS]:
        advice = "use `minutes`" if ours[0] == "time" else "remove it"
        raise ValueError(f"spanref sets --{ours[0]} itself; {advice}")
    return named


class Resources(Section):
    partition: str | None = None
    account: str | None = None
    gpus: NonNegativeInt = Field(default=1, le=1)
    cpus: PositiveInt = 4
    memory_gb: PositiveInt | None = None
    # A job is told to requeue up to two and a half minutes before its limit.
    minutes: int = Field(default=240, ge=3)
    at_once: PositiveInt = 64
    runs_a_job: PositiveInt = 12
    setup: Annotated[list[str], BeforeValidator(as_list)] = []
    sbatch: Annotated[dict[str, str], AfterValidator(_not_ours)] = {}


class Device(Section):
    """A site's kind of device. `name` is a part of what it calls itself; the rest are its peaks."""

    name: str = Field(min_length=1)
    teraflops: PositiveFloat
    gigabytes_a_second: PositiveFloat


class Site(Resources):
    device: Device | None = None
    precision: Literal["bfloat16", "float32"] | None = None
    train: Resources = Resources()
    generate: Resources = Resources()

    def under(self, study: "Site | None") -> "Site":
        """Whatever the study sets wins, also over what the site sets for one kind of job."""
        if study is None:
            return self
        kinds = {
            verb: merged(self._keys_for(verb), study._keys_for(verb))
            for verb in ("train", "generate")
        }
        nodes = {key: getattr(study, key) or getattr(self, key) for key in ("precision", "device")}
        return Site.model_validate(nodes | kinds)

    def resources(self, verb: str) -> Resources:
        return Resources.model_validate(self._keys_for(verb))

    def job_precision(self) -> str:
        """The machine that submits may have no GPU, so it cannot find this out."""
        return self.precision or ("bfloat16" if self.resources("generate").gpus else "float32")

    def _keys_for(self, verb: str) -> dict[str, object]:
        common = self.model_dump(include=set(Resources.model_fields), exclude_unset=True)
        return merged(common, getattr(self, verb).model_dump(exclude_unset=True))
