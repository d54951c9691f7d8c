"""The corpora that are known by name."""
