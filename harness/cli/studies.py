"""The command line's commands for studies: data, plan, doctor, run, submit and status."""

import json
import shlex
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, get_args

import typer
from typer import Argument, Option

from ... import harness
from ...corpora import SpanrefError
from ...experiments.settings.files import located, parse_yaml
from ..commands.data import ZENODO
from ..commands.status import State
from .options import (
    Changes,
    Data,
    Json,
    Only,
    Plugins,
    SourceFree,
    Window,
    changes_in,
    example,
    pair,
    pairs,
    with_options,
)
from .plans import print_plan
from .terminal import print_results, print_states, print_table

app = typer.Typer()

Study = Annotated[str, Argument(help="A built-in study (demo, laptop, paper…) or a YAML file.")]
Out = Annotated[Path | None, Option(help="Default: spanref-out/NAME.")]
Store = Annotated[
    Path | None, Option(help="Default: spanref-out/store, or OUT/store if --out is given.")
]
Models = Annotated[
    list[str] | None, Option("--model", help="Use this model, not the study's; repeatable.")
]
Tasks = Annotated[list[str] | None, Option("--task", help="Keep only this task; repeatable.")]
Most = Annotated[
    list[str] | None,
    Option("--max-documents", metavar="[SPLIT=]N", help="Use a seeded sample; repeatable."),
]
Sweep = Annotated[
    list[str] | None,
    Option(metavar="KEY=A,B", help="Try these values, in a full grid with others; repeatable."),
]
Ablate = Annotated[
    list[str] | None,
    Option(metavar="KEY=A,B", help="Try these values, one change at a time; repeatable."),
]
Select = Annotated[
    list[str] | None,
    Option(metavar="KEY", help="Choose this swept key on development data; repeatable."),
]
Site = Annotated[
    str | None, Option(help="What Slurm jobs ask for: a YAML file, or the built-in a100-40gb.")
]
Workers = Annotated[
    int | None,
    Option(min=0, help="Processes that run models, or 0 for this one. Default: one a GPU."),
]


def _study_options(
    data: Data = None,
    out: Out = None,
    store: Store = None,
    models: Models = None,
    tasks: Tasks = None,
    most: Most = None,
    window: Window = None,
    only: Only = None,
    changes: Changes = None,
    sweep: Sweep = None,
    ablate: Ablate = None,
    select: Select = None,
    _: Plugins = None,
) -> dict[str, Any]:
    """The arguments that `plan`, `doctor`, `run` and `submit` share."""
    kept: dict[str, list[str]] = {"task": list(tasks)} if tasks else {}
    for axis, values in (pair("--only", text) for text in only or ()):
        kept.setdefault(axis, []).extend(value.strip() for value in values.split(","))
    changed: dict[str, Any] = {"tasks.*.window": window} if window else {}
    sizes = pairs("--max-documents", (t if "=" in t else f"all={t}" for t in most or ()))
    if "all" in sizes:  # A number for all splits also replaces the study's own.
        changed["tasks.*.max_documents"] = sizes.pop("all") if len(sizes) == 1 else None
    changed |= {f"tasks.*.max_documents.{split}": size for split, size in sizes.items()}
    by_key = changes_in(changes)
    if twice := by_key.keys() & {*changed, *(["select"] if select else [])}:
        raise SpanrefError(f"--set {min(twice)}: another option sets it too")
    changed |= by_key
    for kind, texts in (("sweep", sweep), ("ablate", ablate)):
        if texts:
            changed[kind] = _factors(f"--{kind}", texts, changed.get(kind))
    if select:
        changed["select"] = select
    places = {"data": data, "out": out, "store": store}
    return places | {"models": models or (), "only": kept, "changes": changed}


def _factors(option: str, texts: list[str], already_set: Any) -> dict[str, Any]:
    factors = dict(already_set) if isinstance(already_set, dict) else {}
    for key, values in (pair(option, text) for text in texts):
        if key in factors:
            raise SpanrefError(f"{option} {key}: given twice. List all its values in one.")
        listed = parse_yaml(f"[{values}]", f"{option} {key}")
        # One list or mapping is the values as a study file has them.
        is_whole = len(listed) == 1 and isinstance(listed[0], list | dict)
        factors[located(key, option, Path())] = listed[0] if is_whole else listed
    return factors


