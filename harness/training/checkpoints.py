"""Keeping Trainer's newest checkpoint where a later attempt finds it, and never half of one."""

import shutil
import time
from pathlib import Path
from typing import Any

from transformers import TrainerCallback

from ..store.files import rename_durably

SECONDS_BETWEEN = 120


def newest_checkpoint(folder: Path) -> Path | None:
    return max(folder.glob("checkpoint-*"), key=_step, default=None)


def _step(checkpoint: Path) -> int:
    return int(checkpoint.name.removeprefix("checkpoint-"))


class Checkpoints(TrainerCallback):
    """Trainer writes into its scratch folder, on the same disk as `folder`."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._saved = folder, time.monotonic()

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        due = time.monotonic() - self._saved >= SECONDS_BETWEEN
        control.should_save = due and state.global_step < state.max_steps

    def on_save(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        name, older = f"checkpoint-{state.global_step}", [*self._folder.glob("checkpoint-*")]
        rename_durably(Path(args.output_dir, name), self._folder / name)
        for checkpoint in older:
            shutil.rmtree(checkpoint)
        self._saved = time.monotonic()
