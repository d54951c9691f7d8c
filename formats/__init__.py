"""Output formats, one a file: instruction, serialiser, parser and default grounder."""

from .base import Format, Parsed
from .registry import get_format, register_format

__all__ = ["Format", "Parsed", "get_format", "register_format"]
