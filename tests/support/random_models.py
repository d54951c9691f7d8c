"""Real models with random weights and tokenizers of single characters, which need no network."""

import string

import numpy as np
import torch
from safetensors.numpy import save_file
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import (
    AutoConfig,
    AutoModelForCausalLM,
    BertConfig,
    BertForMaskedLM,
    BertTokenizer,
    GPT2Config,
    LlamaConfig,
    PreTrainedTokenizerFast,
)

TINY = {
    "vocab_size": 259,
    "hidden_size": 128,
    "intermediate_size": 256,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "num_key_value_heads": 1,
    "max_position_embeddings": 1024,
    "initializer_range": 0.1,
}
LLAMA_3B = {
    "vocab_size": 128256,
    "hidden_size": 3072,
    "intermediate_size": 8192,
    "num_hidden_layers": 28,
    "num_attention_heads": 24,
    "num_key_value_heads": 8,
    "max_position_embeddings": 8192,
    "tie_word_embeddings": True,
}


def _bytewise(size, **tokens):
    vocabulary = ["<|eos|>", "<|turn|>", "<|end|>", *sorted(pre_tokenizers.ByteLevel.alphabet())]
    vocabulary += [f"w{number}" for number in range(len(vocabulary), size)]
    bytewise = Tokenizer(models.BPE({token: n for n, token in enumerate(vocabulary)}, []))
    bytewise.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    bytewise.decoder = decoders.ByteLevel()
    bytewise.add_special_tokens(vocabulary[:3])
    return PreTrainedTokenizerFast(tokenizer_object=bytewise, eos_token="<|eos|>", **tokens)


def save_random_base_model(folder):
    """A GPT-2, with no chat template and no padding token."""
    torch.manual_seed(0)
    shape = {"n_embd": 128, "n_layer": 2, "n_head": 2, "initializer_range": 0.1}
    config = GPT2Config(vocab_size=259, bos_token_id=0, eos_token_id=0, **shape)
    AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    _bytewise(259).save_pretrained(folder)
    return folder


def save_random_model(folder, shape, dtype=torch.float32):
    """It has the traps of real models: padding is the end-of-turn token, which is not the EOS,
    and it ships a repetition penalty."""
    tokenizer = _bytewise(shape["vocab_size"], pad_token="<|end|>")
    tokenizer.chat_template = (
        "{{ date_string }}{% for m in messages %}<|turn|>{{ m.role }}:{{ m.content | trim }}"
        "<|end|>\n{% endfor %}{% if add_generation_prompt %}<|turn|>assistant:{% endif %}"
    )
    torch.manual_seed(0)
    config = LlamaConfig(**shape, bos_token_id=None, eos_token_id=0)
    model = AutoModelForCausalLM.from_config(config, dtype=dtype)
    model.generation_config.repetition_penalty = 5.0
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def save_random_encoder(folder):
    """It reads 32 tokens at once, so a sentence of six words needs several windows."""
    letters = string.ascii_lowercase + "."
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{c}" for c in letters)]
    BertTokenizer({piece: n for n, piece in enumerate(pieces)}).save_pretrained(folder)
    torch.manual_seed(0)
    shape = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2}
    shape |= {"num_hidden_layers": 1, "max_position_embeddings": 32, "vocab_size": len(pieces)}
    BertForMaskedLM(BertConfig(**shape)).save_pretrained(folder)
    return folder


def save_fixed_weights(folder, kind):
    """The same bytes under any version of torch, for a model whose digest is in a stored key."""
    shapes = kind.from_config(AutoConfig.from_pretrained(folder)).state_dict()
    chance = np.random.RandomState(0)
    weights = {
        name: chance.normal("norm.weight" in name.lower(), 0.1, shapes[name].shape).astype("f4")
        for name in sorted(shapes)
    }
    save_file(weights, folder / "model.safetensors", {"format": "pt"})


def save_random_gliner(folder, encoder):
    """It reads 12 words, or as many tokens as its encoder, at once."""
    from gliner import GLiNER

    torch.manual_seed(0)
    shape = {"hidden_size": 16, "max_width": 3, "max_len": 12}
    model = GLiNER.from_config({"model_name": str(encoder), "span_mode": "markerV0", **shape})
    model.data_processor.transformer_tokenizer.model_max_length = 32
    model.save_pretrained(folder)
    return folder
