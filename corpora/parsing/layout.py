"""What a file cannot say about itself, and a user may have to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from ..errors import SpanrefError, unknown
from ..labels import Renaming
from ..model import Discontinuous
from ..text.tags import Decoding, Scheme

Offsets = Literal["characters", "utf-16", "tokens", "tokens-inclusive"]
ROLES = ("id", "text", "spans", "tokens", "tags", "start", "end", "label", "mention", "confidence")
ANSWER_ROLES = ("id", "output", "finish_reason", "query", "label", "input")
# Predictions come from another program, so little but the reading of tags carries over to them.
FOR_PREDICTIONS = frozenset(
    {"decoding", "scheme", "tag_column", "tag_names", "by_document", "split", "trust_offsets"}
    | {"discontinuous"}
)


@dataclass(frozen=True)
class Layout:
    """How to read a corpus. Each attribute is the command-line option of its name.

    `fields` maps a role, such as `text`, to the file's own name for it. An option that has no
    effect on the file is an error, unless `shared` names it as given to another file too.
    Predictions follow their own `rename`, and then the one `inherited` from their corpus.
    """

    fields: Mapping[str, str] = field(default_factory=dict)
    offsets: Offsets | None = None
    rename: Mapping[str, str] = field(default_factory=dict)
    decoding: Decoding = "lenient"
    scheme: Scheme | None = None
    tag_column: int | None = None
    tag_names: Sequence[str] = ()
    by_document: bool = False
    split: str | None = None
    config: str | None = None
    form: str | None = None
    trust_offsets: bool = False
    partial: bool = False
    discontinuous: Discontinuous = "keep"
    inherited: Renaming = field(default_factory=Renaming, repr=False, compare=False)
    shared: frozenset[str] = field(default=frozenset(), repr=False, compare=False)

    def __post_init__(self) -> None:
        for kind, value, known in (
            ("decoding", self.decoding, get_args(Decoding)),
            ("policy for gaps", self.discontinuous, get_args(Discontinuous)),
            ("scheme", self.scheme, get_args(Scheme)),
            ("kind of offsets", self.offsets, get_args(Offsets)),
            *(("field", role, {*ROLES, *ANSWER_ROLES}) for role in self.fields),
        ):
            if value is not None and value not in known:
                raise SpanrefError(unknown(kind, value, known))

    def given(self) -> dict[str, Any]:
        """The options that are not at their defaults. A field is named as in `fields.text`."""
        options = {
            name: value
            for name, value in vars(self).items()
            if name not in ("fields", "form", "shared", "inherited")
            and value not in (None, [], getattr(_DEFAULT, name))
        }
        return options | {f"fields.{role}": name for role, name in self.fields.items()}


_DEFAULT = Layout()
