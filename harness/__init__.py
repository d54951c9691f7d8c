"""The commands as functions. Only `run` imports torch."""

from .scoring_commands import audit, compare, evaluate, list_formats, roundtrip, score
from .study_commands import plan, report, run

__all__ = [
    "audit",
    "compare",
    "evaluate",
    "list_formats",
    "plan",
    "report",
    "roundtrip",
    "run",
    "score",
]
