"""Grounders by name."""

import inspect
from collections.abc import Callable, Collection
from typing import get_args

from ..corpora.errors import SpanrefError, unknown
from ..corpora.registry import Registry
from .base import Grounder, Need, Rule

GROUNDERS: Registry[Grounder] = Registry("grounder", __name__.rpartition(".")[0])


def register_grounder(
    name: str, *needs: Need, fields: Collection[str] = ()
) -> Callable[[Rule], Rule]:
    """Register a rule that `needs` this evidence, and these `fields` of a format's own.

    Its docstring's first line describes it.
    """

    def register(rule: Rule) -> Rule:
        if strangers := [need for need in needs if need not in get_args(Need)]:
            raise SpanrefError(unknown("need", strangers[0], get_args(Need)))
        description = (inspect.getdoc(rule) or "").partition("\n")[0]
        GROUNDERS.add(name, Grounder(name, frozenset([*needs, *fields]), description, rule))
        return rule

    return register


def get_grounder(name: str) -> Grounder:
    return GROUNDERS.get(name)
