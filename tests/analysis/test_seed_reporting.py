"""What `compare` and a study's report say of seeds, untestable contrasts and small corpora."""

import html
import json
import re

import pandas as pd
import pytest
import yaml
from spanref.analysis.inference.statistics import holm
from spanref.harness import compare, run
from spanref.scorers.fates import STAGES
from support.reports import real_figures

# For each run of a system, the documents out of 200 that it gets right.
SYSTEMS = {"a": (150, 190, 130), "b": (160, 110, 140), "two": (60, 64), "x": (90,), "y": (40,)}
TABLES = {
    "mine": {
        "measures": ["f1"],
        "where": {"system": ["a", "b"]},
        "across": ["system"],
        "difference": {"a": {"system": "a"}, "b": {"system": "b"}},
    },
    "tests": {"like": "differences"},
    "papers": {"like": "paper-differences"},
}


def corpus(documents=200, annotated=200):
    return [
        {"id": f"d{n}", "text": f"cough {n}", "spans": [[0, 5, "S"]] if n < annotated else []}
        for n in range(documents)
    ]


def run_study(folder, pairs, documents, **settings):
    def write(name, lines):
        (folder / name).write_text("\n".join(map(json.dumps, lines)))

    write("test.jsonl", documents)
    imported = []
    for system in dict.fromkeys(name for pair in pairs for name in pair):
        for seed, right in enumerate(SYSTEMS[system]):
            outputs = ["cough\tS"] * right + [""] * 200
            lines = [{"id": d["id"], "output": outputs[n]} for n, d in enumerate(documents)]
            write(path := f"{system}{seed}.jsonl", lines)
            entry = {"path": path, "system": system, "seed": seed}
            imported.append(entry | {"format": "tsv", "regime": "fine-tuned"})
    study = {
        "tasks": {"notes": {"test": "test.jsonl", "labels": ["S"]}},
        "formats": ["tsv"],
        "imported": imported,
        "contrasts": [{"a": {"system": a}, "b": {"system": b}, "family": "f"} for a, b in pairs],
    }
    (folder / "study.yaml").write_text(yaml.safe_dump(study | settings))
    with real_figures():
        return run(folder / "study.yaml", out=folder / "out")


def text(results, name):
    return html.unescape((results.folder / name).read_text("utf-8"))


def table(results, name):
    return pd.read_csv(results.folder / name)


def said_everywhere(results, words):
    above_the_details = text(results, "report.html").partition("<h2>In detail")[0]
    forest = above_the_details.partition("-figure-contrasts")[2]
    others = text(results, "methods.txt"), text(results, "tables/differences.md")
    return all(words in place for place in (forest, *others))


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    pairs = [("a", "b"), ("two", "b"), ("x", "b"), ("x", "y")]
    return run_study(tmp_path_factory.mktemp("seeds"), pairs, corpus(), tables=TABLES)


def test_a_difference_within_the_noise_of_seeds_is_inconclusive_overall(study):
    row = table(study, "contrasts.csv").iloc[0]
    assert (row.verdict, row.overall_verdict) == ("different", "inconclusive")
    assert row.overall_ci_low < 0 < row.ci_low
    assert row.p_holm < 0.05 < row.overall_p_value
    assert "leaves out the variation between seeds" in text(study, "methods.txt")


def test_the_terminal_findings_plot_and_tables_agree_on_every_contrast(study):
    page = text(study, "report.html").partition('<script type="application/json"')[0]
    [terminal] = [found for found in study._summary if found.title == "Differences in F1"]
    rows = table(study, "tables/differences.csv")
    sentences = re.findall(r"<li>(.*\(ΔF1 .*)\n", page)
    assert {*study.contrasts.conclusion} == {"better", "worse", "unresolved"}
    places = zip(
        study.contrasts.itertuples(), terminal.rows, rows.iterrows(), sentences, strict=True
    )
    for row, printed, (_, saved), sentence in places:
        estimate = f"{row.difference:+.3f} [{row.overall_ci_low:+.3f}, {row.overall_ci_high:+.3f}]"
        p, word = f"{row.overall_p_holm:.4f}", row.conclusion
        assert (word == "unresolved") == (row.overall_p_holm > 0.05)
        assert [cell.text for cell in printed[2:5]] == [estimate, p, word]
        assert (saved["Holm p"], saved.conclusion) == (pytest.approx(row.overall_p_holm), word)
        assert f"{estimate}, p {p}, {word}</text>" in page
        assert f"ΔF1 {estimate.replace('-', '−')}, Holm p {p})" in sentence
        assert f" is {word}" in sentence
        assert sentence.startswith("In these runs") == (1 in (row.runs_a, row.runs_b))
        shares = (getattr(row, f"from_{stage}") for stage in STAGES if stage != "threshold")
        assert sum(shares) == pytest.approx(row.difference)
    first = study.contrasts.iloc[0]
    assert [*table(study, "tables/mine.csv").iloc[0].filter(like=" low")] == [
        pytest.approx(first.overall_ci_low)
    ]
    assert (
        "inconclusive"
        not in page.partition('<section id="tables"')[0] + page.partition('<section id="part-1"')[2]
    )
    assert f"{first.ci_low:+.3f}" in text(study, "tables/papers.md")


