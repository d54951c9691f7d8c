"""Ways in which a study could print a wrong number or lose work, under default settings."""

import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
import yaml
from spanref.corpora import Span, SpanrefError
from spanref.harness import convert, manage_store, plan, report, run
from spanref.harness.catalogue import load_study
from support.imported_study import PLUGIN, write_lines
from support.notes import marked, notes
from support.plugins import forget_plugins

TRAIN, TEST = notes(1, 30), notes(2, 20)
FILES = {"train": "train.jsonl", "test": "test.jsonl"}
SEARCH = {"sweep": {"baselines.crf.c1": [0.01, 50]}, "select": "baselines.crf.c1"}


@pytest.fixture
def study(tmp_path, monkeypatch, own_registries):
    """Writes a study of one task beside its corpus, in the working folder or one below it."""
    monkeypatch.chdir(tmp_path)

    def study(task=None, folder=".", test=TEST, **keys):
        (folder := Path(folder)).mkdir(exist_ok=True)
        for name, documents in (("train", TRAIN), ("test", test)):
            (folder / f"{name}.jsonl").unlink(missing_ok=True)
            convert(documents, folder / f"{name}.jsonl")
        content = {"tasks": {"t": FILES | (task or {})}, "statistics": {"resamples": 50}, **keys}
        (folder / "study.yaml").write_text(yaml.safe_dump(content))
        return folder / "study.yaml"

    return study


def tagger(path="mine.jsonl", **keys):
    return [{"predictions": path, "system": "mine", **keys}]


def page(results):
    return (results.folder / "report.html").read_text("utf-8")


def test_a_file_that_was_cut_short_is_refused_unless_it_is_partial(study, bare_reports):
    convert(TEST[:10], "mine.jsonl")
    with pytest.raises(SpanrefError, match="lacks 10 of the corpus's 20 documents"):
        run(study(imported=tagger()))
    [row] = run(study(imported=tagger({"path": "mine.jsonl", "partial": True}))).runs.itertuples()
    assert row.precision == 1 > row.recall


def test_an_imported_taggers_other_labels_are_counted(study, bare_reports):
    convert([replace(d, spans=(*d.spans, Span(0, 1, "OTHER"))) for d in TEST], "mine.jsonl")
    [row] = run(study({"labels": ["E"]}, imported=tagger())).runs.itertuples()
    assert (row.f1, row.other_labels) == (1, len(TEST))


def test_findings_blame_no_span_that_the_protocol_ignores(study):
    convert(TEST, "mine.jsonl")
    gold = [replace(d, spans=d.spans * (n > 12)) for n, d in enumerate(TEST)]
    found = run(study({"protocol": "official"}, test=gold, imported=tagger()))
    assert "mine has F1 1.000, and loses nothing." in page(found)


def test_development_texts_that_are_test_texts_choose_nothing(study):
    copies = [replace(d, id=f"copy-{d.id}", text=f"{d.text}\n") for d in TEST]
    convert(copies, "copies.jsonl")
    task = {"development": {"path": "copies.jsonl"}}
    with pytest.raises(SpanrefError, match="20 of 20 development texts are test texts"):
        run(study(task, baselines="crf", **SEARCH))

    # Its one text of its own favours the useless tagger, and the copies would favour the other.
    convert([*copies, marked("own", "zabcitis zbcditis ", ("abc", "E"))], "both.jsonl")
    task = {"development": {"path": "both.jsonl"}}
    search = SEARCH | {"sweep": {"baselines.crf.c1": [500, 0.01]}}
    found = run(study(task, baselines="crf", **search))
    assert found.runs.query("split == 'test'").f1.item() < 0.5
    assert "leaves out 20 development texts that a test set has too" in page(found)


def test_a_vote_has_one_training_size_or_is_named_for_all(study, bare_reports):
    both = {"system": ["crf", "gazetteer"]}
    votes = [
        {"system": "each", "of": both},
        {"system": "mixed", "of": both | {"training_size": [5, "all"]}},
    ]
    runs = run(study(baselines=both["system"], training_sizes=[5, "all"], votes=votes)).runs
    sizes = runs.groupby("system").training_size.agg(lambda sizes: sorted(map(str, sizes)))
    assert (sizes["each"], sizes["mixed"]) == (["5", "all"], ["5+all"])


def test_a_vote_beside_a_search_takes_the_winner(study, bare_reports):
    votes = [{"system": "both", "of": {"system": ["crf", "gazetteer"]}}]
    keys = {"baselines": ["crf", "gazetteer"], "splits": ["development", "test"], "votes": votes}
    runs = run(study(**keys, **SEARCH)).runs
    assert sorted(runs.query("system == 'both'").split) == ["test"]


def test_a_pooled_table_gives_no_spread_between_tasks_as_one_between_seeds(study):
    convert(notes(1, 20), "seen.jsonl")
    tasks = {"t": FILES, "u": FILES | {"test": "seen.jsonl"}}
    table = {"measures": ["f1"], "pool": ["task"]}
    found = run(study(tasks=tasks, baselines="gazetteer", tables={"pooled": table}))
    assert found.runs.f1.std() > 0.1
    rows = (found.folder / "tables/pooled.md").read_text("utf-8").splitlines()
    [row] = [row for row in rows if "gazetteer" in row and row.startswith("|")]
    assert f"{found.runs.f1.mean():.3f}" in row
    assert "±" not in row


