"""Generations with planted errors: each table must recover what was planted."""

import csv
import json
from dataclasses import asdict

import pytest
from matplotlib.colors import to_hex
from spanref.analysis.data.contrasts import contrast_runs
from spanref.analysis.data.evidence import Evidence
from spanref.analysis.data.facts import conversion_counts
from spanref.analysis.data.runs import Outcome, RunResult
from spanref.analysis.data.systems import systems_in
from spanref.analysis.figures.contrasts import contrast_plots
from spanref.analysis.figures.curves import points
from spanref.analysis.figures.f1_lost import f1_lost_plots
from spanref.analysis.figures.layout import Palette
from spanref.analysis.figures.stages import ROUTE_STYLES, funnels, stage_plots
from spanref.analysis.tables.building import build_table
from spanref.analysis.tables.export import to_csv, to_markdown
from spanref.corpora import Document, Span
from spanref.experiments.design.conditions import Condition, Contrast, TableSpec
from spanref.formats import get_format
from spanref.harness import audit, evaluate, roundtrip
from spanref.harness.catalogue import load_study
from spanref.scorers import Generation

# Only the first "tos" is gold.
CORPUS = [Document(f"{n:03}", "tos seca, no tos", (Span(0, 3, "S"),)) for n in range(100)]
BASE = Condition(
    {"study": "paper-primary", "task": "t", "split": "test", "system": "a", "prompt": "p"}
    | {"regime": "fine-tuned", "format": "tsv", "grounder": "count-matched"}
)
RIGHT = "tos\tS"
PAPER = load_study("paper").tables


def planted(*outputs, corpus=CORPUS, cut=0, seed=None, examples=None, served=32, **axes):
    """`outputs` are (times, text) in turn; the rest are empty. The first `cut` hit the limit."""
    at = BASE.replace(**axes)
    at = at.replace(grounder=axes.get("grounder", get_format(at.format).grounder))
    known = (at, seed, examples, "strict", f"{at.replace(study='')} {seed} {examples}")
    provenance = {"engine": "e", "concurrency": served, "output_tokens": 7}
    if not outputs:
        return RunResult(*known, provenance=provenance)
    texts = [text for times, text in outputs for _ in range(times)] + [""] * len(corpus)
    generations = [
        Generation(document.id, texts[n], "length" if n < cut else "stop")
        for n, document in enumerate(corpus)
    ]
    found = evaluate(corpus, generations, at.format, grounder=at.grounder)
    return RunResult(*known, Outcome.of(found), 1.0, provenance)


def entities(**fields):
    return json.dumps({"entities": [{"text": "tos", "label": "S"} | fields]})


def rows(name, runs, contrasts=(), corpus=CORPUS, **facts):
    """Of one of the paper's tables, or of a standard one."""
    corpora = {run.condition.corpus: corpus for run in runs}
    evidence = Evidence(runs, contrast_runs(runs, contrasts), corpora, **facts)
    table = build_table(name, PAPER.get(name, TableSpec(like=name)), evidence)
    return [dict(zip(table.header, (c.text for c in row), strict=True)) for row in table.rows]


def test_table_5_averages_runs_and_warns_of_a_handful_of_spans():
    runs = [planted((100, RIGHT), seed=1), planted((50, RIGHT), (50, "no\tS"), seed=2)]
    runs += [planted((9, entities(start=0, end=3)), format="ojson", seed=1)]
    runs += [planted((100, RIGHT), grounder="all", seed=1)]
    assert rows("table-5", runs) == [
        {"format": "tsv", **dict.fromkeys(["precision", "recall", "F1"], "0.750 ± 0.354")},
        {"format": "ojson", "precision": "† 1.000", "recall": "0.090", "F1": "0.165"},
    ]


def test_table_6_pools_stages_over_seeds():
    first = planted((40, RIGHT), (10, "tos seca\tS"), (30, "asma\tS"), (20, "prose"), seed=1)
    second = planted((20, RIGHT), (10, "tos\tOTHER"), seed=2)
    [row] = rows("table-6", [first, second])
    assert list(row.values()) == ["tsv", "90.0%", "85.0%", "70.0%", "60.0%", "10.0%"]


