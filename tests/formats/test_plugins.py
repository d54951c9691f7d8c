"""Formats and grounders from outside the package, and the checks that they must pass."""

import os
import re
import subprocess
import sys

import pytest
from spanref.corpora.plugins import load_plugin
from spanref.formats import get_format
from spanref.harness import check_format, list_formats
from support.manual import blocks
from support.needs import needs_model

[TUTORIAL] = blocks("guides/add-a-format.md", "python")

pytestmark = pytest.mark.usefixtures("own_registries")


def spanref(folder, *arguments, **environment):
    """In a process of its own, which has loaded no plug-in."""
    command = [sys.executable, "-c", "from spanref.harness.cli import main; main()", *arguments]
    return subprocess.run(
        command, cwd=folder, env=os.environ | environment, capture_output=True, text=True
    )


@pytest.mark.slow
@pytest.mark.parametrize("fmt", list_formats(), ids=lambda fmt: fmt["name"])
def test_every_built_in_format_passes_its_checks(fmt):
    found = check_format(fmt["name"])
    assert found.faults == {}
    assert (found.ceiling == 1) == (
        fmt["grounder"] not in ("count-matched", "ordered") and fmt["name"] != "gner"
    )
    is_exact = fmt["grounder"] not in ("count-matched", "ordered", "longest-first")
    assert (found.ceiling_precision == 1) == is_exact


def test_a_plug_in_may_take_a_built_in_s_name(write):
    built_in = get_format("anchored")
    load_plugin(path := write("mine.py", TUTORIAL.replace('"quoted"', '"anchored"')))
    assert type(get_format("anchored")).__name__ == "Quoted"
    load_plugin(write(path.name, TUTORIAL))
    assert get_format("anchored") is built_in


def test_the_tutorial_passes_its_check(cli, write):
    assert len(TUTORIAL.splitlines()) < 40
    found = cli("formats", "check", "quoted", "--plugin", write("quoted.py", TUTORIAL), "--json")
    assert (found.code, found.json()["faults"]) == (0, {})
    assert 0.9 < found.json()["ceiling"] < 1


def test_the_tutorial_runs_through_a_study(write, tiny_model, tmp_path):
    needs_model()
    write("quoted.py", TUTORIAL)
    span = {"start": 4, "end": 7, "label": "S"}
    for part, numbers in (("train", range(10, 20)), ("test", range(20, 24))):
        write(
            f"{part}.jsonl", [{"id": n, "text": f"Con tos {n}.", "spans": [span]} for n in numbers]
        )
    write(
        "study.yaml",
        f"plugins: quoted.py\nformats: quoted\nmodels: {tiny_model}\nseeds: 13\n"
        "tasks: {t: {train: train.jsonl, test: test.jsonl}}\n"
        "training: {rank: 8, alpha: 16, learning_rate: 0.01, epochs: 20, batch_size: 4}\n"
        "generation: {engine: transformers}",
    )
    done = spanref(tmp_path, "run", "study.yaml", "--out", "o")
    assert re.search(r"quoted +1\.000", done.stdout), done.stderr
    assert "name its file with --plugin" in spanref(tmp_path, "report", "o").stderr
    assert spanref(tmp_path, "report", "o", "--plugin", "quoted.py").returncode == 0


def test_an_entry_point_is_found_and_a_broken_one_only_warns(write, tmp_path):
    write("site/quoted.py", TUTORIAL)
    write("site/mine-1.dist-info/METADATA", "Name: mine\nVersion: 1\n")
    write("site/mine-1.dist-info/entry_points.txt", "[spanref.plugins]\nq = quoted\nb = no_such\n")
    found = spanref(tmp_path, "formats", PYTHONPATH=str(tmp_path / "site"))
    assert "the mention in quotes" in found.stdout
    assert "plug-in 'b' failed to load" in found.stderr


@pytest.mark.parametrize(
    ("old", "new", "check", "message"),
    [
        ("query.text[start:end]", "query.text[start : end - 1]", "round trip", "gives"),
        ('output.split("\\n")', "output.splitlines()", "awkward text", "not fully parsed"),
        ("except ValueError", "except KeyError", "malformed output", r"mine\.py, line 32 raised"),
        (
            "    def parse(",
            "    def grammar(self, query, constraint):\n"
            "        return 'start: /(?s:.*)/'\n\n    def parse(",
            "syntax grammar",
            "it allows",
        ),
    ],
)
def test_the_checks_find_planted_faults(cli, write, old, new, check, message):
    if "grammar" in check:
        pytest.importorskip("llguidance")
    plugin = write("mine.py", TUTORIAL.replace(old, new))
    found = cli("formats", "check", "quoted", "--plugin", plugin, "--json")
    assert found.code == 1
    assert re.search(message, found.json()["faults"][check])


GROUNDER = """from spanref.grounders import register_grounder

@register_grounder("last", "mention")
def last(query, candidates, copy):
    starts = [(query.text.rfind(c.mention), len(c.mention)) for c in candidates]
    return [[(start, start + size)] if {} else [] for start, size in starts]
"""


def test_a_grounder_is_checked_and_an_edit_to_its_file_takes_effect(cli, write):
    arguments = ("formats", "check", "tsv", "--grounder", "last", "--plugin")
    assert "outside the text" in cli(*arguments, write("last.py", GROUNDER.format("True"))).out
    assert cli(*arguments, write("last.py", GROUNDER.format("start >= 0"))).code == 0


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("x = 1\ny = x / 0", "mine.py, line 2: ZeroDivisionError"),
        ("x = 1", "no @register_format"),
        (TUTORIAL + TUTORIAL, "already registered"),
    ],
)
def test_a_bad_plug_in_gets_one_message(cli, write, source, message):
    found = cli("formats", "--plugin", write("mine.py", source))
    assert found.code == 1
    assert message in found.err


@pytest.mark.slow
@pytest.mark.parametrize("first, second", [("import", "study"), ("study", "import")])
def test_a_script_may_import_the_plug_in_that_its_study_names(write, tmp_path, first, second):
    write("quoted.py", TUTORIAL)
    write(
        "study.yaml",
        "plugins: quoted.py\nformats: quoted\nmodels: m\ntasks: {t: {corpus: synthetic-es}}",
    )
    steps = {"import": "import quoted", "study": "jobs = plan('study.yaml', quick=True)"}
    lines = [
        "from spanref.harness import plan",
        steps[first],
        steps[second],
        "print(len(jobs.runs))",
    ]
    script = write("script.py", "\n".join(lines))
    assert subprocess.check_output([sys.executable, script], cwd=tmp_path, text=True) == "3\n"


def test_one_name_from_two_files_or_twice_from_one_is_refused(cli, write):
    both = ("--plugin", write("a.py", TUTORIAL), "--plugin", write("b.py", TUTORIAL))
    assert "b.py, line 7: SpanrefError: the format 'quoted' is already" in cli("formats", *both).err
    twice = write("twice.py", GROUNDER.format("True") * 2)
    assert "the grounder 'last' is already registered" in cli("formats", "--plugin", twice).err
