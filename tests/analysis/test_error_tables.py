"""The analyses of errors, on outputs whose every error is known."""

import json
import random

import numpy as np
import pandas as pd
import pytest
from spanref.analysis.inference.statistics import compare_counts
from spanref.corpora import read_builtin
from spanref.corpora.jsonl import as_jsonl
from spanref.corpora.model import labels_of
from spanref.formats import get_format
from spanref.formats.pipeline import pipeline_for
from spanref.harness import evaluate, list_formats, open_study, report, run
from spanref.scorers import Generation
from spanref.scorers.stages import gold_generations, lenient_f1
from support.notes import marked

PIECES = [("tos", "S"), " y ", ("asma grave", "E"), " con ", ("fiebre", "S")]
PIECES += [" alta. Zebulon dice ", ("dolor", "S")]
# Right; too short by 6 at the right; the wrong label; spurious; absent. `dolor` is omitted.
OUTPUT = "tos\tS\nasma\tE\nfiebre\tE\nZebulon\tS\nnada\tS"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("errors")
    (folder / "test.jsonl").write_text(as_jsonl(marked(n, *PIECES) for n in range(12)))
    taught = (marked(n, ("tos", "E"), " ", ("dolor", "S"), " fiebre") for n in range(3))
    (folder / "train.jsonl").write_text(as_jsonl(taught))
    for name, output in (("plain", OUTPUT), ("spaced", OUTPUT.replace("\n", " \n"))):
        lines = [{"id": n, "output": output if n else ""} for n in range(12)]
        (folder / f"{name}.jsonl").write_text("\n".join(map(json.dumps, lines)))
    study = {
        "tasks": {"t": {"train": "train.jsonl", "test": "test.jsonl"}},
        "formats": "tsv",
        "imported": [
            {"path": f"{name}.jsonl", "system": name, "format": "tsv"}
            for name in ("plain", "spaced")
        ],
        "contrasts": [{"a": {"system": "plain"}, "b": {"system": "spaced"}}],
    }
    (folder / "study.yaml").write_text(json.dumps(study))
    return run(folder / "study.yaml", out=folder / "out").folder


def table(folder, name):
    return pd.read_csv(folder / f"tables/{name}.csv").query("system == 'plain'")


def test_each_error_is_counted_where_it_belongs(folder):
    confusion = table(folder, "confusion")[["gold label", "gold spans", "as E", "as S"]]
    assert confusion.values.tolist() == [["E", 12, 0, 0], ["S", 36, 11, 11]]
    [boundaries] = table(folder, "boundaries").filter(like="count").to_dict("records")
    assert {name: count for name, count in boundaries.items() if count} == {
        f"{kind} count": 11 for kind in ("right end", "too short", "off by 3–10")
    }
    [mentions] = table(folder, "mentions").itertuples()
    assert mentions.missed == "“asma grave” (12), “dolor” (12), “fiebre” (12), “tos” (1)"
    assert mentions.spurious == "“Zebulon” (11)"
    by_position, by_length = (table(folder, f"recall-{by}") for by in ("position", "length"))
    assert by_position.filter(like="size").values.tolist() == [[24, 0, 12, 0, 12]]
    assert list(by_position["first fifth recall"]) == [pytest.approx(11 / 24)]
    assert by_length.filter(like="size").values.tolist() == [[24, 24, 0, 0, 0]]
    seen = table(folder, "seen")[["gold seen %", "seen recall", "unseen recall"]]
    assert seen.values.tolist() == [pytest.approx([50, 11 / 24, 0])]


def test_a_contrast_on_unseen_mentions_counts_their_recall_alone(tmp_path, write):
    def corpus(name, pieces_of):
        write(name, as_jsonl(marked(n, *pieces_of(n)) for n in range(40)))

    def found(taught, new, extra):
        words = {"tos": taught, "asma": new, "y": extra}
        return [part for word, on in words.items() for part in ((word, "S") if on else word, " ")]

    corpus("train.jsonl", lambda n: ["con ", ("tos", "S")])
    corpus("test.jsonl", lambda n: found(True, True, False))
    corpus("bold.jsonl", lambda n: found(False, n < 30, True))
    corpus("careful.jsonl", lambda n: found(True, n < 10, False))
    study = {
        "tasks": {"t": {"train": "train.jsonl", "test": "test.jsonl"}},
        "imported": [{"predictions": f"{n}.jsonl", "system": n} for n in ("bold", "careful")],
        "contrasts": [{"a": {"system": "bold"}, "b": {"system": "careful"}}],
    }
    done = run(write("study.yaml", json.dumps(study)), out=tmp_path / "out")
    [(*_, gold, difference, low, high, _, _)] = pd.read_csv(
        done.folder / "tables/unseen.csv"
    ).values
    assert done.contrasts.difference[0] < 0
    # Half of the documents differ, so the interval is that of a proportion.
    assert (gold, difference) == (40, pytest.approx(0.5))
    assert (low, high) == pytest.approx((0.5 - 1.96 * 0.079, 0.5 + 1.96 * 0.079), abs=0.03)