def test_table_7_rescues_by_text_and_gives_the_difference():
    place = {"study": "paper-diagnostic", "split": "confirmation"}
    wrong, right = entities(start=1, end=4), entities(start=0, end=3)
    runs = [
        planted(*outputs, format=fmt, grounder=grounder, **place)
        for fmt, outputs in [("ojson", [(60, wrong)]), ("ojson-explicit", [(100, right)])]
        for grounder in ("offset", "count-matched")
    ]
    runs.append(
        planted(
            (50, entities(occurrence=0)), (50, entities(occurrence=1)), format="occjson", **place
        )
    )
    runs.append(planted((1, right), format="ojson", **place | {"split": "development"}))
    declared_backwards = [Contrast(runs[0].condition, runs[2].condition, None)]
    assert rows("table-7", runs, declared_backwards) == [
        {
            "ojson": "0.0000",
            "ojson/count-matched": "0.7500",
            "ojson-explicit": "1.0000",
            "ojson-explicit/count-matched": "1.0000",
            "occjson": "0.5000",
            "ojson-explicit − ojson [95% interval]": "+1.0000 [+1.0000, +1.0000]",
        }
    ]


def test_table_8_pools_routes_over_models():
    place = {"study": "paper-diagnostic", "split": "confirmation", "format": "occjson"}
    first = [(5, entities(text="asma", occurrence=0)), (10, entities(occurrence=2))]
    second = [(40, entities(occurrence=0)), (20, entities(text="tos seca", occurrence=0))]
    second += [(13, entities(occurrence=1)), (12, entities(text="no", occurrence=0))]
    [row] = rows("table-8", [planted(*first, **place), planted(*second, system="b", **place)])
    assert row == {
        "format": "occjson",
        "candidates": "100",
        "absent": "5.0%",
        "bad reference": "10.0%",
        "duplicate": "0.0%",
        "correct": "40.0%",
        "boundary": "20.0%",
        "wrong occurrence": "13.0%",
        "spurious": "12.0%",
        "gold omitted": "63.5%",
    }


def test_table_9_and_the_example_sets_keep_the_two_kinds_of_seed_apart():
    prompted = {"study": "paper-prompted", "regime": "three-shot"}
    runs = [
        planted((100, RIGHT), seed=13),
        planted((25, RIGHT), study="paper-serial", seed=13),
        planted((100, "prose"), **prompted | {"regime": "zero-shot"}),
        planted((25, RIGHT), examples=13, **prompted),
        planted((60, RIGHT), examples=23, **prompted),
    ]
    mean = "0.575 ± 0.247"
    assert rows("table-9", runs) == [
        {"format": "tsv", "fine-tuned": "1.000", "zero-shot": "0.000", "three-shot": mean}
    ]
    assert rows("three-shot-sets", runs) == [
        {
            "format": "tsv",
            "set 13": "0.400",
            "set 23": "0.750",
            "mean": mean,
            "range": "0.400–0.750",
        }
    ]
    assert [row["seed 13"] for row in rows("seeds", runs)] == ["1.000", "0.400"]


def test_table_10_keeps_the_two_sets_of_adapters_apart():
    runs = [
        planted((times, entities(start=0, end=3)), format="ojson", study=f"paper-carmen-{name}")
        for name, times in (("primary", 25), ("diagnostic", 60))
    ]
    assert rows("table-10", runs) == [
        {"paper-carmen-primary ojson": "0.400", "paper-carmen-diagnostic ojson": "0.750"}
    ]


def test_first_and_all_occurrences():
    corpus = [Document("d", "tos tos tos", (Span(0, 3, "S"), Span(4, 7, "S")))]
    rules = ("count-matched", "first", "all")
    runs = [planted((1, f"{RIGHT}\n{RIGHT}"), corpus=corpus, grounder=rule) for rule in rules]
    assert rows("grounding-rules", runs) == [
        {"format": "tsv", "count-matched": "1.000", "first": "0.667", "all": "0.800"}
    ]


def test_wording_truncation_relaxed_scores_and_cost():
    runs = [planted((n, RIGHT), study="paper-wording", prompt=f"w{n}") for n in (25, 60)]
    assert rows("wording", runs) == [{"format": "tsv", "w25": "0.400", "w60": "0.750"}]
    runs = [planted((1, RIGHT), cut=3), planted((1, RIGHT), cut=8, task="u")]
    assert rows("limit-reached", runs) == [{"tsv": "5.5%"}]
    runs = [planted((20, RIGHT), (50, "tos seca\tS"), (10, "no\tS"), seed=s) for s in (1, 2)]
    [row] = rows("relaxed", runs)
    assert list(row.values())[1:] == ["0.222 ± 0.000", "0.778 ± 0.000", "0.875", "0.700"]
    assert rows("cost", runs)[0]["output tokens"] == "14"


