"""Statistics, tables and the report. Handed counts and traces, never a store or a model."""

from .comparison import Comparison

__all__ = ["Comparison"]
