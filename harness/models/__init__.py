"""A model's files, its tokenizer, its weights, and the device."""