def test_serial_against_concurrent_agreement():
    concurrent = planted((90, RIGHT), (10, "no\tS"), seed=1)
    # 20 differ in their bytes alone, 6 in a wrong span, and 4 in being right.
    serial = [(70, RIGHT), (20, RIGHT + "\n"), (6, "seca\tS"), (4, RIGHT)]
    runs = [concurrent, planted(*serial, seed=1, served=1, study="paper-serial")]
    runs.append(planted((1, RIGHT), seed=2))
    row, largest, mean = rows("serial-agreement", runs)
    assert list(row.values()) == ["e × 1 − e × 32", "tsv", "70.0%", "90.0%", "96.0%", "+0.0400"]
    assert largest["shift in F1"] == mean["shift in F1"] == "0.0400"


@pytest.mark.parametrize(
    ("by", "expected"),
    [
        (
            "length",
            ["1.000 / 1.000 (1)", "0.000 / 1.000 (1)", "0.667 / 0.667 (1)", "0.000 / 0.000 (1)"],
        ),
        (
            "density",
            ["0.000 / 0.000 (1)", "0.000 / 1.000 (1)", "0.667 / 0.667 (1)", "1.000 / 1.000 (1)"],
        ),
        ("repeats", ["0.571 / 0.857 (3)", "0.000 / 0.000 (1)"]),
        ("overlap", ["0.400 / 0.800 (3)", "0.667 / 0.667 (1)"]),
        ("limit", ["0.500 / 0.500 (2)", "0.500 / 1.000 (2)"]),
    ],
)
def test_strata(by, expected):
    tos = Span(0, 3, "S")
    corpus = [
        Document("right", "tos", (tos,)),
        Document("boundary", "tos seca", (tos,)),
        Document("nested", "tos seca grave", (tos, Span(0, 8, "S"))),
        Document("repeat", "tos, pero ayer no tenía tos", (tos,)),
    ]
    run = planted((1, RIGHT), (1, "tos seca\tS"), (1, RIGHT), corpus=corpus, cut=2)
    [row] = rows(f"strata-{by}", [run], corpus=corpus)
    assert list(row.values())[1:] == expected


def test_tables_2_and_3_and_the_conversion_check():
    nested = Document("n", "tos seca", (Span(0, 3, "S"), Span(0, 8, "S")))
    later = Document("l", "no tos, sí tos", (Span(11, 14, "S"),) * 2)
    place = {"study": "paper-primary", "task": "t"}
    splits = {"train": [nested, later], "development": CORPUS[:1], "test": CORPUS}
    facts = [place | {"split": name} | asdict(audit(own)) for name, own in splits.items()]
    assert [list(row.values())[1:] for row in rows("table-2", [], splits=facts)] == [
        ["train", "2", "4", "66.7%", "66.7%", "0.0%"],
        ["development", "1", "1", "0.0%", "0.0%", "0.0%"],
        ["all before test", "3", "5", "50.0%", "50.0%", "0.0%"],
        ["test", "100", "100", "0.0%", "0.0%", "0.0%"],
    ]

    place |= {"format": "tsv", "grounder": "count-matched"}
    for window, expected in ((None, ["100.0%", "66.7%"]), (4, ["66.7%", "66.7%"])):
        counts = conversion_counts(
            splits["train"], roundtrip(splits["train"], "tsv", window=window)
        )
        [row] = rows("conversion-check", [], conversions=[place | {"split": "train"} | counts])
        assert list(row.values())[-2:] == expected

    targets = [place | {"target_tokens": tokens, "limit": 90} for tokens in (20.2, 11.0)]
    [row] = rows("table-3", [], targets=targets)
    assert (row["mean target tokens"], row["generation limit"]) == ("11–20", "90")


def test_rounding_hides_no_loss():
    runs = [planted((100, RIGHT), seed=seed) for seed in range(25)]
    [row] = rows("routes", [*runs, planted((1, "tos seca\tS"), seed=99)])
    assert (row["correct"], row["boundary"], row["absent"]) == (">99.9%", "<0.1%", "0.0%")


def test_a_contrast_is_a_minus_b_whatever_the_order_of_the_seeds():
    runs = [planted((34, RIGHT), seed=1), planted((70, RIGHT), seed=2)]
    runs += [planted((30, RIGHT), seed=1, system="b"), planted((69, RIGHT), seed=2, system="b")]
    contrast = [Contrast(BASE, BASE.replace(system="b"), "f")]
    [listed], [mixed] = (contrast_runs(r, contrast) for r in (runs, [*runs[:2], *runs[:1:-1]]))
    assert listed == mixed
    assert listed.comparison.difference > 0


def test_resampling_seeds_shows_a_difference_that_rests_on_one_seed():
    runs = [planted((100 * (seed == 1), RIGHT), seed=seed) for seed in (1, 2, 3)]
    runs += [planted((1, ""), seed=seed, system="b") for seed in (1, 2, 3)]
    [row] = rows("paper-differences", runs, [Contrast(BASE, BASE.replace(system="b"), None)])
    assert (row["95% interval"], row["with seeds"]) == ("[+0.333, +0.333]", "[+0.000, +1.000]")


