"""Packs: a finished study in one zip or folder, which can be reported on any machine."""