@app.command(epilog=example("run study.yaml --only format=tsv --set training.epochs=1"))
@with_options(_study_options)
def run(
    options: dict[str, Any], study: Study, source_free: SourceFree = None, workers: Workers = None
) -> None:
    """Train and generate what is missing, then write the report."""
    print_results(harness.run(study, source_free=source_free, workers=workers, **options))


@app.command(epilog=example("submit study.yaml --site a100-40gb"))
@with_options(_study_options)
def submit(
    options: dict[str, Any], study: Study, site: Site = None, source_free: SourceFree = None
) -> None:
    """Hand what is missing to Slurm, and return."""
    sent = harness.submit(study, site=site, source_free=source_free, **options)
    arrays = " ".join(dict.fromkeys(job.partition("_")[0] for job in sent.submitted.values()))
    named = f" (Slurm: {arrays})" if arrays else ""
    print(f"{len(sent.submitted)} jobs submitted{named}, {len(sent.already_queued)} queued before.")
    folder = shlex.quote(str(sent.folder))
    print(f"Follow them with `spanref status {folder}`, then run `spanref report {folder}`.")


@app.command(epilog=example("plan study.yaml --quick"))
@with_options(_study_options)
def plan(
    options: dict[str, Any],
    study: Study,
    site: Site = None,
    devices: Annotated[int | None, Option(min=1, help="Give the time on so many GPUs.")] = None,
    quick: Annotated[bool, Option("--quick", help="Read no data and no tokenizer.")] = False,
    jobs: Annotated[bool, Option("--jobs", help="List every job, however many.")] = False,
    as_json: Json = False,
) -> None:
    """List a study's jobs, what is stored, their cost, and what is missing."""
    found = harness.plan(study, quick=quick, site=site, devices=devices, **options)
    if as_json:
        print(json.dumps(found.as_dict()))
    else:
        print_plan(found, jobs)


@app.command(epilog=example("doctor study.yaml"))
@with_options(_study_options)
def doctor(
    options: dict[str, Any],
    study: Study = "demo",
    workers: Workers = None,
    site: Site = None,
    submit: Annotated[bool, Option("--submit", help="Do it in a Slurm job.")] = False,
    as_json: Json = False,
) -> None:
    """Check this machine, and rehearse a study for a few minutes. Only its speeds are kept."""
    found = harness.doctor(study, workers=workers, site=site, submit=submit, **options)
    checks = [check._asdict() for check in found.checks]
    as_dict = {"passed": found.passed, "checks": checks, "seconds": found.seconds}
    print(json.dumps(as_dict) if as_json else found)
    if not found.passed:
        raise typer.Exit(1)


@app.command(epilog=example("status spanref-out/study"))
def status(
    folder: Annotated[Path, Argument(help="The --out folder of a run, under way or not.")],
    as_json: Json = False,
    _: Plugins = None,
) -> None:
    """Say which of a study's jobs are done, running or failed, and why."""
    jobs = harness.status(folder)
    counts = {s: sum(job.state == s for job in jobs) for s in get_args(State)}
    if as_json:
        print(json.dumps(counts | {"jobs": [asdict(job) for job in jobs]}))
    else:
        print_states(jobs, counts)


@app.command("data", epilog=example("data distemist"))
def fetch_data(
    corpora: Annotated[
        list[str] | None, Argument(help="distemist, medprocner, symptemist or carmen-i.")
    ] = None,
    data: Data = None,
    archive: Annotated[
        list[Path] | None, Option(help="A zip that you already have; repeatable.")
    ] = None,
    mirror: Annotated[str, Option(help="A server laid out as Zenodo is.")] = ZENODO,
    as_json: Json = False,
) -> None:
    """Download or unpack the shared tasks, and check their counts."""
    found = harness.fetch_data(corpora or (), data=data, archives=archive or (), mirror=mirror)
    if as_json:
        print(json.dumps({"corpora": [asdict(status) for status in found]}))
        return
    rows = [
        [s.corpus, s.state, ", ".join(f"{c.found} {c.what}" for c in s.counts), s.sha256 or ""]
        for s in found
    ]
    print_table(["corpus", "state", "as in the release", "SHA-256 of the archive"], rows, 4)
