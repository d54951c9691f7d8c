"""Sorting things into groups."""

from collections.abc import Iterable
from typing import Any, TypeVar

T = TypeVar("T")


def grouped(pairs: Iterable[tuple[Any, T]]) -> dict[Any, list[T]]:
    """In order of first appearance, which is the study file's."""
    groups: dict[Any, list[T]] = {}
    for key, item in pairs:
        groups.setdefault(key, []).append(item)
    return groups
