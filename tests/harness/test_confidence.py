"""Confidences from files, taggers, votes and servers, through the commands and a study."""

import json
import math
import re

import pytest
from spanref.corpora import Document, Layout, Span, SpanrefError, read_builtin, read_corpus
from spanref.harness import (
    baseline,
    convert,
    evaluate,
    export,
    extract,
    open_study,
    pack,
    report,
    run,
    score,
)
from support.chat_server import asked, completion
from support.reports import real_figures

TEXT = "Con tos y asma"
GOLD = [Document("d", TEXT, (Span(4, 7, "S"),))]
RIGHT, WRONG = {"start": 4, "end": 7, "label": "S"}, {"start": 10, "end": 14, "label": "S"}


def spans_file(write, *scores, key="score", name="spans.jsonl"):
    spans = [own | {key: value} for own, value in zip((RIGHT, WRONG, RIGHT), scores, strict=False)]
    return write(name, [{"id": "d", "text": TEXT, "spans": spans}])


def confidences(path):
    return [span.confidence for document in read_corpus(path) for span in document.spans]


def pipeline(word, start, end, sure, **more):
    return {"word": word, "start": start, "end": end, "score": sure, **more}


FILES = {
    "a.tsv": "id\tstart\tend\tlabel\tScore\nd\t4\t7\tS\t0.75\nd\t10\t14\tS\t.25\n",
    "b.csv": "id;start;end;label;confidence\nd;4;7;S;0,75\nd;10;14;S;0,25\n",
    "c.jsonl": [{"id": "d", "spans": [[4, 7, "S", 0.75], [10, 14, "S", 0.25]]}],
    "d.json": json.dumps(
        [
            pipeline("to", 4, 6, "0.5", entity="B-S", index=2),
            pipeline("##s", 6, 7, "1.0", entity="I-S", index=3),
            pipeline("asma", 10, 14, "0.25", entity="B-S", index=5),
        ]
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_each_form_gives_its_scores(write, name):
    found = score(GOLD, write(name, FILES[name]), min_confidence=0.75).as_dict()
    assert (found["f1"], found["auroc"], found["ece"], found["under_threshold"]) == (1, 1, 0.25, 1)


def test_a_span_that_is_given_twice_has_its_higher_score(write, cli):
    convert(GOLD, gold := write("x", "").with_name("gold.jsonl"))
    twice = spans_file(write, 0.1, 0.5, 0.9, key="confidence")
    found = cli("score", gold, twice, "--min-confidence", 0.6, "--json").json()
    assert (found["f1"], found["auroc"], found["under_threshold_correct"]) == (1, 1, 0)


@pytest.mark.parametrize(
    ("other", "fault"),
    [(None, "has no score"), ("high", "not a number"), (math.nan, "not a number"), (True, "not a")],
)
def test_a_faulty_score_is_refused_in_predictions_and_harmless_in_gold(write, other, fault):
    path = spans_file(write, 0.9, other)
    with pytest.raises(SpanrefError, match=f"line 1.*{fault}.*1 of 2 .*confidence=none"):
        score(GOLD, path)
    assert "auroc" not in score(GOLD, path, layout=Layout({"confidence": "none"})).as_dict()
    assert confidences(path) == [None, None]


def test_a_threshold_needs_scores_and_their_field_can_be_named(write):
    path = spans_file(write, 0.9, 0.1, key="p")
    with pytest.raises(SpanrefError, match="2 spans have no confidence"):
        score(GOLD, path, min_confidence=0.5)
    assert score(GOLD, path, min_confidence=0.5, layout=Layout({"confidence": "p"})).f1 == 1


@pytest.mark.parametrize("out", ["a.jsonl", "a.csv", "a.tsv", "a.json"])
def test_scores_survive_converting(write, tmp_path, out):
    convert(spans_file(write, 0.75, -0.25), tmp_path / out)
    levels = score(GOLD, tmp_path / out).calibration.levels
    assert levels == [(0.75, 1, 0), (-0.25, 0, 1)]


def test_scores_in_gold_change_no_key(write, tmp_path, bare_reports):
    study = write(
        "study.yaml",
        "{tasks: {t: {train: t.jsonl, test: t.jsonl, development: 0}}, baselines: gazetteer}",
    )
    keys = []
    for key in ("note", "score"):
        spans_file(write, 0.5, key=key, name="t.jsonl")
        keys.append(
            run(study, out=tmp_path / key).runs[["run_key", "corpus_sha256"]].values.tolist()
        )
    assert keys[0] == keys[1]


@pytest.mark.parametrize("restricted", [False, True])
def test_imports_and_their_vote_through_a_rename_a_pack_and_an_export(
    write, tmp_path, restricted, bare_reports
):
    convert(GOLD, tmp_path / "test.jsonl")
    spans_file(write, 0.75, 0.25, name="a.jsonl")
    write("b.tsv", "id\tstart\tend\tlabel\tscore\nd\t4\t7\tSYM\t0.5\n")
    write("c.tsv", "id\tstart\tend\tlabel\nd\t4\t7\tS\nd\t0\t3\tS\n")
    tokens = [[0, 5, math.log(0.5)], [5, 6, -9], [6, 12, math.log(0.125)]]
    write("g.jsonl", [{"id": "d", "output": "tos\tS\nasma\tS", "logprobs": tokens}])
    study = {
        "tasks": {"t": {"test": "test.jsonl", "restricted": restricted}},
        "formats": "tsv",
        "imported": [
            {"system": "a", "predictions": "a.jsonl"},
            {"system": "b", "predictions": "b.tsv", "rename": {"SYM": "S"}},
            {"system": "c", "predictions": "c.tsv"},
            {"system": "g", "path": "g.jsonl", "format": "tsv"},
        ],
        "votes": {"system": "any", "of": {"system": [*"abcg"]}, "at_least": 1},
        "min_confidence": 0.3,
    }
    found = run(write("study.yaml", json.dumps(study)), out=tmp_path / "out").runs
    assert found.fp.tolist() == [0, 0, 1, 0, 1]
    assert found.ece.fillna(-1).tolist() == pytest.approx([0.25, 0.5, -1, 0.3125, 0.125], abs=1e-5)
    pack(tmp_path / "out", tmp_path / "p.zip", without_corpus=True)
    again = report(tmp_path / "p.zip", data=tmp_path / "test.jsonl", out=tmp_path / "again").runs
    columns = ["f1", "auroc", "ece", "average_precision", "under_threshold"]
    assert again[columns].equals(found[columns])
    for system, expected in (("a", [0.75]), ("g", [0.5]), ("any", [0.25, 1])):
        export(tmp_path / "out", tmp_path / f"{system}-out.jsonl", only={"system": system})
        assert confidences(tmp_path / f"{system}-out.jsonl") == expected
    changed = report(tmp_path / "out", changes={"min_confidence": None}, out=tmp_path / "all").runs
    assert changed.fp.tolist() == [1, 0, 1, 1, 2]


def with_chances(request):
    """It is sure of each `tos`, and doubts the `asma` that it always adds."""
    items = [
        (f"{word}\tS", 0.9 if word == "tos" else 0.2)
        for word in re.findall("tos|asma", asked(request))
    ]
    pieces = [piece for item in items for piece in (item, ("\n", 0.5))]
    body = completion("".join(text for text, _ in pieces))
    if request.get("logprobs"):
        tokens = [{"token": text, "logprob": math.log(chance)} for text, chance in pieces]
        body["choices"][0]["logprobs"] = {"content": tokens}
    return 200, body


@pytest.fixture
def served(server, write):
    pytest.importorskip("openai")
    server.answer = with_chances
    for part, numbers in (("train", range(12)), ("test", range(20, 26))):
        write(
            f"{part}.jsonl",
            [{"id": f"d{n}", "text": f"{TEXT} {n}", "spans": [RIGHT]} for n in numbers],
        )
    study = {
        "tasks": {"t": {"train": "train.jsonl", "test": "test.jsonl", "development": 4}},
        "models": {"name": "m", "server": server.url},
        "formats": "tsv",
        "regimes": "zero-shot",
        "generation": {"max_new_tokens": 20},
        "confidence": True,
    }
    return lambda **changes: write("study.yaml", json.dumps(study | changes))


def test_a_threshold_is_chosen_on_development_data_with_one_request_a_text(
    served, server, tmp_path
):
    search = {"sweep": {"min_confidence": [0, 0.5, 0.95]}, "select": "min_confidence"}
    with real_figures():
        found = run(served(**search, baselines="crf"), out=tmp_path / "out")
    tested = found.runs[found.runs.split == "test"].set_index("system")
    assert (tested.min_confidence["m"], tested.f1["m"], tested.auroc["m"]) == ("0.5", 1, 1)
    assert tested.ece["crf"] < 0.5 and len(server.requests) == 4 + 6
    assert (found.folder / "figures/confidence.png").is_file()
    assert "under 0, 0.5 or 0.95 were left out" in (found.folder / "methods.txt").read_text()
    assert {0.2, 0.9} <= {*open_study(found.folder).candidates.confidence.round(3)}
    new = [Document("new", "asma y tos")]
    for given, expected in ((None, [0.9]), (0, [0.2, 0.9])):
        [own] = extract(new, run=found.folder, min_confidence=given)
        assert [span["confidence"] for span in own.as_dict()["spans"]] == expected
        assert own.under_threshold == 2 - len(expected)


def test_what_cannot_give_a_true_confidence_is_refused(served, server, tmp_path):
    with pytest.raises(SpanrefError, match="needs `confidence: true`"):
        run(served(confidence=False, min_confidence=0.5), out=tmp_path)
    with pytest.raises(SpanrefError, match="not the model's own"):
        run(served(constraints="syntax"), out=tmp_path)
    server.answer = lambda request: "tos\tS"
    with pytest.raises(SpanrefError, match="gave no log-probabilities"):
        run(served(), out=tmp_path)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("g.jsonl", [{"id": "d", "output": "tos", "logprobs": [["0", "3", "-0.1"]]}]),
        ("g.jsonl", [{"id": "d", "output": "tos", "logprobs": [{"token": "?", "logprob": -1}]}]),
        ("g.csv", 'id,output,logprobs\nd,tos,"[[0, 3, -0.1]]"\n'),
    ],
)
def test_log_probabilities_that_cannot_be_read_are_not_dropped_in_silence(
    write, caplog, name, content
):
    assert evaluate(GOLD, write(name, content), "tsv").as_dict().get("auroc") is None
    assert "no span of this file has a confidence" in caplog.text


def test_a_batch_file_gives_confidences_if_every_answer_has_its_tokens(write):
    corpus = [*GOLD, Document("e", "Con tos")]

    def line(name, **request):
        _, body = with_chances({"messages": [{"content": TEXT}], **request})
        return {"custom_id": name, "response": {"status_code": 200, "body": body}}

    whole = write("a.jsonl", [line("d", logprobs=True), line("e", logprobs=True)])
    assert evaluate(corpus, whole, "tsv").as_dict()["auroc"] == 0.75
    with pytest.raises(SpanrefError, match="line 2: it has no `logprobs`"):
        evaluate(corpus, write("b.jsonl", [line("d", logprobs=True), line("e")]), "tsv")


def test_a_crf_doubts_its_mistakes():
    train, test = (read_builtin("synthetic-es", part) for part in ("train", "test"))
    assert baseline("crf", train[:8], test).as_dict()["auroc"] > 0.7
    assert "auroc" not in baseline("gazetteer", train[:8], test).as_dict()
