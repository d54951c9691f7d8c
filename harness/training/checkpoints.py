"""Keeping Trainer's newest checkpoint where a later attempt finds it, and never half of one."""

import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from transformers import TrainerCallback

from ..store.files import rename_durably

SECONDS_BETWEEN = 120
_OUR_STATE = "spanref.pt"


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

    def __init__(self, folder: Path, state_dict: Callable[[], dict[str, Any]]) -> None:
        self._folder, self._state_dict, self._saved = folder, state_dict, time.monotonic()

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        due = time.monotonic() - self._saved >= SECONDS_BETWEEN
        control.should_save = due and state.global_step < state.max_steps

    def on_save(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        name, older = f"checkpoint-{state.global_step}", [*self._folder.glob("checkpoint-*")]
        torch.save(self._state_dict(), Path(args.output_dir, name, _OUR_STATE))
        rename_durably(Path(args.output_dir, name), self._folder / name)
        for checkpoint in older:
            shutil.rmtree(checkpoint)
        self._saved = time.monotonic()
