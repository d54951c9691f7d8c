"""From queries to messages to token ids."""

from .choosers import register_example_chooser

__all__ = ["register_example_chooser"]