@pytest.mark.parametrize(
    ("changes", "source_free"), [({}, True), ({"tasks.t.restricted": True}, False)]
)
def test_no_table_quotes_text_that_is_withheld(folder, tmp_path, changes, source_free):
    run(folder.parent / "study.yaml", out=tmp_path, changes=changes)
    report(tmp_path, source_free=source_free)
    for path in (*tmp_path.glob("tables/*"), tmp_path / "study.json"):
        assert "Zebulon" not in path.read_text("utf-8")


def test_a_far_higher_lenient_score_stands_beside_the_strict_one(folder, caplog):
    rows = pd.read_csv(folder / "tables/scores.csv")
    assert list(rows.F1) == [rows["lenient F1"][1], 0]
    evaluate(folder.parent / "test.jsonl", folder.parent / "plain.jsonl", "tsv")
    assert "lenient" not in caplog.text
    evaluate(folder.parent / "test.jsonl", folder.parent / "spaced.jsonl", "tsv")
    assert "F1 is 0.000 as written, and 0.239 with `+lenient`" in caplog.text


@pytest.mark.parametrize("name", [fmt["name"] for fmt in list_formats()])
def test_the_lenient_score_is_that_of_the_lenient_grounder(name):
    corpus, fmt, chance = read_builtin("synthetic-es", "test"), get_format(name), random.Random(0)
    spoilers = [
        lambda output: output,
        lambda output: f"Aquí tienes:\n```\n{output}\n```",
        lambda output: output.replace("\t", " \t").replace('","label', ' ","label'),
        lambda output: f"<think>no</think>{output[:-2]}",
    ]
    outputs = [
        Generation(gold.id, chance.choice(spoilers)(gold.output), query=gold.query)
        for gold in gold_generations(corpus, fmt, labels_of(corpus), None)
    ]
    strict = evaluate(corpus, outputs, name)
    expected = evaluate(corpus, outputs, name, grounder=f"{fmt.grounder}+lenient").score.f1
    assert lenient_f1(corpus, strict, pipeline_for(fmt), "strict") == expected
    assert expected > strict.score.f1 or name == "gner"  # Its strict reading aligns past prose.


def test_a_study_opens_as_frames_that_agree(folder):
    before = (folder / "report.html").stat().st_mtime_ns
    study = open_study(folder)
    assert list(study.runs.f1) == pytest.approx(list(pd.read_csv(folder / "results.csv").f1))
    assert len(study.contrasts) == 1
    sums = study.documents.groupby("run")[["tp", "fp", "fn"]].sum()
    assert sums.values.tolist() == study.runs[["tp", "fp", "fn"]].values.tolist()
    found = study.candidates.query("system == 'plain' and document == '1'")
    assert found[["mention", "route"]].values.tolist() == [
        *(["tos", "correct"], ["asma", "boundary"], ["fiebre", "wrong_label"]),
        *(["Zebulon", "spurious"], ["nada", "absent"], ["dolor", "omitted"]),
    ]
    assert list(found.start) == [0, 6, 21, 34, pd.NA, 47]
    assert (folder / "report.html").stat().st_mtime_ns == before


@pytest.mark.parametrize(("seed_noise", "more_runs_help"), [(0, False), (0.04, True)])
def test_the_detectable_difference_is_found_four_times_in_five(seed_noise, more_runs_help):
    chance = np.random.default_rng(0)

    def compared(difference):
        def side(recall):
            noise = chance.normal(0, 0.08, 60) + chance.normal(0, seed_noise, (5, 1))
            found = chance.binomial(10, recall + noise)
            return np.stack([found, 10 - found, 10 - found], -1)

        sides = side(0.45 + difference), side(0.45)
        return compare_counts(*sides, resamples=200, randomisations=99)

    pilots = [compared(0) for _ in range(20)]
    size = np.mean([pilot.detectable for pilot in pilots])
    assert 0.7 < np.mean([compared(size).overall_p_value <= 0.05 for _ in range(150)]) < 0.9
    gains = [p.detectable_with_more_documents - p.detectable_with_more_runs for p in pilots]
    assert (np.mean(gains) > 0) == more_runs_help
