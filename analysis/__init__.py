"""Statistics, tables and the report. Handed counts and traces, never a store or a model."""

from .inference.comparison import Comparison

__all__ = ["Comparison"]
