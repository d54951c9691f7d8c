"""The commands as functions. Only those that run a model on this machine import torch."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .commands.audit import audit
from .commands.baseline import baseline
from .commands.convert import convert
from .commands.data import fetch_data
from .commands.doctor import doctor
from .commands.evaluate import evaluate, roundtrip
from .commands.export import export
from .commands.extract import extract
from .commands.formats import check_format, list_formats
from .commands.init import init_study, study_schema
from .commands.plan import plan
from .commands.score import score
from .commands.status import status
from .commands.store import manage_store
from .commands.submit import submit

if TYPE_CHECKING:
    from .commands.compare import compare
    from .commands.merge import merge
    from .commands.open_study import open_study
    from .commands.pack import pack
    from .commands.report import report
    from .commands.run import run

__all__ = [
    "audit",
    "baseline",
    "check_format",
    "compare",
    "convert",
    "doctor",
    "evaluate",
    "export",
    "extract",
    "fetch_data",
    "init_study",
    "list_formats",
    "manage_store",
    "merge",
    "open_study",
    "pack",
    "plan",
    "report",
    "roundtrip",
    "run",
    "score",
    "status",
    "study_schema",
    "submit",
]


def __getattr__(name: str) -> Any:
    """These bring scipy, pandas or matplotlib, which would add seconds to the other commands."""
    if name in ("compare", "merge", "open_study", "pack", "report", "run"):
        return getattr(import_module(f".commands.{name}", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
