"""The options of every command that reads a corpus."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from ...corpora import Document, Layout
from ...corpora.brat import Discontinuous
from ...corpora.layout import Offsets
from ...corpora.reading import read_tagged_corpus
from ...corpora.tags import Decoding, Scheme
from .options import Texts, pair


@dataclass(frozen=True)
class Reading:
    texts: Path | None
    discontinuous: Discontinuous
    layout: Layout

    def corpus(self, path: Path) -> list[Document]:
        return read_tagged_corpus(path, self.texts, self.discontinuous, self.layout)[0]


def _reading(
    texts: Texts = None,
    fields: Annotated[
        list[str] | None,
        Option(
            "--field", metavar="ROLE=NAME", help="The file's own name, as in text=body; repeatable."
        ),
    ] = None,
    rename: Annotated[
        list[str] | None,
        Option(metavar="OLD=NEW", help="Rename a label of the corpus; repeatable."),
    ] = None,
    offsets: Annotated[Offsets | None, Option(help="What the corpus's offsets count.")] = None,
    discontinuous: Annotated[
        Discontinuous, Option(help="brat: what a gold span with a gap becomes.")
    ] = "cover",
    decoding: Annotated[
        Decoding, Option(help="Tags: what an illegal transition becomes.")
    ] = "lenient",
    scheme: Annotated[
        Scheme | None, Option(help="Tags. Default: bioes if there are such, or iob2.")
    ] = None,
    tag_names: Annotated[
        str | None, Option(metavar="O,B-X,…", help="Tags: the names of numbered classes.")
    ] = None,
    tag_column: Annotated[
        int | None, Option(min=1, help="CoNLL: which of several columns of tags.")
    ] = None,
    by_document: Annotated[
        bool, Option("--by-document", help="CoNLL: join the sentences between -DOCSTART- lines.")
    ] = False,
    split: Annotated[str | None, Option(help="Datasets: which split.")] = None,
    config: Annotated[str | None, Option(help="Datasets on the hub: which configuration.")] = None,
) -> Reading:
    layout = Layout(
        fields=dict(pair("--field", text) for text in fields or ()),
        offsets=offsets,
        rename=dict(pair("--rename", text) for text in rename or ()),
        decoding=decoding,
        scheme=scheme,
        tag_column=tag_column,
        tag_names=[name.strip() for name in tag_names.split(",")] if tag_names else (),
        by_document=by_document,
        split=split,
        config=config,
    )
    return Reading(texts, discontinuous, layout)


def with_reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Gives `command` those options, which it gets together as its first argument."""
    shared, (_, *own) = (
        inspect.signature(_reading).parameters,
        inspect.signature(command).parameters.values(),
    )

    @wraps(command)
    def wrapper(**given: Any) -> None:
        command(_reading(**{name: given.pop(name) for name in shared}), **given)

    parameters = [*own, *shared.values()]
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    wrapper.__signature__ = inspect.Signature(parameters)  # pyright: ignore[reportAttributeAccessIssue]
    return wrapper
