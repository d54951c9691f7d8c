"""Study files, their schema, and their expansion into jobs. No model code."""

from .jobs import Plan

__all__ = ["Plan"]
