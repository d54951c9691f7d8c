"""Keeping Trainer's newest checkpoint where a later attempt finds it, and never half of one."""

import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from transformers import TrainerCallback

from ..store.files import rename_durably
from .halt import Halt

_OUR_STATE = "spanref.pt"


def seconds_between(last_took: float) -> float:
    """Checkpoints get a hundredth of the time, but come every two to fifteen minutes."""
    return min(max(100 * last_took, 120), 900)


def newest_checkpoint(folder: Path) -> Path | None:
    return max(folder.glob("checkpoint-*"), key=_step, default=None)


def our_state(checkpoint: Path) -> dict[str, Any] | None:
    """What Trainer does not save by itself. The checkpoints of earlier releases have none."""
    path = checkpoint / _OUR_STATE
    return torch.load(path, weights_only=True) if path.is_file() else None


def _step(checkpoint: Path) -> int:
    return int(checkpoint.name.removeprefix("checkpoint-"))


class Checkpoints(TrainerCallback):
    """Trainer writes into its scratch folder, on the same disk as `folder`."""

    def __init__(
        self, folder: Path, state_dict: Callable[[], dict[str, Any]], halt: Halt | None
    ) -> None:
        self._folder, self._state_dict, self._halt = folder, state_dict, halt
        self._saved = self._step_ended = time.monotonic()
        self._took = 0.0

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        due = time.monotonic() - self._saved >= seconds_between(self._took)
        control.should_save = due and state.global_step < state.max_steps
        if self._halt and state.global_step == self._halt.step:
            control.should_save = control.should_training_stop = True

    def on_log(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self._step_ended = time.monotonic()  # Any development loss is done, and saving is next.

    def on_save(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        name, older = f"checkpoint-{state.global_step}", [*self._folder.glob("checkpoint-*")]
        torch.save(self._state_dict(), Path(args.output_dir, name, _OUR_STATE))
        # Not in `folder`: an attempt that went on from there would pass the stop.
        if self._halt and state.global_step == self._halt.step:
            rename_durably(Path(args.output_dir, name), self._halt.checkpoint)
            return
        rename_durably(Path(args.output_dir, name), self._folder / name)
        for checkpoint in older:
            shutil.rmtree(checkpoint)
        self._saved = time.monotonic()
        self._took = self._saved - self._step_ended
