"""Baselines that give spans with no format. The file KIND_tagger.py holds the kind KIND."""

from .base import Tagger, ZeroShotTagger, register_tagger

__all__ = ["Tagger", "ZeroShotTagger", "register_tagger"]
