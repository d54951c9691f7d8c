"""The commands as functions. Only those that run a model on this machine import torch."""

from .archives import fetch_data
from .baselines import baseline
from .converting import convert, export
from .extraction import extract
from .format_commands import check_format, list_formats
from .job_states import status
from .scoring_commands import audit, compare, evaluate, roundtrip, score
from .study_commands import plan, report, run, submit

__all__ = [
    "audit",
    "baseline",
    "check_format",
    "compare",
    "convert",
    "evaluate",
    "export",
    "extract",
    "fetch_data",
    "list_formats",
    "plan",
    "report",
    "roundtrip",
    "run",
    "score",
    "status",
    "submit",
]
