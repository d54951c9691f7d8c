"""What a task's data and labels must agree on, and changes to one entry of a task's key."""

import pytest
import yaml
from spanref.corpora import SpanrefError
from spanref.experiments.planning.task_data import load_task
from spanref.harness import baseline
from spanref.harness.catalogue import load_study


@pytest.fixture
def study(write):
    def study(train_label="S", test_label="S", formats="tsv", **keys):
        for part, label in (("train", train_label), ("test", test_label)):
            spans = [[0, 3, label]] if label else []
            rows = [
                {"id": f"{part}{n}", "text": f"tos {part} {n}", "spans": spans} for n in range(20)
            ]
            write(f"{part}.jsonl", rows)
        task = {"train": "train.jsonl", "test": "test.jsonl", **keys}
        return write(
            "s.yaml", yaml.safe_dump({"tasks": {"t": task}, "models": "m", "formats": formats})
        )

    return study


def loaded(path, **changes):
    return load_task(load_study(path, changes=changes).parts[0], "t", None)


def test_a_sound_task_loads_quietly(study, caplog):
    assert (loaded(study()).labels, caplog.text) == (("S",), "")


@pytest.mark.parametrize("keys", [{}, {"labels": "Sign"}])
def test_labels_that_differ_only_in_case_between_sets_are_refused(study, keys):
    with pytest.raises(SpanrefError, match="sets differ only in spelling: 'SIGN' and 'Sign'"):
        loaded(study("Sign", "SIGN", **keys))


def test_a_lone_baseline_refuses_them_too(study, tmp_path):
    study("Sign", "SIGN")
    with pytest.raises(SpanrefError, match="'SIGN' and 'Sign'"):
        baseline("gazetteer", tmp_path / "train.jsonl", tmp_path / "test.jsonl")


def test_a_scored_split_with_no_gold_is_named(study, caplog):
    loaded(study(test_label=None))
    assert "the test split has no gold span" in caplog.text


def test_a_label_that_a_format_cannot_write_is_refused(study):
    with pytest.raises(SpanrefError, match="task 't': the format 'tags' cannot write"):
        loaded(study("/person", "/person", formats=["tsv", "tags"]))


def test_a_listed_label_that_the_corpus_lacks_is_refused_only_if_it_looks_mistyped(study, caplog):
    assert loaded(study("Sign", "Drug", labels=["Sign", "Other"])).labels == ("Sign", "Other")
    assert "no gold span is labelled Other" in caplog.text
    for labels in (["Sign", "DRUG"], ["Other"]):
        with pytest.raises(SpanrefError, match="unknown label in this corpus"):
            loaded(study("Sign", "Drug", labels=labels))


def test_a_cap_on_one_split_keeps_the_studys_cap_on_the_others(study, cli):
    path = study(max_documents=5)
    splits = loaded(path, **{"tasks.*.max_documents.test": 2}).splits
    assert (len(splits["train"]), len(splits["test"])) == (5, 2)
    options = ([], ["--max-documents", "test=2"], ["--max-documents", "7"])
    ids = [cli("plan", path, "--quick", "--json", *more).json()["adapter_ids"] for more in options]
    assert ids[0] == ids[1] != ids[2]


def test_one_entry_of_any_short_form_can_be_set(study):
    changes = {"tasks.t.labels.S": "a sign", "tasks.t.test.offsets": "utf-16"}
    [part] = load_study(study(labels=["S", "T"]), changes=changes).parts
    task = part.tasks["t"]
    assert (task.labels, task.test.path.name) == ({"S": "a sign", "T": None}, "test.jsonl")
