"""The command line's commands for stored results: report, pack and merge."""

import json
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer
from rich.filesize import decimal
from typer import Argument, Option

from ... import harness
from ...corpora.errors import listing
from ..commands.store import DEFAULT_STORE
from ..store.contents import size_of
from .options import Changes, Json, Plugins, SourceFree, changes_in, example
from .terminal import print_results

app = typer.Typer()

OwnCorpus = Annotated[
    list[Path] | None,
    Option("--data", help="The corpus that a pack lacks, or a folder that has it; repeatable."),
]


@app.command(
    epilog=example(
        "report spanref-out/study --source-free",
        "report study.zip --out again --set grounders.tsv=ordered",
    )
)
def report(
    folder: Annotated[Path, Argument(help="A run's --out folder, finished or not, or a pack.")],
    out: Annotated[Path | None, Option(help="Default: the study's own folder.")] = None,
    changes: Changes = None,
    data: OwnCorpus = None,
    run_plugins: Annotated[
        bool, Option("--run-plugins", help="Run the pack's plug-ins. Read them first.")
    ] = False,
    source_free: SourceFree = None,
    browse: Annotated[
        int | None, Option(min=0, help="Documents of each corpus to show. Default: about 20 MB.")
    ] = None,
    all_tables: Annotated[
        bool, Option("--all-tables", help="Write every table as Markdown and LaTeX too.")
    ] = False,
    _: Plugins = None,
) -> None:
    """Score a study's stored generations again and write its report."""
    results = harness.report(
        folder,
        out=out,
        changes=changes_in(changes),
        data=data,
        run_plugins=run_plugins,
        source_free=source_free,
        browse=browse,
        all_tables=all_tables,
    )
    print_results(results)


@app.command(epilog=example("pack spanref-out/study study.zip --without-corpus"))
def pack(
    folder: Annotated[Path, Argument(help="The --out folder of a finished run.")],
    out: Annotated[Path, Argument(help="A name that ends in .zip, or a new folder.")],
    without_corpus: Annotated[
        bool, Option("--without-corpus", help="Keep outputs as edits against their text.")
    ] = False,
    _: Plugins = None,
) -> None:
    """Write a study's settings, outputs and plug-ins for others to report."""
    harness.pack(folder, out, without_corpus=without_corpus)
    print(f"Wrote {out} ({decimal(size_of(out))}).")


@app.command(epilog=example("merge other/store --into spanref-out/store"))
def merge(
    sources: Annotated[list[Path], Argument(help="Stores, --out folders or packs.")],
    into: Annotated[Path, Option(help="A store, or a study's --out folder.")] = DEFAULT_STORE,
    data: OwnCorpus = None,
    as_json: Json = False,
    _: Plugins = None,
) -> None:
    """Copy finished jobs from other stores, so that none is run again."""
    merged = harness.merge(sources, into, data=data)
    if as_json:
        print(json.dumps(vars(merged), default=str))
        return

    def counted(kinds: Counter[str]) -> str:
        return f"{kinds['adapter']} adapters and {kinds['run']} runs"

    print(f"Added {counted(merged.added)} to {merged.store}. It had {counted(merged.present)}.")
    if merged.differing:
        print(
            f"Training ended otherwise in the two stores for {listing(merged.differing)}. This "
            "store keeps its own, and uses only the runs that those made."
        )
    if merged.withheld:
        print(f"Left out {merged.withheld} runs on a restricted corpus: packs lack their outputs.")
    if merged.unfinished:
        print(f"Left out the work on {merged.unfinished} unfinished jobs.")
