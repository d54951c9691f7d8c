"""The keys of a study file that every tagger has. Each kind adds its own."""

from typing import Any, ClassVar

from ...corpora.errors import SpanrefError, unknown
from ...corpora.registry import Registry
from .sections import Section


class Baseline(Section):
    """A tagger's settings.

    One that `learns` needs a training set. If it is `seeded`, it is trained once for each seed.
    """

    name: str
    kind: str

    keys_of_version_1 = "name kind"
    learns: ClassVar[bool] = True
    seeded: ClassVar[bool] = False


class StoredBaseline(Baseline, extra="allow"):
    """A tagger's settings as a store has them. A report runs no plug-in, so any keys will do."""


def baseline_from(value: Any, kinds: Registry[Any]) -> Any:
    """A kind alone, or a mapping in which `name` and `kind` default to each other."""
    keys = value if isinstance(value, dict) else {"kind": value}
    kind = str(keys.get("kind", keys.get("name", "")))
    if kind not in kinds.names():
        raise SpanrefError(unknown("kind of baseline", kind, kinds.names()))
    return kinds.get(kind).model_validate({"name": kind, "kind": kind, **keys})
