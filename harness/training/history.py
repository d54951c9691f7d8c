"""The losses so far, the weights of the best epoch, and noticing divergence."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from transformers import TrainerCallback

from ..prompting.encoding import Example
from ..store.keys import digest
from ..store.records import Losses
from .divergence import DivergedError

# Hears a step, and its `loss` or the `development_loss` after it.
OnLoss = Callable[[int, dict[str, float]], None]


class History(TrainerCallback):
    """Records a training's losses, and keeps its best weights.

    Trainer logs a step before it saves it, so a checkpoint has all of that step's history. One
    that is stopped early ends with its loss on `judged`.
    """

    def __init__(
        self,
        weights: dict[str, torch.Tensor],
        development: Sequence[Example],
        evaluate: Callable[[Sequence[Example]], float],
        steps_an_epoch: int,
        on_step: Callable[[int, int], None],
        on_loss: OnLoss,
        *,
        keep_best: bool,
        judged: Sequence[Example] = (),
    ) -> None:
        self._weights, self._development, self._evaluate = weights, development, evaluate
        self._steps_an_epoch, self._keep_best = steps_an_epoch, keep_best
        self._on_step, self._on_loss = on_step, on_loss
        self._judged = judged
        self.loss_at_stop: float | None = None
        self._best: dict[str, torch.Tensor] = {}
        self.so_far = Losses(
            losses=[], development_losses={}, development_examples=len(development)
        )

    @property
    def kept_step(self) -> int | None:
        """The earliest of equals."""
        losses = self.so_far.development_losses
        return min(losses, key=losses.__getitem__, default=None) if self._keep_best else None

    def state_dict(self) -> dict[str, Any]:
        losses = self.so_far.development_losses
        return {"development": digest(self._development), "losses": losses, "best": self._best}

    def load_state_dict(self, saved: dict[str, Any]) -> None:
        # With `keep: last` the development set is not in the key, so it may have changed since.
        if saved["development"] == digest(self._development):
            self.so_far.development_losses, self._best = saved["losses"], saved["best"]

    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self.so_far.losses = [step["loss"] for step in state.log_history if "loss" in step]

    def on_log(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if (loss := kwargs["logs"].get("loss")) is None:
            return
        step = state.global_step
        self._report(step, "loss", loss)
        self.so_far.losses.append(loss)
        if self._development and (step % self._steps_an_epoch == 0 or step == state.max_steps):
            self._end_epoch(step)
        self._on_step(step, state.max_steps)

    def on_train_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if not all(weight.isfinite().all() for weight in self._weights.values()):
            raise DivergedError(state.global_step, "the weights are not finite", self.so_far)
        if self._judged:
            self._report(
                state.global_step, "development_loss", loss := self._evaluate(self._judged)
            )
            kept = self.so_far.development_losses.values() if self._keep_best else ()
            self.loss_at_stop = min([loss, *kept])
        for name, best in self._best.items():
            self._weights[name].data.copy_(best)

    def _end_epoch(self, step: int) -> None:
        loss = self._evaluate(self._development)
        self._report(step, "development_loss", loss)
        self.so_far.development_losses[step] = loss
        if step == self.kept_step:
            self._best = {
                name: w.detach().to("cpu", copy=True) for name, w in self._weights.items()
            }

    def _report(self, step: int, name: str, loss: float) -> None:
        if not math.isfinite(loss):
            raise DivergedError(step, f"the {name.replace('_', ' ')} is {loss}", self.so_far)
        self._on_loss(step, {name: loss})
