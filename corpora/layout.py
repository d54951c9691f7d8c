"""What a file cannot say about itself, and a user may have to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, get_args

from .errors import SpanrefError, unknown
from .tags import Decoding, Scheme

Offsets = Literal["characters", "utf-16", "tokens", "tokens-inclusive"]
ROLES = ("id", "text", "spans", "tokens", "tags", "start", "end", "label", "mention")


@dataclass(frozen=True)
class Layout:
    """How to read a corpus. Each attribute is the command-line option of its name.

    `fields` maps a role, such as `text`, to the file's own name for it.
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

    def __post_init__(self) -> None:
        for kind, value, known in (
            ("decoding", self.decoding, get_args(Decoding)),
            ("scheme", self.scheme, get_args(Scheme)),
            ("kind of offsets", self.offsets, get_args(Offsets)),
            *(("field", role, ROLES) for role in self.fields),
        ):
            if value is not None and value not in known:
                raise SpanrefError(unknown(kind, value, known))

    def for_predictions(self) -> "Layout":
        """They come from another program, so only the reading of tags carries over."""
        return Layout(
            decoding=self.decoding,
            scheme=self.scheme,
            tag_column=self.tag_column,
            tag_names=self.tag_names,
            by_document=self.by_document,
            split=self.split,
        )