def test_a_papers_own_tables_keep_to_its_method(tmp_path):
    settings = {"tables": TABLES, "published": "span-reference-study"}
    results = run_study(tmp_path, [("a", "b")], corpus(), **settings)
    for name in TABLES:
        assert "documents only" in text(results, f"tables/{name}.md")
    assert list(table(results, "tables/tests.csv").verdict) == ["different"]
    assert list(table(results, "tables/differences.csv").conclusion) == ["unresolved"]


def test_unequal_numbers_of_runs_keep_their_place_in_the_family(study):
    rows = table(study, "contrasts.csv")
    assert list(rows.p_holm.isna()) == [False, True, False, False]
    assert rows.p_holm.min() == pytest.approx(4 * rows.p_value.min())
    assert not rows.p_holm_provisional.any()
    assert list(rows.overall_p_holm) == pytest.approx(holm(list(rows.overall_p_value)))
    assert "cannot match 2 runs with 3" in rows.no_p_value_reason[1]
    assert "2 runs with 3, it keeps its place in its Holm family" in text(study, "tables/papers.md")
    assert "“f” (4)" in text(study, "methods.txt")


def test_single_runs_among_several_are_pointed_out(study):
    assert said_everywhere(study, "has one run, seeds were not measured")


def test_one_run_a_side_on_few_documents(tmp_path):
    results = run_study(tmp_path, [("x", "y")], corpus(annotated=3))
    assert said_everywhere(results, "has one run, seeds were not measured")
    assert "overall" not in text(results, "methods.txt") + text(results, "tables/differences.md")
    row = table(results, "contrasts.csv").iloc[0]
    assert row[["verdict", "overall_verdict"]].isna().all()
    assert row.no_verdict_reason == "too few documents have a gold span (3; a verdict needs 10)"
    assert said_everywhere(results, row.no_verdict_reason)


def test_a_study_with_no_gold_gets_no_verdict(tmp_path, write):
    annotated = [document | {"id": f"t{document['id']}"} for document in corpus(12)]
    write("train.jsonl", annotated)
    tasks = {"notes": {"train": "train.jsonl", "test": "test.jsonl"}}
    results = run_study(tmp_path, [("x", "y")], corpus(8, annotated=0), tasks=tasks)
    assert results.contrasts[["verdict", "overall_verdict"]].isna().all(axis=None)
    assert said_everywhere(results, "Where no document has a gold span, the interval is too")
    assert "equivalent" not in {*results.contrasts.conclusion}


@pytest.mark.parametrize(("annotated", "reason"), [(1, "too few documents"), (0, "no document")])
def test_compare_gives_no_verdict_and_says_why(cli, write, annotated, reason):
    gold = write("gold.jsonl", corpus(1, annotated))
    sides = "-a", write("a.jsonl", corpus(1)), "-b", write("b.jsonl", corpus(1, annotated=0))
    done = cli("compare", gold, *sides, "--label", "S", "--json")
    assert (done.json()["verdict"], done.json()["overall_verdict"]) == (None, None)
    assert done.json()["no_verdict_reason"].startswith(reason)
    assert f"too narrow to trust: {reason}" in done.err
    assert reason in cli("compare", gold, *sides, "--label", "S", "--all-figures").out


def test_compare_pairs_runs_only_when_asked(cli, write):
    gold = write("gold.jsonl", corpus())
    a = [write(f"a{n}.jsonl", corpus(annotated=n + 10)) for n in (60, 120, 180)]
    b = [write(f"b{n}.jsonl", corpus(annotated=n)) for n in (60, 120, 180)]
    given, backwards = compare(gold, a, b), compare(gold, a, b[::-1])
    assert given.seeds_ci_low == pytest.approx(backwards.seeds_ci_low, abs=0.03)
    assert given.overall_ci_low == pytest.approx(backwards.overall_ci_low)
    assert given.seeds_ci_low < -0.1

    sides = [word for flag, files in (("-a", a), ("-b", b)) for f in files for word in (flag, f)]
    paired = cli("compare", gold, *sides, "--same-seeds", "--json").json()
    assert paired["seeds_ci_low"] > 0
    assert paired["overall_p_holm"] == paired["overall_p_value"] < given.overall_p_value
    printed = " ".join(cli("compare", gold, *sides, "--same-seeds").out.split())
    assert f"95% low {paired['overall_ci_low']:.4f}" in printed
    assert f"conclusion {paired['conclusion']}" in printed
    assert "verdict" not in printed
    refused = cli("compare", gold, *sides[:-2], "--same-seeds")
    assert (refused.code, "a has 3 and b has 2" in refused.err) == (1, True)
