"""Any tagger's predictions as runs of a study, and votes among runs."""

import csv
import json
from collections import Counter

import pandas as pd
import pytest
import yaml
from spanref.corpora import SpanrefError, read_builtin, read_corpus
from spanref.corpora.jsonl import as_jsonl
from spanref.experiments.planning.task_data import load_task
from spanref.harness import export, plan, report, run
from spanref.harness.catalogue import load_study
from support.notes import marked

TEXT = "tos y asma con fiebre"
TOS, ASMA, FIEBRE = [0, 3, "S"], [6, 10, "S"], [15, 21, "S"]
BOTH = {"system": "both", "of": {"system": ["a", "b"]}}


@pytest.fixture
def study(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("test.jsonl", [{"id": f"d{n}", "text": TEXT, "spans": [TOS, ASMA]} for n in range(12)])
    write("train.jsonl", as_jsonl(marked(n, ("tos", "S"), f" {n}") for n in range(4)))
    for name, spans in (("a", [TOS, TOS, FIEBRE]), ("b", [TOS, ASMA]), ("c", [ASMA])):
        write(f"{name}.jsonl", [{"id": f"d{n}", "spans": spans} for n in range(12)])

    def study(a=(), task=(), **changes):
        imported = [{"predictions": f"{name}.jsonl", "system": name} for name in "ab"]
        imported[0] |= dict(a)
        tasks = {"t": {"train": "train.jsonl", "test": "test.jsonl", **dict(task)}}
        return write("study.yaml", yaml.safe_dump({"tasks": tasks, "imported": imported} | changes))

    return study


def counts(results):
    return {row.system: (row.tp, row.fp) for row in results.runs.itertuples()}


def test_predictions_and_votes_get_contrasts_strata_and_the_browser(study, tmp_path):
    votes = [BOTH, BOTH | {"system": "either", "at_least": 1}]
    found = run(study(votes=votes, baselines="gazetteer"))
    assert counts(found) == {
        "a": (12, 12),
        "b": (24, 0),
        "gazetteer": (12, 0),
        "both": (12, 0),
        "either": (24, 12),
    }
    assert list(found.runs.ceiling.notna()) == [False, False, True, False, False]
    assert len(found.contrasts) == 10 and found.contrasts.finished.all()
    assert len(pd.read_csv(found.folder / "tables/strata-length.csv")) == 5
    assert '"name":"either"' in (found.folder / "report.html").read_text("utf-8")
    methods = (found.folder / "methods.txt").read_text("utf-8")
    assert "predictions of a and b were made elsewhere" in methods
    assert "both kept each span on which at least 2 of 2 runs agreed: those of a and b" in methods
    assert len(plan(study(votes=votes)).runs) == 2

    (tmp_path / "a.jsonl").unlink()
    assert counts(report(found.folder)) == counts(found)
    export(found.folder, "vote.jsonl", only={"system": "both"})
    assert {document.spans for document in read_corpus("vote.jsonl")} == {(tuple(TOS),)}


def test_seeds_formats_and_taggers_vote_together(study, write):
    write("lists.jsonl", [{"id": f"d{n}", "output": "FIEBRE\tS"} for n in range(12)])
    imported = [
        *({"predictions": f"{n}.jsonl", "system": "a", "seed": s} for s, n in enumerate("abc")),
        {"path": "lists.jsonl", "system": "m", "format": "tsv"},
    ]
    votes = [
        {"system": "seeds", "of": {"system": "a"}},
        {"system": "two", "of": {"seed": [0, 2]}},
        {"system": "first", "of": {"system": ["a", "m"]}, "at_least": 2},
        {"system": "case", "of": {"system": ["a", "m"], "grounder": "first+case"}, "at_least": 2},
    ]
    keys = {"imported": imported, "votes": votes, "formats": "tsv"}
    path = study(**keys, grounders={"tsv": ["first", "first+case"]})
    found = run(path)
    assert [*counts(found).items()][2:] == [
        *(("seeds", (24, 0)), ("two", (0, 0)), ("first", (24, 0)), ("case", (24, 12)))
    ]
    assert set(found.contrasts.query("system_b == 'a'").runs_b) == {3}
    # A vote never goes on with fewer runs.
    assert set(run(path, only={"seed": [0, 2]}).runs.system) == {"a", "m", "two"}
    with pytest.raises(SpanrefError, match="the vote seeds needs all its runs of a"):
        run(path, only={"system": "seeds"})


def test_a_vote_is_missing_while_one_of_its_runs_is(study):
    found = run(study(votes=BOTH))
    (found.folder.parent / "store/runs" / found.runs.run_key[0] / "record.json").unlink()
    assert list(report(found.folder).runs.finished) == [False, True, False]


def test_positions_labels_and_samples_are_the_corpuss_own(study, write):
    documents = [marked(name, "y ", (name, "SINTOMA")) for name in ("zeta", "eta", "beta")]
    write("test.jsonl", as_jsonl(documents))
    write("a.conll", "".join(f"y\tO\n{document.id}\tB-SYM\n\n" for document in documents))
    write("b.jsonl", as_jsonl(documents))
    a = {"predictions": "a.conll", "rename": {"SYM": "S"}}
    task = {"rename": {"SINTOMA": "S"}, "max_documents": {"test": 2}}
    assert counts(run(study(a, task))) == {"a": (2, 0), "b": (2, 0)}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"a": {"predictions": "train.jsonl"}}, "predictions for documents not in the corpus"),
        ({"a": {"rename": {"S": "X"}}}, "none of its labels, X, is among the task's, S"),
        ({"a": {"format": "tsv"}}, r"line \d+: imported\[0\].format: unknown key"),
        ({"a": {"system": "b"}}, r"imported\[1\] is the same run as imported\[0\]"),
        ({"votes": BOTH | {"system": "a"}}, "'a' is listed twice"),
        ({"votes": BOTH | {"at_least": 3}}, "`at_least` is 3, but `of` matches 2 runs"),
        ({"votes": BOTH | {"of": {"system": "a"}}}, "matches one run, and a vote needs two"),
        ({"votes": BOTH | {"of": {"sistem": "a"}}}, "Did you mean 'system'"),
        ({"votes": BOTH | {"of": {"system": ["a", "x"]}}}, "unknown system among"),
        ({"votes": BOTH | {"of": {"split": ["test", "train"]}}}, "have different documents"),
        (
            {"votes": BOTH, "a": {"split": "train"}, "splits": ["test", "train"]},
            "not all on one task and split.*t train has a; t test has b",
        ),
    ],
)
def test_bad_input_is_named_before_any_job(study, tmp_path, changes, message):
    with pytest.raises(SpanrefError, match=message):
        run(study(**changes))
    assert not list(tmp_path.glob("spanref-out/store/runs/*"))


