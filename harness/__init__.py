"""The commands as functions. Only `run` imports torch."""

from .archives import fetch_data
from .scoring_commands import audit, compare, evaluate, list_formats, roundtrip, score
from .study_commands import plan, report, run

__all__ = [
    "audit",
    "compare",
    "evaluate",
    "fetch_data",
    "list_formats",
    "plan",
    "report",
    "roundtrip",
    "run",
    "score",
]
