"""The manual's snippets, run as written."""

import json
import re
import shlex
from pathlib import Path

import pytest
from spanref.corpora import read_builtin
from spanref.experiments.loading import load_site
from spanref.harness import convert, plan, run
from spanref.harness.cli import app
from spanref.harness.jobs.catalogue import load_study
from support.chat_server import completion
from support.needs import needs_model
from support.paths import PROJECT
from typer.main import get_command

DOCS = PROJECT / "docs"


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("spanref ")]


def test_every_command_has_only_options_that_exist():
    found = [words for page in DOCS.glob("*.md") for words in commands(page.name)]
    assert len(found) > 25
    for words in found:
        command = get_command(app)
        while words and words[0] in getattr(command, "commands", ()):
            command, words = command.commands[words[0]], words[1:]
        assert command.name, words
        known = {name for own in command.params for name in (*own.opts, *own.secondary_opts)}
        assert {word for word in words if word.startswith("-")} <= known, words


@pytest.fixture
def own_corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for part, size in (("train", 12), ("test", 3)):
        for name in (part, f"{part}.conll"):
            convert(read_builtin("synthetic-es", part)[:size], name)


def test_from_a_corpus_to_a_report_and_on(own_corpus, cli, write, roomy_model):
    needs_model()
    [study] = blocks("getting-started.md", "yaml")
    study = study.replace("HuggingFaceTB/SmolLM2-135M-Instruct", str(roomy_model))
    write("study.yaml", study + "generation: {max_new_tokens: 4}")
    for page in ("getting-started.md", "converting.md", "audit.md", "baselines.md"):
        for words in commands(page):
            assert (done := cli(*words)).code == 0, (words, done.err)
    assert Path("spanref-out/study/results.csv").read_text().count(",True,") == 4
    write("notes/a.txt", "Con tos.")
    with_a_run, prompted = commands("extracting.md")
    for words in (with_a_run, *commands("clusters.md")[1:]):
        assert cli(*(re.sub("/(demo|paper)$", "/study", word) for word in words)).code == 0
    assert json.loads(Path("spans.jsonl").read_bytes())["id"] == "a"
    write("note.txt", "Con tos.")
    assert cli(*prompted, "--model", roomy_model, "--max-new-tokens", 4).json()["id"] == "note"
    assert "\tSINTOMA\t" in Path("submission.tsv").read_text("utf-8")


def test_the_corpus_examples(own_corpus, write, cli):
    [study] = blocks("corpora.md", "yaml")
    record = {"body": "🤒 y tos", "label": [[5, 8, "SIGNO"]]}
    write("export.jsonl", [record] * 2)
    assert run(write("study.yaml", study)).runs.finished.all()
    line = re.search(r'`(\{"id".*?\})`', (DOCS / "corpora.md").read_text("utf-8"))[1]
    write("corpus.jsonl", line)
    write(
        "generations.jsonl",
        [{"id": "d1", "output": json.dumps({"entities": [{"text": "tos", "label": "SINTOMA"}]})}],
    )
    [words] = commands("stages.md")
    assert cli(*words, "--json").json()["f1"] == 1
    for name, end in (("seed13", 7), ("seed17", 7), ("baseline", 6)):
        write(f"{name}.tsv", f"id\tlabel\tstart\tend\nd1\tSINTOMA\t4\t{end}\n")
    [words] = commands("statistics.md")
    assert cli(*words, "--json").json()["difference"] == 1


def test_the_python_example():
    [example] = blocks("python.md", "python")
    names = {}
    exec(example, names)
    assert names["found"].score.fp == 1


def test_the_examples_of_other_models(write, server, tmp_path):
    pytest.importorskip("openai")
    served, imported = blocks("other-models.md", "yaml")
    write(
        "test.jsonl", [{"id": "d", "text": "tos", "spans": [{"start": 0, "end": 3, "label": "S"}]}]
    )
    answer = completion('Here: [{"text": "Tos", "label": "S"}]')
    write("answers.jsonl", [{"custom_id": "d", "response": answer}])
    served = served.replace("http://localhost:8000/v1", server.url)
    assert list(run(write("a.yaml", served), out=tmp_path / "a").runs.f1) == [1, 0]
    assert list(run(write("b.yaml", imported), out=tmp_path / "b").runs.f1) == [0, 1]


def test_the_baseline_example(write, tmp_path):
    [study] = blocks("baselines.md", "yaml")
    write("train.conll", "".join(f"{n}\tO\nzab{n}itis\tB-E\n\n" for n in range(120)))
    write("test.conll", "y\tO\nzcditis\tB-E\n")
    found = run(write("study.yaml", study), out=tmp_path / "out")
    assert (list(found.runs.f1[:4]), len(found.contrasts)) == ([0, 0, 1, 1], 2)


def test_the_site_example(write):
    [site] = blocks("clusters.md", "yaml")
    asked = load_site(write("site.yaml", site), load_study("paper")).resources("generate")
    assert (asked.partition, asked.minutes, asked.sbatch) == ("gpu", 60, {"constraint": "a100"})


def test_every_link_has_its_target():
    for page in (*DOCS.glob("*.md"), DOCS.parent / "README.md"):
        for name, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text("utf-8")):
            target = page.parent / name if name else page
            assert target.is_file(), f"{page.name}: {name}"
            if anchor:
                headings = re.findall("^#+ (.*)", target.read_text("utf-8").lower(), re.MULTILINE)
                assert anchor in [h.replace(" ", "-") for h in headings], f"{page.name}: {anchor}"


def test_the_study_examples(write):
    study, prompts, extension = blocks("studies.md", "yaml")
    [tables] = blocks("report.md", "yaml")
    jobs = plan(write("study.yaml", study + prompts + tables), quick=True)
    assert (len(jobs.adapters), len(jobs.runs)) == (12, 24)
    assert len(plan(write("extension.yaml", extension), quick=True).runs) == 48
