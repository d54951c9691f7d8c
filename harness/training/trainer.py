"""Fine-tuning one adapter with trl, with the loss on the completion only."""

import math
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from datasets import Dataset
from peft import LoraConfig, get_peft_model, load_peft_weights, set_peft_model_state_dict
from transformers import PrinterCallback, TrainerCallback, set_seed
from trl.trainer.sft_config import SFTConfig
from trl.trainer.sft_trainer import SFTTrainer

from ...corpora import SpanrefError
from ...experiments.training_settings import Training
from ..models.chat import Chat
from ..models.hardware import device, keep_to_one_device
from ..models.weights import load_base
from ..progress import Update
from ..prompting.encoding import Example, shared_prefix
from ..store.files import SCRATCH
from .checkpoints import Checkpoints, newest_checkpoint
from .packing import PACKED_ATTENTION, pack, summed_loss

_TOKENS_A_PASS = 4096
# transformers renamed it within the range of versions that vLLM's releases need.
_CHECKPOINTING = (
    "activation_checkpointing"
    if hasattr(SFTConfig, "activation_checkpointing")
    else "gradient_checkpointing"
)


class _Trainer(SFTTrainer):
    def compute_loss(
        self, model: Any, inputs: Any, return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> torch.Tensor:
        # Every target token of the effective batch weighs the same, however the batch is divided.
        return summed_loss(model, inputs) / num_items_in_batch

    def _load_from_checkpoint(self, resume_from_checkpoint: str, model: Any = None) -> None:
        # Trainer's own loading would turn QLoRA's bfloat16 adapter into float32 midway.
        set_peft_model_state_dict(self.model, load_peft_weights(resume_from_checkpoint))


class _Watcher(TrainerCallback):
    def __init__(self, on_step: Update) -> None:
        self.on_step = on_step

    def on_log(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if (loss := kwargs["logs"].get("loss")) is not None:
            if not math.isfinite(loss):
                raise SpanrefError(
                    f"the loss is {loss} at step {state.global_step}: lower training.learning_rate"
                )
            self.on_step(state.global_step, state.max_steps)


def train_adapter(
    chat: Chat,
    examples: Sequence[Example],
    settings: Training,
    precision: str,
    seed: int,
    folder: Path,
    on_step: Update,
    checkpoints: Path | None = None,
) -> dict[str, Any]:
    """Write the adapter into `folder`, and return what was measured on the way.

    Training goes on from the newest checkpoint in `checkpoints`, and keeps its own there.
    """
    set_seed(seed)
    base = load_base(chat.files, precision, nf4=settings.method == "qlora")
    at_once = _examples_a_pass(examples, settings.batch_size) if chat.has_plain_attention else 1
    if at_once > 1:
        base.set_attn_implementation(PACKED_ATTENTION)
    lora = LoraConfig(
        task_type="CAUSAL_LM",
        r=settings.rank,
        lora_alpha=settings.alpha,
        lora_dropout=settings.dropout,
        target_modules="all-linear",
    )
    model: Any = get_peft_model(base, lora)
    callbacks = [_Watcher(on_step), *([Checkpoints(checkpoints)] if checkpoints else [])]
    newest = checkpoints and newest_checkpoint(checkpoints)
    beside = checkpoints and checkpoints.parent
    with tempfile.TemporaryDirectory(prefix=SCRATCH, dir=beside) as scratch:
        trainer = _Trainer(
            model,
            args=_arguments(settings, precision, seed, at_once, scratch),
            train_dataset=Dataset.from_list([example._asdict() for example in examples]),
            data_collator=lambda rows: pack([Example(**row) for row in rows]),
            processing_class=chat.tokenizer,
            callbacks=callbacks,
        )
        # Trainer counts a batch's target tokens only for models that it knows to use the count.
        trainer.model_accepts_loss_kwargs = True
        trainer.remove_callback(PrinterCallback)
        trainer.train(resume_from_checkpoint=str(newest) if newest else None)
    model.peft_config["default"].base_model_name_or_path = chat.files.source
    model.save_pretrained(folder, save_embedding_layers=False)
    (folder / "README.md").unlink(missing_ok=True)
    return {
        "examples": len(examples),
        "prompt_tokens": sum(len(example.prompt) for example in examples),
        "target_tokens": sum(len(example.target) for example in examples),
        "examples_a_pass": at_once,
        "losses": [step["loss"] for step in trainer.state.log_history if "loss" in step],
    }


def _examples_a_pass(examples: Sequence[Example], batch_size: int) -> int:
    shared = shared_prefix([example.prompt for example in examples])
    longest = max(len(prompt) + len(target) for prompt, target in examples) - shared
    fit = max(1, (_TOKENS_A_PASS - shared) // longest)
    return max(size for size in range(1, fit + 1) if batch_size % size == 0)


def _arguments(
    settings: Training, precision: str, seed: int, at_once: int, scratch: str
) -> SFTConfig:
    on_cpu = device() == "cpu"
    # Recomputing activations costs a third more time, which short examples on a CPU can spare.
    checkpointing: dict[str, Any] = {_CHECKPOINTING: not on_cpu or at_once == 1}
    arguments = SFTConfig(
        output_dir=scratch,
        seed=seed,
        data_seed=seed,
        num_train_epochs=settings.epochs,
        per_device_train_batch_size=at_once,
        gradient_accumulation_steps=settings.batch_size // at_once,
        learning_rate=settings.learning_rate,
        lr_scheduler_type=settings.schedule,
        warmup_steps=settings.warmup,
        optim="adamw_torch_fused",
        weight_decay=0.0,
        max_grad_norm=1.0,
        use_cpu=on_cpu,
        bf16=precision == "bfloat16",
        # trl would otherwise tokenise again, and cut examples at 1,024 tokens without a word.
        max_length=None,
        dataset_kwargs={"skip_prepare_dataset": True},
        remove_unused_columns=False,
        dataloader_pin_memory=not on_cpu,
        logging_steps=1,
        logging_nan_inf_filter=False,
        save_strategy="no",
        report_to="none",
        disable_tqdm=True,
        **checkpointing,
    )
    keep_to_one_device(arguments)
    return arguments
