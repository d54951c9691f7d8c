"""Tables as files, and published figures beside them."""

import io
import random
import re
from dataclasses import replace

import pandas as pd
import pytest
from markdown_it import MarkdownIt
from spanref.analysis.data.description import Part
from spanref.analysis.tables.export import to_csv, to_markdown
from spanref.analysis.tables.latex import to_latex
from spanref.analysis.tables.published import Publication
from spanref.analysis.tables.table import Cell, Table, number, percent
from spanref.experiments.settings.schema import Study
from spanref.experiments.settings.stored import as_stored
from spanref.harness.catalogue import load_study
from support.paths import SHARED
from support.typesetting import faults_in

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
    frame = pd.read_csv(io.StringIO(str(to_csv(TABLE))), keep_default_na=False)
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
    tokens = MarkdownIt().enable("table").parse(str(to_markdown(TABLE)))
    cells = [tokens[n + 1].children for n, token in enumerate(tokens) if token.type == "td_open"]
    assert [[piece.content for piece in cell] for cell in cells[::4]] == [[n] for n in NAMES]


def test_latex_shows_names_as_typed(tmp_path):
    source = str(to_latex("a_b/c", TABLE))
    assert source.isascii()
    assert r"\textbackslash{}input\{x\} \& 5\% \$a\_b\$ \#" in source
    assert r"\caption{Title\_1 on the test set of a\&b.}" in source
    assert r"\label{tab:a-b-c}" in source
    assert faults_in([source], tmp_path) == []


def test_the_caption_of_pooled_tasks():
    pooled = replace(TABLE, title="F1", fixed={"split": "test", "task": "mean of music, ai"})
    assert pooled.caption == "F1 on the test sets of music, ai, in the mean."


def random_table(chance):
    def words(most):
        pieces = ["WMW", "training.learning_rate", "ill", "Qwen/Qwen2.5-3B", "→", "0.5%", "m" * 12]
        return chance.choice(" -").join(chance.choices(pieces, k=chance.randint(1, most)))

    def figure():
        text = chance.choice(["0.123", "-0.123 ± 0.045", "+0.059 [+0.020, +0.099]", "99.9%"])
        return Cell(text, {"": 1}, is_best=chance.random() < 0.2, mark=chance.choice(["", "↓"]))

    width = chance.choice([217, 452, 452])
    names, figures = chance.randint(1, width // 90), chance.choice([1, 2, 5, 25])
    rows = [
        [
            *(Cell(words(chance.choice([1, 1, 4]))) for _ in range(names)),
            *(figure() for _ in range(figures)),
        ]
        for _ in range(chance.choice([1, 5, 50 // figures]))
    ]
    header = [words(3) for _ in range(names + figures)]
    return Table("A title", header, rows, names, "A note.", width=width)


def test_any_table_fits_its_width_and_keeps_every_figure(tmp_path):
    chance = random.Random(13)
    tables = [random_table(chance) for _ in range(25)]
    sources = [str(to_latex(f"t{n}x", table)) for n, table in enumerate(tables)]
    for table, source in zip(tables, sources, strict=True):
        cells = [cell for row in table.rows for cell in row]
        assert source.count(r"\textbf") == sum(cell.is_best for cell in cells)
        assert source.count("0.123") == sum("0.123" in cell.text for cell in cells)
        assert table.width > 217 or "table*" not in source
    assert faults_in(sources, tmp_path) == []


@pytest.mark.parametrize("width", range(217, 460, 40))
def test_a_split_keeps_a_published_column_beside_its_measure(width):
    header, row = ["system", *["F1", "published"] * 12], [Cell("tsv"), *[number(0.5)] * 24]
    table = Table("", header, [row], 1, published_columns=frozenset(range(2, 25, 2)), width=width)
    headers = re.findall(r"\\toprule\n(.*) \\\\", str(to_latex("wide", table)))
    assert len(headers) > 1
    assert all(re.fullmatch("system( & F1 & published)+", own) for own in headers)


def test_an_empty_column_stays_where_it_names_a_published_one():
    header, row = ["absent", "published", "spurious"], [Cell("—"), Cell("0.1"), Cell("—")]
    table = Table("", header, [row], 0, published_columns=frozenset({1}))
    assert table.without_empty_columns().header == ["absent", "published"]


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
