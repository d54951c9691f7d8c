"""An engine that calls transformers' own `generate` for one prompt at a time."""

from collections.abc import Iterator
from typing import Any

import torch
from peft import PeftModel
from spanref.harness.engines import Completion, Engine, register_engine
from transformers import AutoModelForCausalLM


@register_engine("stock")
class Stock(Engine):
    def generate(self, requests: Any) -> Iterator[dict[int, Completion]]:
        model = AutoModelForCausalLM.from_pretrained(self.model_folder, dtype=self.precision)
        if requests.adapter:
            model = PeftModel.from_pretrained(model, requests.adapter.folder)
        for number, prompt in enumerate(requests.prompts):
            if number not in requests.answered:
                [ids] = model.generate(
                    input_ids=torch.tensor([prompt]),
                    max_new_tokens=requests.limit,
                    eos_token_id=self.stop_ids,
                    do_sample=False,
                    repetition_penalty=1.0,
                )
                yield {number: self.completion(ids[len(prompt) :].tolist())}
