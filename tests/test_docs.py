"""The manual's snippets, run as written."""

import re
from pathlib import Path

import pytest
from chat_server import completion
from spanref.experiments.loading import load_site, load_suite
from spanref.harness import plan, run

DOCS = Path(__file__).parents[1] / "docs"


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)


def test_the_python_example():
    [example] = blocks("outputs.md", "python")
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
    asked = load_site(write("site.yaml", site), load_suite("paper")).resources("generate")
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