@pytest.fixture
def plugged(study):
    def plugged(plugin, written, **keys):
        Path("mine.py").write_text(plugin)
        lines = ("\n".join(written.format(s.mention(d.text)) for s in d.spans) for d in TEST)
        answers = [{"id": d.id, "output": own} for d, own in zip(TEST, lines, strict=True)]
        write_lines(Path("a.jsonl"), answers)
        imported = [{"path": "a.jsonl", "system": "x", "format": keys["formats"]}]
        found = run(study(plugins="mine.py", imported=imported, **keys))
        forget_plugins()
        return found

    return plugged


def test_an_edited_parser_is_named_wherever_its_scores_are(plugged, cli):
    before = plugged(PLUGIN, "E|{}", formats="piped")
    Path("mine.py").write_text(PLUGIN.replace("output.splitlines()", "output.splitlines()[:1]"))
    done = cli("report", before.folder, "--plugin", "mine.py")
    [now], [then] = (
        pd.read_csv(before.folder / "results.csv").itertuples(),
        before.runs.itertuples(),
    )
    assert now.f1 < then.f1 == 1
    assert now.scored_by != then.scored_by
    for said in (done.out + done.err, page(before)):
        assert "The format piped was edited after the study was run" in " ".join(said.split())
        assert "had F1 1.0" in " ".join(said.split())


def test_a_built_in_never_stands_in_for_the_plug_in_of_its_name(plugged, bare_reports):
    plugin = (
        "from spanref.grounders import register_grounder\n"
        "@register_grounder('longest-first', 'mention')\n"
        "def nowhere(query, candidates, copy):\n"
        "    return [[(0, 1)] for _ in candidates]\n"
    )
    found = plugged(plugin, "{}\tE", formats="tsv", grounders={"tsv": ["longest-first"]})
    with pytest.raises(SpanrefError, match="--plugin"):
        report(found.folder)
    assert list(pd.read_csv(found.folder / "results.csv").f1) == [0]


def stored_runs():
    return {*Path("spanref-out/store/runs").iterdir()}


def test_a_second_study_of_the_same_name_takes_nothing_from_the_first(study, bare_reports):
    folder = run(study(folder="first", baselines="gazetteer")).folder
    first, second = stored_runs(), study(folder="second", test=notes(3, 9), baselines="gazetteer")
    with pytest.raises(SpanrefError, match="results of another study named study"):
        run(second)
    run(second, out=folder, store="spanref-out/store")
    manage_store("spanref-out/store", remove=["unused"], yes=True)
    assert first < stored_runs()


def test_a_study_that_cannot_be_reached_keeps_its_runs(study, bare_reports):
    run(study(baselines="gazetteer"), out="disk/far/study", store="spanref-out/store")
    shutil.move("disk/far", "unmounted")
    assert manage_store("spanref-out/store", remove=["unused"], yes=True).unreached
    assert stored_runs()


def test_an_error_is_at_the_line_of_the_study_that_extends(study, write):
    study(baselines="crf", training={"epochs": 2})
    with pytest.raises(SpanrefError, match=r"child\.yaml, line 3"):
        load_study(write("child.yaml", "extends: study.yaml\ntraining:\n  epochs: many\n"))


NESTED = "".join(f"  - &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(9))
WIDE = "".join(f"  baselines.crf.{key}: {[*range(1, 30)]}\n" for key in ("c1", "c2", "iterations"))


@pytest.mark.parametrize(
    ("sweep", "message"),
    [
        ("  baselines.crf.c1: &a [*a]", "an alias refers to the value that it is in"),
        (f"  baselines.crf.without:\n  - &a0 [x]\n{NESTED}", "100,000"),
        (WIDE, "24,389 cells, and the limit is 10,000"),
    ],
    ids=["cycle", "aliases", "cells"],
)
def test_a_study_past_a_limit_is_refused(write, sweep, message):
    head = "tasks: {t: {train: a, test: b}}\nbaselines: crf\nsweep:\n"
    with pytest.raises(SpanrefError, match=message):
        plan(write("s.yaml", head + sweep))


def test_roundtrip_gives_each_format_on_each_corpus(study, cli):
    study()
    command = ["roundtrip", "test.jsonl", "synthetic-es", "--format", "tsv", "--format", "ixml"]
    found = cli(*command, "--json").json()["results"]
    assert [(own["corpus"], own["format"]) for own in found] == [
        (corpus, fmt) for corpus in command[1:3] for fmt in ("tsv", "ixml")
    ]
    header, *rows = (line.split() for line in cli(*command).out.splitlines())
    assert header[2:] == command[1:3]
    assert ["ixml", "tag-position", *["1.0000", "/", "1.0000"] * 2] in rows


@pytest.mark.parametrize(
    "command",
    [
        "evaluate test.jsonl a --format tsv --format mjson",
        "score test.jsonl test.jsonl --protocol strict --protocol official",
        "audit test.jsonl --rename E=A --rename E=B",
        "plan study.yaml --set seeds=1 --set seeds=2",
        "run study.yaml --out a --out b",
        "formats check tsv --window 9 --window 8",
    ],
)
def test_no_repeated_option_is_dropped(study, cli, command):
    study(baselines="crf")
    assert "given twice" in cli(*command.split()).err
