"""Tables as files, and published figures beside them."""

import io
import re
import shutil
import subprocess

import pandas as pd
import pytest
from markdown_it import MarkdownIt
from spanref.analysis.data.description import Part
from spanref.analysis.tables.export import to_csv, to_latex, to_markdown
from spanref.analysis.tables.published import Publication
from spanref.analysis.tables.table import Cell, Table, number, percent
from spanref.experiments.settings.schema import Study
from spanref.experiments.settings.stored import as_stored
from spanref.harness.catalogue import load_study
from support.paths import SHARED

NAMES = ["=1+1", r"\input{x} & 5% $a_b$ #~^", "[x](y) | *z* <b>", "*", "NA"]
TABLE = Table(
    "Title_1",
    ["model", "@F1", "published", "rate"],
    [
        [Cell(name), number(-1 / 3, "+.3f"), Cell("† 0.1 ± 0.2", {"": "0.1"}), percent(1, 3000)]
        for name in NAMES
    ],
    1,
    "Δ ≤ “a” − b × c – d — e",
    {"task": "a&b", "split": "test"},
    frozenset({2}),
)


def test_csv_has_unrounded_numbers_and_no_formula():
    frame = pd.read_csv(io.StringIO(to_csv(TABLE)), keep_default_na=False)
    assert list(frame.model) == ["'=1+1", *NAMES[1:]]
    assert frame.iloc[0].to_dict() == {
        "task": "a&b",
        "split": "test",
        "model": "'=1+1",
        "'@F1": pytest.approx(-1 / 3),
        "'@F1 published": 0.1,
        "rate %": pytest.approx(1 / 30),
        "rate count": 1,
        "rate of": 3000,
    }


def test_markdown_shows_names_as_typed():
    tokens = MarkdownIt().enable("table").parse(to_markdown(TABLE))
    cells = [tokens[n + 1].children for n, token in enumerate(tokens) if token.type == "td_open"]
    assert [[piece.content for piece in cell] for cell in cells[::4]] == [[n] for n in NAMES]


def test_latex_shows_names_as_typed(tmp_path):
    source = to_latex(TABLE)
    assert source.isascii()
    assert r"\textbackslash{}input\{x\} \& 5\% \$a\_b\$ \#" in source
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed, so the table was not compiled")
    preamble = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "t.tex").write_text(preamble + source + r"\end{document}")
    subprocess.run(["pdflatex", "-halt-on-error", "t"], cwd=tmp_path, input=b"", check=True)


@pytest.fixture(scope="module")
def publication():
    [part] = load_study("paper-primary").parts
    settings = part.model_dump(mode="json")
    settings["models"].append({"name": "qwen", "path": "not/qwen"})
    settings["tasks"]["renamed"] = settings["tasks"]["symptemist"]
    with as_stored():
        part = Part.model_construct(settings=Study.model_validate(settings))
    return Publication.load("span-reference-study", {"paper-primary": part})


@pytest.mark.parametrize(
    ("axes", "expected"),
    [
        ({}, "0.707 ± 0.003"),
        ({"system": "Llama-3.2-3B", "task": "renamed"}, "0.654 ± 0.003"),
        ({"system": "qwen"}, "0.698–0.707"),
        ({"grounder": "all"}, None),
        ({"split": "development"}, None),
        ({"regime": "zero-shot"}, None),
        ({"task": "mine"}, None),
    ],
)
def test_a_published_figure_stands_only_beside_its_like(publication, axes, expected):
    own = {"study": "paper-primary", "task": "distemist", "split": "test", "system": "Qwen2.5-3B"}
    own |= {"regime": "fine-tuned", "format": "tsv", "grounder": "count-matched"}
    cell = number(0.5).about("f1", own | axes)
    [row] = publication.beside("table-5", Table("", ["F1"], [[cell]], 0), []).rows
    assert row[0] == cell
    assert [cell.text for cell in row[1:]] == [expected] * bool(expected)


@pytest.mark.parametrize("table", [2, 5, 6, 7, 8, 9, 10])
def test_the_published_figures_are_those_of_the_papers_tables(publication, table):
    paper = SHARED / "reference/span-reference-study.txt"
    if not paper.is_file():
        pytest.skip("the paper is not in ../shared/reference")
    body = paper.read_text("utf-8").split(f"\nTable {table}. ")[1].split("\n\n")[1]
    rows = [
        line for line in body.split("\n") if not re.search("Published best|Primary Ad|F1", line)
    ]
    blocks = publication.content["tables"][f"table-{table}"]["figures"]
    kept = " ".join(cell for block in blocks for row in block["rows"] for cell in row)
    printed = " ".join(rows).replace("95% CI", "")
    assert sorted(re.findall(r"[0-9][0-9.]*", kept)) == sorted(re.findall(r"[0-9][0-9.]*", printed))
