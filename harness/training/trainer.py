"""Fine-tuning one adapter with trl."""

import math
import tempfile
import time
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import torch
from datasets import Dataset
from peft import LoraConfig, get_peft_model
from peft.helpers import disable_input_dtype_casting
from transformers import PrinterCallback, TrainerCallback, set_seed
from trl.trainer.sft_config import SFTConfig
from trl.trainer.sft_trainer import SFTTrainer

from ...corpora import SpanrefError
from ...experiments.settings.training import ALL_LINEAR, Training
from ..models.chat import Chat
from ..models.families import shares_prefixes
from ..models.hardware import device, keep_to_one_device
from ..models.weights import load_base
from ..progress import LEARNED, Meter, Update
from ..prompting.encoding import Example
from ..store.files import SCRATCH
from .checkpoints import Checkpoints, newest_checkpoint, our_state
from .cpu_arithmetic import add_updates_in_place
from .halt import Halt
from .history import History, OnLoss
from .packing import with_loss_on_prompt
from .passes import Budget, Passes

_OPTIMISERS = {
    "adamw": "adamw_torch_fused",
    "adamw-8bit": "adamw_bnb_8bit",
    "paged-adamw": "paged_adamw_32bit",
    "paged-adamw-8bit": "paged_adamw_8bit",
    "adafactor": "adafactor",
    "sgd": "sgd",
}
# torch starts at 2**16, and skips a step for each halving, which a short training cannot spare.
_FIRST_LOSS_SCALE = 2.0**12
# transformers renamed it within the range of versions that vLLM's releases need.
CHECKPOINTING = (
    "activation_checkpointing"
    if hasattr(SFTConfig, "activation_checkpointing")
    else "gradient_checkpointing"
)


class _Trainer(SFTTrainer):
    """trl's trainer, which hands each effective batch to `Passes` as its examples' numbers."""

    def __init__(
        self,
        model: Any,
        arguments: SFTConfig,
        chat: Chat,
        examples: Sequence[Example],
        meter: Meter,
        last_step: int | None,
    ) -> None:
        self.weights = {name: w for name, w in model.named_parameters() if w.requires_grad}
        initial = {name: weight.data.float() for name, weight in self.weights.items()}
        super().__init__(
            model,
            args=arguments,
            train_dataset=Dataset.from_dict({"number": range(len(examples))}),
            data_collator=lambda rows: {"numbers": [row["number"] for row in rows]},
            processing_class=chat.tokenizer,
        )
        # trl has just cast a QLoRA adapter to bfloat16, in which most updates would round away.
        for name, weight in self.weights.items():
            weight.data = initial[name]
        self.remove_callback(PrinterCallback)
        if arguments.fp16:
            # accelerate scales the loss on a GPU only, but small gradients vanish on a CPU too.
            self.accelerator.native_amp = True
            self.accelerator.scaler = torch.GradScaler(model.device.type, _FIRST_LOSS_SCALE)
        self._examples, self._meter, self._has_begun = examples, meter, False
        self._last_step = last_step
        with self.accelerator.autocast():
            self.passes = Passes(
                model, examples, partial(meter.add, LEARNED), packed=shares_prefixes(chat.config)
            )

    def training_step(self, model: Any, inputs: Any, *_: Any) -> torch.Tensor:
        batch = [self._examples[number] for number in inputs["numbers"]]
        if not self._has_begun:  # Only now is it known where a resumed training goes on.
            left = (self._last_step or self.state.max_steps) - self.state.global_step
            epochs = self.args.num_train_epochs * left / self.state.max_steps
            self._meter.expect(LEARNED, round(epochs * sum(e.length for e in self._examples)))
            self._meter.steps(self.state.global_step, self.state.max_steps)
            self._has_begun = True
        return self.passes.learn(batch, self.accelerator.backward)


class Stopwatch(TrainerCallback):
    """Times each step alone, without loading, development losses and checkpoints."""

    def __init__(self) -> None:
        self.seconds: list[float] = []
        self._started = 0.0

    def on_step_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self._started = time.perf_counter()

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if not args.use_cpu:
            torch.cuda.synchronize()
        self.seconds.append(time.perf_counter() - self._started)