def test_an_unfinished_test_still_counts_in_its_family():
    runs = [planted((100, RIGHT)), planted((1, RIGHT), system="b"), planted(system="c")]
    family = [Contrast(BASE, BASE.replace(system=name), "f") for name in "bc"]
    done, pending = rows("differences", runs, family)
    assert (done["Holm p"], pending["ΔF1 [95% interval]"]) == ("≤ 0.0002", "missing")


def test_a_gap_leaves_the_other_conclusions_in_the_exported_table():
    runs = [planted((100, RIGHT), seed=seed) for seed in (1, 2)]
    runs += [planted((1, RIGHT), system="b"), planted(system="c")]
    contrasts = [Contrast(BASE, BASE.replace(system=name), "f") for name in "bc"]
    evidence = Evidence(runs, contrast_runs(runs, contrasts))
    table = build_table("differences", TableSpec(like="differences"), evidence)
    done, pending = csv.DictReader(str(to_csv(table)).splitlines())
    assert (done["conclusion"], done["Holm p provisional"]) == ("better", "True")
    assert pending["conclusion"] == "missing"


def test_the_plots_draw_what_was_planted():
    runs = [
        planted((40, RIGHT), (10, "asma\tS"), (20, "prose")),
        planted((100, RIGHT), system="$b"),
    ]
    [result] = contrast_runs(runs, [Contrast(BASE, runs[1].condition, None)])
    [plot] = contrast_plots(Evidence(runs, [result]))[0].axes
    low, high = plot.lines[-2].get_xdata()
    assert (low, high) == (result.comparison.ci_low, result.comparison.ci_high)
    assert plot.lines[-1].get_xdata()[0] == pytest.approx(4 / 7 - 1)
    assert (plot.texts[0].get_text(), plot.patches[0].get_width()) == ("a − $b", 0.04)

    *stages, routes = stage_plots(funnels(Evidence(runs[:1])))[0].axes
    assert [plot.patches[0].get_width() for plot in stages] == [80, 80, 80, 80, 60]
    drawn = [(to_hex(bar.get_facecolor()), bar.get_width()) for bar in routes.patches]
    assert drawn == [(ROUTE_STYLES["correct"].colour, 80), (ROUTE_STYLES["absent"].colour, 20)]


def test_the_cost_of_a_document_counts_its_prompt():
    run = planted((1, RIGHT))
    assert points(Evidence([run]))[0].tokens is None
    run.provenance["prompt_tokens"] = 493
    assert points(Evidence([run]))[0].tokens == 5


def test_a_table_marks_the_best_and_the_beaten_and_averages_its_columns():
    right = {("a", "t"): 100, ("a", "u"): 20, ("b", "t"): 50, ("b", "u"): 21}
    runs = [planted((n, RIGHT), system=system, task=task) for (system, task), n in right.items()]
    contrasts = [Contrast(runs[n].condition, runs[n + 2].condition, "f") for n in (0, 1)]
    spec = TableSpec(measures=["f1"], across=["task"], average=True)
    table = build_table("main", spec, Evidence(runs, contrast_runs(runs, contrasts)))
    assert (table.title, table.header[-3:]) == (
        "F1 by system, format and task",
        ["t", "u", "average"],
    )
    assert [line for line in str(to_markdown(table)).splitlines() if "tsv" in line] == [
        "| a | tsv | **1.000** | 0.333 | **0.667** |",
        "| b | tsv | 0.667↓ | **0.347** | 0.507 |",
    ]


def test_figures_fit_a_page_and_a_system_keeps_its_colour():
    runs = [planted((n + 1, RIGHT), system=f"model-{n}") for n in range(45)]
    contrasts = [Contrast(run.condition, runs[0].condition, None) for run in runs[1:]]
    evidence = Evidence(runs, contrast_runs(runs, contrasts, resamples=9, randomisations=1))
    bars, forests = f1_lost_plots(systems_in(evidence)), contrast_plots(evidence)
    for figure in (*bars, *forests, *stage_plots(funnels(evidence))):
        assert figure.get_figwidth() <= 6.3 and figure.get_figheight() <= 8
    assert len(forests) > len({figure.axes[0].get_xlim() for figure in forests}) == 1
    widths = [part.get_width() for figure in bars for part in figure.axes[0].patches]
    assert sum(widths) == pytest.approx(45)
    palette, series = (
        Palette(run.condition for run in runs),
        [(run.id, run.condition) for run in runs],
    )
    assert (
        palette.styles(series[3:4])[runs[3].id]["color"]
        == palette.styles(series)[runs[3].id]["color"]
    )
