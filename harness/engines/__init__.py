"""Engines, which turn token ids into text. The file NAME_engine.py holds the engine NAME."""

from .base import Completion, Engine
from .registry import register_engine

__all__ = ["Completion", "Engine", "register_engine"]
