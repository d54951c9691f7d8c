"""trl's SFTTrainer as it comes, on spanref's model, tokens, seed and effective batch."""

import tempfile

from datasets import Dataset
from spanref.harness.models.hardware import device, keep_to_one_device
from spanref.harness.models.weights import load_base
from spanref.harness.training.trainer import CHECKPOINTING, Stopwatch, lora_config
from transformers import PrinterCallback, set_seed
from trl import SFTConfig, SFTTrainer


def train_stock(chat, examples, settings, precision, seed, *, recompute=True, padded=True):
    """Returns what it measured, under the names that `train_adapter` uses.

    Two things are not stock, so that the losses compare: no example is cut at 1,024 tokens, and
    the adapter is float32, where trl would make it bfloat16 for QLoRA in bfloat16.
    """
    set_seed(seed)
    at_once = settings.batch_size if padded else 1
    rows = [
        {"input_ids": prompt + target, "completion_mask": [0] * len(prompt) + [1] * len(target)}
        for prompt, target in examples
    ]
    with tempfile.TemporaryDirectory() as folder:
        arguments = SFTConfig(
            folder,
            seed=seed,
            data_seed=seed,
            num_train_epochs=settings.epochs,
            per_device_train_batch_size=at_once,
            gradient_accumulation_steps=settings.batch_size // at_once,
            learning_rate=settings.learning_rate,
            lr_scheduler_type=settings.schedule,
            warmup_steps=settings.warmup,
            completion_only_loss=True,
            max_length=None,
            use_cpu=device() == "cpu",
            bf16=precision == "bfloat16",
            logging_steps=1,
            save_strategy="no",
            report_to="none",
            disable_tqdm=True,
            **({} if recompute else {CHECKPOINTING: False}),
        )
        keep_to_one_device(arguments)
        trainer = SFTTrainer(
            load_base(chat.files, precision, nf4=settings.method == "qlora"),
            arguments,
            train_dataset=Dataset.from_list(rows),
            processing_class=chat.tokenizer,
            peft_config=lora_config(settings),
            callbacks=[stopwatch := Stopwatch()],
        )
        for weight in trainer.model.parameters():
            if weight.requires_grad:
                weight.data = weight.data.float()
        trainer.remove_callback(PrinterCallback)
        trainer.train()
    losses = [step["loss"] for step in trainer.state.log_history if "loss" in step]
    return {"losses": losses, "step_seconds": stopwatch.seconds}
