"""Rules that locate candidates in the source text, one a file."""

from .base import Candidate, Grounder
from .registry import get_grounder, register_grounder

__all__ = ["Candidate", "Grounder", "get_grounder", "register_grounder"]
