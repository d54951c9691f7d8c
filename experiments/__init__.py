"""Study files, their schema, and their expansion into planned runs. No model code."""

from .planning.plan import Plan

__all__ = ["Plan"]
