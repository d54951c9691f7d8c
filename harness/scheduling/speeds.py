"""How fast a device does each kind of job: as it has before, as `doctor` found, or by estimate."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from ...experiments.design.grouping import grouped
from ...experiments.settings.sites import Device
from ..jobs.adapter import AdapterJob
from ..jobs.local_model import LocalModelJob
from ..models.layers import linear_layers
from ..store.records import AdapterRecord, RunRecord
from ..store.speeds import Speed, kept_speeds, kind_of
from ..store.store import Store

# Guesses, none of them timed on a GPU: the shares of a device's peak that each work reaches.
_IN_TRAINING, _IN_READING, _OF_BANDWIDTH = 0.27, 0.5, 0.36
_TO_START_A_TRAINER, _TO_START_AN_ENGINE = 60, 120


class Sourced(NamedTuple):
    speed: Speed
    source: str


def training_speed(a_token: float) -> dict[str, float]:
    """The development loss needs no backward pass, which is half of LoRA's work."""
    return {"in_passes": a_token, "development": a_token / 2}


class Speeds:
    """The best known for each job on the devices for which `is_meant` holds.

    Where none was measured, it is estimated from the peak of any `device`.
    """

    def __init__(
        self,
        store: Store,
        records: Sequence[AdapterRecord | RunRecord],
        is_meant: Callable[[str], bool],
        device: Device | None,
    ) -> None:
        sourced = [Sourced(speed, "stored jobs") for speed in _of_stored_jobs(records)]
        sourced += [Sourced(speed, "doctor") for speed in kept_speeds(store)]
        self._measured = grouped((own.speed.kind, own) for own in sourced)
        self._is_meant, self._device = is_meant, device

    def of(self, job: LocalModelJob) -> Sourced | None:
        for own in self._measured.get(kind_of(job.inputs), ()):
            if self._is_meant(own.speed.hardware):
                return own
        return Sourced(_estimated(job, self._device), "estimate") if self._device else None


def _of_stored_jobs(records: Sequence[AdapterRecord | RunRecord]) -> Iterator[Speed]:
    """A job's seconds are all put down to its tokens of training or of output."""
    timed = (own for own in records if own.seconds is not None and own.timed_tokens)
    for (kind, hardware), alike in grouped(
        ((kind_of(r.inputs), r.hardware), r) for r in timed
    ).items():
        each = sum(own.seconds or 0 for own in alike) / sum(own.timed_tokens or 0 for own in alike)
        name = "training" if isinstance(alike[0], AdapterRecord) else "expected_output"
        yield Speed(kind=kind, hardware=hardware, a_token={name: each})


def _estimated(job: LocalModelJob, device: Device) -> Speed:
    files = job.chat.files
    layers = job.memo.get(("all layers", files), lambda: linear_layers(files, with_output=True))
    weights = sum(layer.inputs * layer.outputs for layer in layers)
    # A pass takes two operations a weight for each token, and LoRA's backward pass as many.
    a_pass, of = 2 * weights / (device.teraflops * 1e12), {"kind": "", "hardware": device.name}
    if isinstance(job, AdapterJob):
        a_token = training_speed(2 * a_pass / _IN_TRAINING)
        return Speed(**of, a_token=a_token, start=_TO_START_A_TRAINER)
    # Each step of writing reads all the weights, for as many tokens as are written at once.
    size = weights * (4 if job.precision == "float32" else 2)
    a_step = size / (_OF_BANDWIDTH * device.gigabytes_a_second * 1e9)
    reading = a_pass / _IN_READING
    writing = max(a_step / job.study.generation.concurrency, reading)
    a_token = {"prompts": reading, "expected_output": writing}
    return Speed(**of, a_token=a_token, start=_TO_START_AN_ENGINE)
