import shlex
import subprocess
import sys

import pytest
from spanref.harness.cli import app
from typer.main import get_command


def spans(*triples):
    return [{"start": start, "end": end, "label": label} for start, end, label in triples]


@pytest.fixture
def corpus(write):
    gold = spans((0, 3, "S"), (6, 10, "[bold]E"))
    return write("c.jsonl", [{"id": n, "text": "tos y asma", "spans": gold} for n in range(12)])


@pytest.fixture
def partial(write):
    found = spans((0, 3, "S"), (4, 5, "S"), (0, 1, "OTHER"))
    return write("p.jsonl", [{"id": str(n), "spans": found} for n in range(12)])


def test_score(cli, corpus, partial):
    done = cli("score", corpus, partial, "--json")
    expected = {"tp": 12, "fp": 12, "fn": 12, "precision": 0.5, "recall": 0.5, "f1": 0.5}
    assert done.json().items() >= expected.items()
    assert "left out predictions whose label the corpus lacks: OTHER (12)" in done.err
    assert cli("score", corpus, partial, "--label", "S", "--json").json()["recall"] == 1
    assert "[bold]E" in cli("score", corpus, partial, "--label", "[bold]E").out


def test_compare(cli, corpus, partial):
    found = cli("compare", corpus, "-a", corpus, "-a", corpus, "-b", partial, "--json").json()
    assert (found["difference"], found["ci_low"], found["ci_high"]) == (0.5, 0.5, 0.5)
    assert found["p_value"] < 0.002


def test_roundtrip_audit_and_formats(cli, corpus):
    assert cli("roundtrip", corpus, "--format", "ixml", "--json").json()["f1"] == 1
    assert "wrong occurrence" in cli("roundtrip", corpus, "--format", "tsv").out
    assert cli("audit", corpus, "--against", corpus, "--json").json()["leaked_documents"] == 12
    assert "ojson-explicit" in cli("formats").out


def every_command(command, words=()):
    yield words
    for name, inner in getattr(command, "commands", {}).items():
        yield from every_command(inner, (*words, name))


@pytest.mark.parametrize("words", [*every_command(get_command(app))], ids=" ".join)
def test_the_help_of_every_command_ends_in_an_example_of_it(cli, words):
    examples = cli(*words, "--help").out.partition("Example:")[2].strip().splitlines()
    assert examples
    for line in examples:
        typed = shlex.split(line.partition(">")[0])[1:]
        assert tuple(typed[: len(words)]) == words
        assert cli(*typed, "--help").code == 0  # An unknown option is refused before the help.


def test_a_mistake_is_one_line_on_standard_error(cli, corpus, write):
    generations = write("g.jsonl", [{"id": n, "output": ""} for n in range(11)])
    for arguments, message in [
        (["evaluate", corpus, generations, "--format", "tsv"], "g.jsonl: no generation for 11"),
        (["roundtrip", corpus, "--format", "xml"], "unknown format 'xml'"),
        (["roundtrip", corpus, "--format", "tsv", "--grounder", "offset"], "does not fit"),
        (["score", corpus, "nothing.tsv"], "nothing.tsv: no such file"),
        (["run", "demmo"], "Did you mean 'demo'"),
        (["report", corpus.parent], "no study.json"),
    ]:
        done = cli(*arguments)
        assert (done.code, done.out, done.err.count("\n")) == (1, "", 0)
        assert message in done.err


def without_model_libraries(*arguments):
    program = (
        "import sys;"
        "sys.modules.update(dict.fromkeys(['torch', 'transformers', 'huggingface_hub']));"
        "from spanref.harness.cli import main; main()"
    )
    command = [sys.executable, "-c", program, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.slow
def test_scoring_needs_no_torch_and_run_says_what_to_install(corpus, partial):
    assert "0.5000" in without_model_libraries("score", corpus, partial).stdout
    refused = without_model_libraries("run", "demo")
    assert refused.returncode == 1
    assert refused.stderr.startswith("error: running a model needs torch")


def test_the_command_line_starts_without_the_libraries_that_take_seconds():
    program = "import sys, spanref.harness.cli; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"torch", "pandas", "matplotlib", "scipy.special", "sklearn", "openai"} & set(
        imported
    )