def train_adapter(
    chat: Chat,
    examples: Sequence[Example],
    settings: Training,
    precision: str,
    seed: int,
    folder: Path,
    update: Update,
    checkpoints: Path | None = None,
    development: Sequence[Example] = (),
    on_loss: OnLoss = lambda step, losses: None,
    start: Path | None = None,
    halt: Halt | None = None,
) -> dict[str, Any]:
    """Write the adapter into `folder`, and return what was measured on the way.

    Training goes on from the newest checkpoint in `checkpoints`, or else from `start`, and keeps
    its own there. `step_seconds` has the time of each of this call's steps. The rest is for the
    record.
    """
    if settings.keep == "best" and not development:
        raise SpanrefError("`training.keep: best` needs development examples")
    set_seed(seed)
    nf4 = settings.method == "qlora"
    model: Any = get_peft_model(load_base(chat.files, precision, nf4=nf4), lora_config(settings))
    add_updates_in_place(model)
    taught = [*map(with_loss_on_prompt, examples)] if settings.prompt_loss else examples
    with (
        tempfile.TemporaryDirectory(prefix=SCRATCH, dir=checkpoints and checkpoints.parent) as out,
        # peft does not see a CPU's autocast, and would widen each 4-bit layer's input for nothing.
        disable_input_dtype_casting(model, active=nf4 and precision != "float32"),
    ):
        meter, arguments = Meter(update), _arguments(settings, precision, seed, out)
        trainer = _Trainer(model, arguments, chat, taught, meter, halt.step if halt else None)
        history = History(
            trainer.weights,
            development,
            trainer.passes.evaluate,
            math.ceil(len(examples) / settings.batch_size),
            meter.steps,
            on_loss,
            keep_best=settings.keep == "best",
            judged=halt.judged if halt else (),
        )
        trainer.add_callback(stopwatch := Stopwatch())
        trainer.add_callback(history)
        trainer.train(checkpoints and _resume(trainer, history, checkpoints, start, halt))
    if (skipped := _skipped_steps(trainer)) == trainer.state.max_steps:
        raise SpanrefError(
            "every step's gradient overflowed float16, so nothing was learned. Train for more "
            "steps, or set another `precision`."
        )
    model.peft_config["default"].base_model_name_or_path = chat.files.source
    model.save_pretrained(folder, save_embedding_layers=False)
    (folder / "README.md").unlink(missing_ok=True)
    return {
        "examples": len(examples),
        "prompt_tokens": sum(len(example.prompt) for example in examples),
        "target_tokens": sum(len(example.target) for example in examples),
        "examples_a_pass": trainer.passes.budget.examples_a_pass,
        "fused_kernels": trainer.passes.kernels,
        "skipped_steps": skipped,
        "kept_step": history.kept_step,
        **dict(history.so_far),
        **({"loss_at_stop": history.loss_at_stop} if halt else {}),
        "step_seconds": stopwatch.seconds,
    }


def lora_config(settings: Training) -> LoraConfig:
    names = settings.target_modules
    return LoraConfig(
        task_type="CAUSAL_LM",
        r=settings.rank,
        lora_alpha=settings.alpha,
        lora_dropout=settings.dropout,
        target_modules=ALL_LINEAR if ALL_LINEAR in names else list(names),
        use_rslora=settings.rslora,
        use_dora=settings.dora,
    )


def _resume(
    trainer: _Trainer, history: History, folder: Path, start: Path | None, halt: Halt | None
) -> str | None:
    """Starts keeping checkpoints in `folder`, and returns the one to go on from."""

    def state_dict() -> dict[str, Any]:
        return {"history": history.state_dict(), "budget": asdict(trainer.passes.budget)}

    trainer.add_callback(Checkpoints(folder, state_dict, halt))
    if not (newest := newest_checkpoint(folder) or start):
        return None
    if saved := our_state(newest):
        history.load_state_dict(saved["history"])
        trainer.passes.budget = Budget(**saved["budget"])
    return str(newest)


def _skipped_steps(trainer: _Trainer) -> int:
    """Loss scaling leaves out a step whose gradient overflows, and lowers the scale."""
    norms = [step["grad_norm"] for step in trainer.state.log_history if "grad_norm" in step]
    return sum(not math.isfinite(norm) for norm in norms) if trainer.args.fp16 else 0


def _arguments(settings: Training, precision: str, seed: int, scratch: str) -> SFTConfig:
    left_to_the_passes: dict[str, Any] = {CHECKPOINTING: False}
    arguments = SFTConfig(
        output_dir=scratch,
        seed=seed,
        data_seed=seed,
        num_train_epochs=settings.epochs,
        per_device_train_batch_size=settings.batch_size,
        learning_rate=settings.learning_rate,
        lr_scheduler_type=settings.schedule,
        warmup_steps=settings.warmup,
        optim=_OPTIMISERS[settings.optimiser],
        weight_decay=settings.weight_decay,
        max_grad_norm=settings.max_grad_norm,
        use_cpu=device() == "cpu",
        bf16=precision == "bfloat16",
        fp16=precision == "float16",
        max_length=None,
        dataset_kwargs={"skip_prepare_dataset": True},
        remove_unused_columns=False,
        dataloader_pin_memory=False,
        logging_steps=1,
        logging_nan_inf_filter=False,
        save_strategy="no",
        report_to="none",
        disable_tqdm=True,
        **left_to_the_passes,
    )
    keep_to_one_device(arguments)
    return arguments
