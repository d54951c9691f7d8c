"""The options of every command that reads a corpus."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, get_args

from typer import Option

from ...corpora import Document, Layout, read_builtin
from ...corpora.builtin.named import BUILTIN_CORPORA, DataFolders, Part
from ...corpora.errors import SpanrefError, unknown
from ...corpora.model import Discontinuous
from ...corpora.parsing.input_file import Purpose
from ...corpora.parsing.layout import FOR_PREDICTIONS, Offsets
from ...corpora.reading import ReadCorpus, read_and_describe, renamed
from ...corpora.text.tags import Decoding, Scheme
from .options import Plugins, Texts, pairs, with_options


@dataclass(frozen=True)
class Reading:
    texts: Path | None
    layout: Layout

    def described(self, path: Path, shared: Iterable[str] = ()) -> ReadCorpus:
        """The `shared` options are for a later file too, so they need not affect this one."""
        layout = replace(self.layout, shared=frozenset(shared))
        return read_and_describe(path, self.texts, layout)

    def by_name(self, paths: list[Path], data: DataFolders) -> list[tuple[str, list[Document]]]:
        """Each is a file or else a built-in corpus, whose `--split` is `test` by default."""
        names = {str(path): path for path in paths}
        built_in = [name for name in names if name in BUILTIN_CORPORA and not names[name].exists()]
        given = self.layout.given()
        if data and not built_in:
            raise SpanrefError("--data is for a built-in corpus, and none is named")
        if len(built_in) == len(names) and (
            given.keys() - {"split", "rename"} or self.texts or self.layout.form
        ):
            raise SpanrefError(
                "a built-in corpus takes no option for reading but --split and --rename"
            )
        if built_in and (part := self.layout.split or "test") not in get_args(Part):
            raise SpanrefError(f"--split: {unknown('split', part, get_args(Part))}")

        def read(name: str) -> list[Document]:
            if name not in built_in:
                return self.described(
                    names[name], {"split", "rename"} if built_in else ()
                ).documents
            documents = read_builtin(
                name, "train" if self.layout.split == "train" else "test", data
            )
            return renamed(documents, self.layout.rename, name)

        return [(name, read(name)) for name in names]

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
        shared = {*self.layout.given()} - {"split"}
        found = self.described(first, shared)
        layout = replace(self.layout, split=split, form=form, shared=found.options & shared)
        return found, read_and_describe(second, texts, layout, purpose)

    def gold_and_layout(self, path: Path, own: Layout) -> tuple[list[Document], Layout]:
        """The corpus, and the layout of its predictions, which have their `own` options too."""
        shared = FOR_PREDICTIONS - {"tag_column"} if own.tag_column else FOR_PREDICTIONS
        gold = self.described(path, shared)
        carried = {name: getattr(self.layout, name) for name in shared}
        layout = replace(own, **carried, shared=gold.options & shared, inherited=gold.renaming)
        return gold.documents, layout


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
        Discontinuous, Option(help="What a span with a gap becomes, in gold and predictions.")
    ] = "keep",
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
    trust_offsets: Annotated[
        bool, Option("--trust-offsets", help="Keep spans whose recorded mention differs.")
    ] = False,
) -> Reading:
    layout = Layout(
        fields=pairs("--field", fields),
        offsets=offsets,
        rename=pairs("--rename", rename),
        decoding=decoding,
        scheme=scheme,
        tag_column=tag_column,
        tag_names=[name.strip() for name in tag_names.split(",")] if tag_names else (),
        by_document=by_document,
        split=split,
        config=config,
        form=form,
        trust_offsets=trust_offsets,
        discontinuous=discontinuous,
    )
    return Reading(texts, layout)


with_reading_options = with_options(_reading)
