"""The options of every command that reads a corpus."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

from typer import Option

from ...corpora import Document, Layout
from ...corpora.parsing.input_file import Purpose
from ...corpora.parsing.layout import FOR_PREDICTIONS, Discontinuous, Offsets
from ...corpora.reading import ReadCorpus, read_and_describe
from ...corpora.text.tags import Decoding, Scheme
from .options import Plugins, Texts, pair, with_options


@dataclass(frozen=True)
class Reading:
    texts: Path | None
    discontinuous: Discontinuous
    layout: Layout

    def corpus(self, path: Path) -> list[Document]:
        return self.described(path).documents

    def described(self, path: Path, shared: Iterable[str] = ()) -> ReadCorpus:
        """The `shared` options are for a later file too, so they need not affect this one."""
        layout = replace(self.layout, shared=frozenset(shared))
        return read_and_describe(path, self.texts, self.discontinuous, layout)

    def two_corpora(
        self,
        first: Path,
        second: Path,
        purpose: Purpose,
        texts: Path | None,
        split: str | None,
        form: str | None,
    ) -> tuple[ReadCorpus, ReadCorpus]:
        """The second has its own texts, split and form. Any other option is for both."""
        shared = {*self.layout.given(), "discontinuous"} - {"split"}
        found = self.described(first, shared)
        layout = replace(self.layout, split=split, form=form, shared=found.options & shared)
        return found, read_and_describe(second, texts, self.discontinuous, layout, purpose)

    def gold_and_layout(
        self,
        path: Path,
        form: str | None,
        fields: list[str] | None,
        offsets: Offsets | None,
        column: int | None,
    ) -> tuple[list[Document], Layout]:
        """The corpus, and the layout of its predictions, which the other arguments are for."""
        shared = FOR_PREDICTIONS - {"tag_column"} if column else FOR_PREDICTIONS
        gold = self.described(path, shared)
        return gold.documents, replace(
            self.layout.for_predictions(),
            form=form,
            fields=dict(pair("--predicted-field", text) for text in fields or ()),
            offsets=offsets,
            tag_column=column or self.layout.tag_column,
            shared=gold.options & shared,
        )


def _reading(
    form: Annotated[
        str | None, Option(help="The corpus's form, such as conll. Default: the one that fits.")
    ] = None,
    _: Plugins = None,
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
        Discontinuous, Option(help="brat, W2NER: what a gold span with a gap becomes.")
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
        form=form,
    )
    return Reading(texts, discontinuous, layout)


with_reading_options = with_options(_reading)
