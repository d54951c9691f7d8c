"""Training, against trl's stock SFTTrainer on the same model, tokens and effective batch.

python benchmarks/training.py DATA
"""

import sys
import tempfile
from pathlib import Path
from statistics import fmean
from typing import Any

from workload import Measured, in_new_process, laptop_jobs, timed

EXAMPLES = 40


def stock(chat: Any, examples: list[Any], settings: Any, folder: str, recompute: bool) -> Any:
    from datasets import Dataset
    from peft import LoraConfig
    from spanref.harness.models.hardware import auto_precision, device
    from spanref.harness.models.weights import load_base
    from spanref.harness.training.trainer import CHECKPOINTING
    from transformers import PrinterCallback, set_seed
    from trl import SFTConfig, SFTTrainer

    set_seed(13)
    rows = [
        {"input_ids": prompt + target, "completion_mask": [0] * len(prompt) + [1] * len(target)}
        for prompt, target in examples
    ]
    arguments = SFTConfig(
        folder,
        seed=13,
        data_seed=13,
        num_train_epochs=settings.epochs,
        per_device_train_batch_size=settings.batch_size,
        learning_rate=settings.learning_rate,
        lr_scheduler_type=settings.schedule,
        warmup_steps=settings.warmup,
        completion_only_loss=True,
        use_cpu=device() == "cpu",
        bf16=auto_precision() == "bfloat16",
        logging_steps=1,
        save_strategy="no",
        report_to="none",
        disable_tqdm=True,
        **({} if recompute else {CHECKPOINTING: False}),
    )
    lora = LoraConfig(
        task_type="CAUSAL_LM",
        r=settings.rank,
        lora_alpha=settings.alpha,
        lora_dropout=settings.dropout,
        target_modules="all-linear",
    )
    trainer = SFTTrainer(
        load_base(chat.files, auto_precision(), nf4=True),
        arguments,
        train_dataset=Dataset.from_list(rows),
        processing_class=chat.tokenizer,
        peft_config=lora,
    )
    trainer.remove_callback(PrinterCallback)
    trainer.train()
    return [step["loss"] for step in trainer.state.log_history if "loss" in step]


def measure(data: str, trainer: str) -> tuple[Measured, int]:
    job, _ = laptop_jobs(data, {"format": "ixml"}, {})
    from spanref.harness.training.trainer import train_adapter

    examples = job.encoder.examples()[:EXAMPLES]
    given = job.chat, examples, job.study.training, job.precision
    with tempfile.TemporaryDirectory() as folder:
        if trainer == "spanref":
            found = timed(
                lambda: train_adapter(*given, 13, Path(folder), lambda *_: None)["losses"]
            )
        else:
            found = timed(stock, *given, folder, trainer == "stock")
    return found, sum(len(prompt) + len(target) for prompt, target in examples)


def main(data: str) -> None:
    for trainer in ("spanref", "stock", "stock, not recomputing"):
        (losses, seconds, gigabytes), tokens = in_new_process(measure, data, trainer)
        print(
            f"{trainer}: {tokens / seconds:.0f} tokens a second, {gigabytes:.2f} GB, loss "
            f"{losses[0]:.4f} to {losses[-1]:.4f}, mean {fmean(losses):.4f}",
            flush=True,
        )


if __name__ == "__main__":
    main(sys.argv[1])
