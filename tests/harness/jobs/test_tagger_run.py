"""Taggers, training sizes and leakage in a study."""

import json
import shutil
from dataclasses import replace

import pandas as pd
import pytest
import yaml
from spanref.corpora import SpanrefError
from spanref.corpora.jsonl import as_jsonl
from spanref.experiments.design.sources import Source
from spanref.experiments.planning.runs import runs_of
from spanref.experiments.planning.task_data import load_task
from spanref.harness import baseline, extract, plan, report, run, status
from spanref.harness.catalogue import load_study
from support.needs import needs_model
from support.notes import marked, notes
from support.reports import real_figures

TRAIN, CLEAN = notes(1, 30), notes(2, 12)
LEAKED = [replace(document, id=f"leak-{document.id}") for document in TRAIN[:4]]
MIXED = {"models": "m", "formats": ["ixml", "tsv"], "regimes": ["fine-tuned", "zero-shot"]}


@pytest.fixture
def study(write):
    def study(test=(*CLEAN, *LEAKED), **settings):
        write("train.jsonl", as_jsonl(TRAIN))
        write("dev.jsonl", as_jsonl(notes(3, 2)))
        write("test.jsonl", as_jsonl(test))
        task = {"train": "train.jsonl", "test": "test.jsonl", "development": {"path": "dev.jsonl"}}
        settings = {"tasks": {"t": task}, "baselines": ["gazetteer", "crf"], **settings}
        return write("study.yaml", yaml.safe_dump(settings))

    return study


def test_taggers_are_stored_scored_and_compared(study, tmp_path, caplog, monkeypatch):
    path, out = study(training_sizes=[5, "all"]), tmp_path / "out"
    with real_figures():
        found = run(path, out=out)
    runs = found.runs.set_index(["system", "training_size"])
    alone = baseline("gazetteer", TRAIN, [*CLEAN, *LEAKED]).score.f1
    assert runs.f1["gazetteer", "5"] < runs.f1["gazetteer", "all"] == alone < runs.f1["crf", "all"]
    assert runs.syntax_valid.isna().all() and (runs.ceiling == 1).all()
    assert (
        list(found.contrasts.training_size_a)
        == list(found.contrasts.training_size_b)
        == ["5", "all"]
    )
    assert (found.contrasts.ci_low > 0).all()

    assert "4 of 16 test texts are also training texts" in caplog.text
    whole = runs.loc["gazetteer", "all"]
    assert (whole.leaked_documents, whole.f1_leaked) == (4, 1)
    assert whole.f1_clean == baseline("gazetteer", TRAIN, CLEAN).score.f1
    assert runs.leaked_documents["gazetteer", "5"] < 4
    page = (out / "report.html").read_text("utf-8")
    assert "Leaked and clean documents" in page and page.count("scroll picture") == 5
    assert (out / "figures/learning-curve.pdf").is_file()

    monkeypatch.setattr("spanref.harness.jobs.tagger_run.TaggerRun.do", None)
    assert {*plan(path, out=out).states.values()} == {"stored"}
    assert {job.state for job in status(out)} == {"done"}
    pd.testing.assert_frame_equal(run(path, out=out).runs, found.runs)
    pd.testing.assert_frame_equal(report(shutil.copytree(out, tmp_path / "moved")).runs, found.runs)
    with pytest.raises(SpanrefError, match="no finished run of a language model"):
        extract(CLEAN, run=out)


def test_gold_that_tags_cannot_express_is_missed_and_reported(study, tmp_path):
    test = [marked("a", ("zabitis", "E"), " y pre", ("zcditis", "E"), " y ", ("otro", "X"))]
    [row] = run(study(test, baselines="crf"), out=tmp_path).runs.itertuples()
    assert (row.ceiling, row.recall) == (2 / 3, 1 / 3)
    table = pd.read_csv(tmp_path / "tables/tagging.csv").set_index("split")
    assert table["off token edges"].to_dict() == {"train": 0, "test": 1}
    assert pd.read_csv(tmp_path / "tables/labels.csv").loc[0, ["E", "X", "macro F1"]].tolist() == [
        0.5,
        0,
        0.25,
    ]


