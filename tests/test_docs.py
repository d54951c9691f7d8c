"""The manual's snippets, run as written."""

import re
from pathlib import Path

from spanref.harness import plan

DOCS = Path(__file__).parents[1] / "docs"


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)


def test_the_python_example():
    [example] = blocks("outputs.md", "python")
    names = {}
    exec(example, names)
    assert names["found"].score.fp == 1


def test_the_study_examples(write):
    study, prompts, extension = blocks("studies.md", "yaml")
    [tables] = blocks("report.md", "yaml")
    jobs = plan(write("study.yaml", study + prompts + tables), quick=True)
    assert (len(jobs.adapters), len(jobs.runs)) == (12, 24)
    assert len(plan(write("extension.yaml", extension), quick=True).runs) == 48
