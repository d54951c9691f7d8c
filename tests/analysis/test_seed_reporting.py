"""What `compare` and a study's report say of seeds, untestable contrasts and small corpora."""

import html
import json

import pandas as pd
import pytest
import yaml
from spanref.analysis.data.evidence import ContrastResult, Evidence
from spanref.analysis.figures.contrasts import contrast_plot
from spanref.analysis.inference.statistics import compare_counts, holm
from spanref.experiments.design.conditions import Condition, Contrast
from spanref.harness import compare, run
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


def test_the_report_leads_with_the_overall_figures(study):
    row = study.contrasts.iloc[0]
    interval = f"[{row.overall_ci_low:+.3f}, {row.overall_ci_high:+.3f}]"
    [terminal] = [found for found in study._summary if found.title == "Differences"]
    shown = [cell.text for cell in terminal.rows[0][3:7]]
    assert shown == [interval, f"{row.overall_p_holm:.4f}", "inconclusive", "3, 3"]
    assert f"{interval}, inconclusive, Holm p {shown[1]}</text>" in text(study, "report.html")
    differences = table(study, "tables/differences.csv").iloc[0]
    assert (differences["overall verdict"], differences.verdict) == ("inconclusive", "different")
    mine = table(study, "tables/mine.csv").iloc[0].filter(like=" low")
    assert list(mine.index) == ["a − b [overall interval] low", "a − b [95% interval] low"]
    assert list(mine) == pytest.approx([row.overall_ci_low, row.ci_low])


def test_a_papers_own_tables_keep_to_its_method(tmp_path):
    settings = {"tables": TABLES, "published": "span-reference-study"}
    results = run_study(tmp_path, [("a", "b")], corpus(), **settings)
    for name in TABLES:
        assert table(results, f"tables/{name}.csv").filter(like="overall").empty
        assert "documents only" in text(results, f"tables/{name}.md")
    assert list(table(results, "tables/tests.csv").verdict) == ["different"]
    assert list(table(results, "tables/differences.csv")["overall verdict"]) == ["inconclusive"]


def test_the_figure_draws_the_overall_interval_around_that_of_documents():
    a, b = ([[[n, 9 - n, 9 - n]] * 20 for n in found] for found in ((5, 6, 8), (4, 5, 6)))
    found = compare_counts(a, b)
    axes = {"study": "s", "task": "t", "split": "test", "system": "a", "prompt": "p"}
    side = Condition(axes | {"regime": "fine-tuned", "format": "tsv", "grounder": "first"})
    result = ContrastResult(Contrast(side, side.replace(system="b"), "f"), found)
    [plot] = contrast_plot(Evidence([], [result])).axes
    drawn = [tuple(lines.get_segments()[0][:, 0]) for lines in plot.collections]
    assert drawn == [(found.overall_ci_low, found.overall_ci_high), (found.ci_low, found.ci_high)]
    assert plot.get_xlim()[0] < found.overall_ci_low
    assert plot.texts[0].get_text().endswith(f"], inconclusive, Holm p {found.overall_p_holm:.4f}")


def test_unequal_numbers_of_runs_keep_their_place_in_the_family(study):
    rows = table(study, "contrasts.csv")
    assert list(rows.p_holm.isna()) == [False, True, False, False]
    assert rows.p_holm.min() == pytest.approx(4 * rows.p_value.min())
    assert not rows.p_holm_provisional.any()
    assert list(rows.overall_p_holm) == pytest.approx(holm(list(rows.overall_p_value)))
    assert "cannot match 2 runs with 3" in rows.no_p_value_reason[1]
    assert said_everywhere(study, "2 runs with 3, it keeps its place in its Holm family")
    assert "“f” (4)" in text(study, "methods.txt")


def test_single_runs_among_several_are_pointed_out(study):
    assert said_everywhere(study, "Where a contrast has one run a side, seeds were not measured")
    assert said_everywhere(study, "that run's seeds were not measured")


def test_one_run_a_side_on_few_documents(tmp_path):
    results = run_study(tmp_path, [("x", "y")], corpus(annotated=3))
    assert said_everywhere(results, "With one run a side, seeds were not measured")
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
    assert said_everywhere(results, "No verdict is given where no document has a gold span")


@pytest.mark.parametrize(("annotated", "reason"), [(1, "too few documents"), (0, "no document")])
def test_compare_gives_no_verdict_and_says_why(cli, write, annotated, reason):
    gold = write("gold.jsonl", corpus(1, annotated))
    sides = "-a", write("a.jsonl", corpus(1)), "-b", write("b.jsonl", corpus(1, annotated=0))
    done = cli("compare", gold, *sides, "--label", "S", "--json")
    assert (done.json()["verdict"], done.json()["overall_verdict"]) == (None, None)
    assert done.json()["no_verdict_reason"].startswith(reason)
    assert f"warning: no verdict: {reason}" in done.err
    assert reason in cli("compare", gold, *sides, "--label", "S").out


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
    refused = cli("compare", gold, *sides[:-2], "--same-seeds")
    assert (refused.code, "a has 3 and b has 2" in refused.err) == (1, True)