def test_a_changed_tagger_or_corpus_is_run_again_and_no_other(study, tmp_path):
    def missing(**changes):
        states = plan(study(**changes), out=tmp_path).states
        return [job.split("/")[1] for job, state in states.items() if state != "stored"]

    run(study(), out=tmp_path)
    assert missing(baselines=["gazetteer", {"kind": "crf", "without": "shape"}]) == ["crf"]
    assert missing(test=CLEAN) == ["gazetteer", "crf"]
    assert missing(test=[replace(doc, spans=doc.spans[1:]) for doc in (*CLEAN, *LEAKED)]) == []


def test_each_training_size_extends_the_one_below(study):
    [part] = load_study(study(training_sizes=[3, 10])).parts
    data = load_task(part, "t", None)
    small, larger = ({*data.training(size, Source("t"))} for size in ("3", "10"))
    assert (len(small), len(larger), len(data.splits["development"])) == (3, 10, 2)
    assert small < larger and small != {*data.splits["train"][:3]}


def compared(path):
    def name(at):
        return at.system if at.format == "—" else f"{at.format} {at.regime}", at.training_size

    return {(name(a), name(b)) for a, b, *_ in load_study(path).contrasts}


def test_contrasts_pair_equal_training_sizes_from_either_side(study):
    def pairs(**rule):
        return compared(study(**MIXED, training_sizes=[5, 10], contrasts=[rule]))

    expected = {(("tsv fine-tuned", size), ("crf", size)) for size in ("5", "10")}
    assert pairs(a="tsv", b={"system": "crf"}) == expected
    assert pairs(b="tsv", a={"system": "crf"}) == {pair[::-1] for pair in expected}
    assert pairs(
        a={"regime": "zero-shot"}, b={"regime": "fine-tuned"}, where={"format": "tsv"}
    ) == {(("tsv zero-shot", "all"), ("tsv fine-tuned", size)) for size in ("5", "10")}
    assert pairs(a={"training_size": 10}, b={"training_size": 5}, where={"system": "crf"}) == {
        (("crf", "10"), ("crf", "5"))
    }


def test_only_what_is_trained_has_sizes_and_only_an_encoder_has_seeds(study):
    path = study(**MIXED, training_sizes=[5, 10], baselines=["crf", "encoder"])

    def runs(**only):
        return len(plan(path, quick=True, only=only).runs)

    assert (runs(), runs(format="tsv"), runs(training_size=5)) == (12 + 2 + 2 + 6, 7, 12)
    assert (runs(system="crf"), runs(system="encoder"), runs(system="encoder", seed=13)) == (
        2,
        6,
        2,
    )
    assert len({job.id for job in runs_of(load_study(path).parts[0])}) == 22


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"baselines": "cfr"}, "unknown kind of baseline 'cfr'"),
        ({"baselines": ["crf", "crf"]}, "'crf' is listed twice"),
        ({"baselines": {"kind": "crf", "c3": 1}}, "unknown key 'c3'"),
        ({"baselines": {"kind": "crf", "without": "gazetteer"}}, "not among its features"),
        ({"training_sizes": [0.5]}, "expected a number of documents, or `all`"),
        ({"training_sizes": 31}, "has 31, but the training set has 30"),
        ({"models": "m"}, "formats: this key is required"),
        (
            {**MIXED, "baselines": [], "regimes": "zero-shot", "training_sizes": 5},
            "needs a baseline",
        ),
    ],
)
def test_a_fault_is_named(study, tmp_path, settings, message):
    with pytest.raises(SpanrefError, match=message):
        run(study(**settings), out=tmp_path)


def test_an_encoder_and_a_language_model_learn_from_the_same_sample(
    study, tmp_path, tiny_encoder, roomy_model
):
    needs_model()
    settings = {
        "baselines": {"kind": "encoder", "model": str(tiny_encoder), "learning_rate": 0.01},
        "models": {"name": "tiny", "path": str(roomy_model)},
        "formats": "tsv",
        "training_sizes": 3,
        "seeds": 13,
        "training": {"rank": 2, "epochs": 3},
        "generation": {"max_new_tokens": 2, "engine": "transformers"},
    }
    found = run(study(CLEAN[:3], **settings), out=tmp_path)
    [record] = tmp_path.glob("store/adapters/*/record.json")
    assert json.loads(record.read_text())["examples"] == 3
    assert found.runs.finished.all() and found.runs.illegal_transitions.sum() == 0
    assert found.contrasts[["system_a", "system_b", "training_size_b"]].values.tolist() == [
        ["tiny", "encoder", "3"]
    ]
    assert "as a token classifier" in (tmp_path / "methods.txt").read_text("utf-8")
    assert len(extract(CLEAN[:1], run=tmp_path)) == 1
