"""The keys of a study file that every tagger has. Each kind adds its own."""

from typing import Any, ClassVar

from ..corpora.errors import unknown
from ..corpora.registry import Registry
from .sections import Section


class Baseline(Section):
    """One that is `seeded` is trained once for each of the study's seeds."""

    name: str
    kind: str

    keys_of_version_1 = "name kind"
    seeded: ClassVar[bool] = False


def baseline_from(value: Any, kinds: Registry[Any]) -> Any:
    """A kind alone, or a mapping in which `name` and `kind` default to each other."""
    keys = value if isinstance(value, dict) else {"kind": value}
    kind = str(keys.get("kind", keys.get("name", "")))
    if kind not in kinds.names():
        raise ValueError(unknown("kind of baseline", kind, kinds.names()))
    return kinds.get(kind).model_validate({"name": kind, "kind": kind, **keys})
