"""Baselines that give each token a tag. The file KIND_tagger.py holds the kind KIND."""

from .base import Tagger, register_tagger

__all__ = ["Tagger", "register_tagger"]
