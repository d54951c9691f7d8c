"""Sentences, tags and quick look-ups within a text."""