def test_real_taggers_a_crf_and_their_vote_agree_with_set_arithmetic(shared_data, write, tmp_path):
    files = {name: shared_data / f"predictions/{name}.tsv" for name in ("bsc_ehr", "xlm_roberta")}
    task = {"corpus": "distemist", "protocol": "official", "labels": "ENFERMEDAD"}
    study = {
        "tasks": {"t": task | {"max_documents": {"train": 20}}},
        "imported": [{"predictions": str(file), "system": name} for name, file in files.items()],
        "baselines": {"kind": "crf", "iterations": 20},
        "votes": {"system": "vote", "of": {"system": [*files, "crf"]}, "at_least": 2},
    }
    found = run(write("s.yaml", json.dumps(study)), data=shared_data, out=tmp_path / "out")
    rows = found.runs.set_index("system")
    assert list(rows.f1[[*files]].round(4)) == [0.7837, 0.7189]

    def spans_of(corpus):
        return {
            (document.id, start, end) for document in corpus for start, end, _ in document.spans
        }

    def spans_in(file):
        rows = csv.DictReader(file.open(encoding="utf-8"), delimiter="\t", quoting=csv.QUOTE_NONE)
        kept = (row for row in rows if row["label"] == "ENFERMEDAD")
        return {(row["filename"], int(row["start_span"]), int(row["end_span"])) for row in kept}

    export(found.folder, tmp_path / "crf.jsonl", only={"system": "crf"})
    voters = [*map(spans_in, files.values()), spans_of(read_corpus(tmp_path / "crf.jsonl"))]
    agreed = {span for span, n in Counter(s for spans in voters for s in spans).items() if n >= 2}
    test = read_builtin("distemist", "test", shared_data)
    gold = spans_of(test)
    assert (rows.tp["vote"], rows.fp["vote"]) == (len(agreed & gold), len(agreed - gold))

    train = load_task(load_study(tmp_path / "s.yaml").parts[0], "t", shared_data).splits["train"]
    taught = {document.text[start:end] for document in train for start, end, _ in document.spans}
    texts = {document.id: document.text for document in test}
    seen = {(name, start, end) for name, start, end in gold if texts[name][start:end] in taught}
    for system, spans in (("vote", agreed), ("bsc_ehr", voters[0]), ("crf", voters[2])):
        assert rows.recall_seen[system] == pytest.approx(len(spans & seen) / len(seen))
        unseen = gold - seen
        assert rows.recall_unseen[system] == pytest.approx(len(spans & unseen) / len(unseen))
