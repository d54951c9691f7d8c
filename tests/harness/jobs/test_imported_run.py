"""Generations made elsewhere, as runs of a study."""

import pandas as pd
import pytest
import yaml
from spanref.corpora import SpanrefError
from spanref.harness import plan, report, run
from spanref.harness.commands import run as running
from spanref.harness.results import report_files

FIELDS = {"id": "doc", "output": "choices.0.text", "finish_reason": "choices.0.stop"}


@pytest.fixture
def study(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    spans = [{"start": 9, "end": 13, "label": "S"}, {"start": 16, "end": 19, "label": "S"}]
    write(
        "test.jsonl", [{"id": n, "text": "Sin tos; asma y tos", "spans": spans} for n in range(8)]
    )
    answer = {"text": "asma\tS\ntos\tS", "stop": "MAX_TOKENS"}
    write("a.jsonl", [{"doc": n, "choices": [answer]} for n in reversed(range(8))])
    write("b.jsonl", [{"id": n, "output": "ASMA\tS\nSIN\tS"} for n in range(8)])

    def study(second=(), **changes):
        settings = {
            "tasks": {"t": {"test": "test.jsonl"}},
            "formats": "tsv",
            "grounders": {"tsv": ["count-matched", "ordered+case"]},
            "imported": [
                {"path": "a.jsonl", "system": "a", "format": "tsv", "fields": FIELDS},
                {"path": "b.jsonl", "system": "b", "format": "tsv", **dict(second)},
            ],
            "contrasts": [{"a": {"system": "a"}, "b": {"system": "b"}, "family": "f"}],
        }
        return write("study.yaml", yaml.safe_dump(settings | changes))

    return study


def test_imported_runs_get_stages_contrasts_and_tables(study, tmp_path):
    results = run(study())
    assert list(results.runs.f1) == [0.5, 1, 0, 0.5]
    assert list(results.runs.truncated) == [8, 8, pd.NA, pd.NA]
    assert list(results.contrasts.difference) == [0.5]
    won = pd.read_csv(results.folder / "tables/grounders.csv").set_index("system")
    assert won.loc["a", "gold won":].tolist() == [8, 0, -8, 8, 0]
    assert won.loc["b", "gold won":].tolist() == [8, 0, 8, 0, 0]
    [row] = pd.read_csv(results.folder / "tables/tolerances.csv").to_dict("records")
    assert (row["system"], row["tolerance"], row["recovered"], row["correct"]) == (
        "b",
        "case",
        16,
        8,
    )
    methods = (results.folder / "methods.txt").read_text("utf-8")
    assert "made elsewhere" in methods and "greedy" not in methods
    (tmp_path / "a.jsonl").unlink()
    assert list(report(results.folder).runs.f1) == [0.5, 1, 0, 0.5]


def test_a_changed_file_is_read_again_and_narrowing_applies(study, write):
    run(study())
    write("b.jsonl", [{"id": n, "output": "asma\tS"} for n in range(8)])
    assert list(plan(study()).states.values()) == ["stored", "to do"]
    runs = run(study(), only={"system": "b"}, changes={"tasks.t.max_documents": 3}).runs
    assert list(runs.tp) == [3, 3]


@pytest.mark.parametrize(
    ("second", "lines", "message"),
    [
        ({}, [{"id": 0, "output": ""}], r"b\.jsonl: no generation for 1, 2"),
        ({}, [{"id": 0, "output": []}], "line 1: 'output' must be a string"),
        ({}, [{"id": 0}], "line 1: 'output' is missing"),
        ({"fields": {"output": "a.b"}}, [{"id": 0, "output": ""}], "line 1: 'a.b' is missing"),
        ({"format": "mjson"}, [], "unknown format in this study"),
        ({"system": "a"}, [], r"imported\[1\] is the same run as imported\[0\]"),
    ],
)
def test_faults_are_named(study, write, second, lines, message):
    path = study(second)
    write("b.jsonl", lines)
    with pytest.raises(SpanrefError, match=message):
        run(path)


def answers(**third):
    return [{"id": n, "output": "asma\tS"} | (third if n == 2 else {}) for n in range(8)]


@pytest.mark.parametrize(
    ("third", "reason"),
    [
        ({"output": None}, "no_content"),
        ({"output": None, "finish_reason": "length"}, "no_content"),
        ({"output": "", "finish_reason": "content_filter"}, "content_filter"),
        ({"finish_reason": "SAFETY"}, "SAFETY"),
        ({"output": "", "error": {"code": 429}}, "error"),
    ],
)
def test_a_failed_answer_stops_its_study_unless_it_is_to_be_counted(study, write, third, reason):
    write("b.jsonl", answers(**third))
    with pytest.raises(SpanrefError, match=rf"b.jsonl: failed answers: 1 ended with {reason} \(2"):
        run(study())
    found = run(study(failed_answers="count"), only={"system": "b", "grounder": "count-matched"})
    assert found.runs.loc[0, ["tp", "fully_parsed", "queries_failed"]].tolist() == [7, 7, 1]
    assert pd.read_csv(found.folder / "tables/scores.csv")["failed count"].tolist() == [1]


def test_a_finish_reason_is_found_beside_a_nested_output_and_is_blank_if_unknown(study, write):
    choice = {"message": {"content": "asma\tS\nto"}, "finish_reason": "length"}
    write("b.jsonl", [{"id": n, "response": {"choices": [choice]}} for n in range(8)])
    nested = {"fields": {"output": "response.choices.0.message.content"}}
    assert list(run(study(nested), only={"system": "b"}).runs.truncated) == [8, 8]
    write("b.jsonl", answers())
    found = run(study(), only={"system": "b"})
    assert found.runs.truncated.isna().all()
    assert pd.read_csv(found.folder / "tables/parsing.csv")["reached limit"].isna().all()


@pytest.mark.parametrize(
    "content", ["0,Zebulon Quax (S)\n1,tos (S)\n", "id,output\nZebulon Quax,0\n"]
)
def test_no_error_about_a_restricted_tasks_file_quotes_it(study, write, content):
    write("b.csv", content)
    with pytest.raises(SpanrefError, match="Zebulon"):
        run(study({"path": "b.csv"}))
    with pytest.raises(SpanrefError, match=r"b\.csv") as refusal:
        run(study({"path": "b.csv"}), changes={"tasks.t.restricted": True})
    assert "Zebulon" not in str(refusal.value)


@pytest.mark.parametrize("labels", [["A", "B"], ["B", "A"]])
def test_answers_that_name_their_label_score_the_same_in_any_order(write, tmp_path, labels):
    write("test.jsonl", [{"id": "d", "text": "tos y sed", "spans": [[0, 3, "A"], [6, 9, "B"]]}])
    outputs = {"A": "@@tos## y sed", "B": "tos y @@sed##"}
    write("g.jsonl", [{"id": "d", "label": key, "output": text} for key, text in outputs.items()])
    settings = {
        "tasks": {"t": {"test": "test.jsonl", "labels": labels}},
        "formats": "gpt-ner",
        "imported": {"path": "g.jsonl", "system": "m", "format": "gpt-ner"},
    }
    assert run(write("s.yaml", yaml.safe_dump(settings)), out=tmp_path).runs.f1[0] == 1


def test_items_of_other_labels_are_counted_and_can_be_included(study, write):
    write("b.jsonl", answers(output="asma\tS\nSin\tOTHER"))
    only = {"system": "b", "grounder": "count-matched"}
    found = run(study(), only=only)
    assert found.runs.loc[0, ["fp", "other_labels"]].tolist() == [0, 1]
    assert "add those to the task&#39;s `labels`" in (found.folder / "report.html").read_text()
    found = run(study(), only=only, changes={"tasks.t.labels": ["S", "OTHER"]})
    assert found.runs.loc[0, ["fp", "other_labels"]].tolist() == [1, 0]


def test_a_study_started_in_the_same_folder_meanwhile_changes_no_figure(study, monkeypatch, caplog):
    path, do_in_rounds = study(), running.do_in_rounds

    def with_another_study(*arguments):
        monkeypatch.setattr(running, "do_in_rounds", do_in_rounds)
        assert list(run(path, only={"system": "b"}).runs.f1) == [0, 0.5]
        return do_in_rounds(*arguments)

    monkeypatch.setattr(running, "do_in_rounds", with_another_study)
    assert list(run(path, only={"system": "a"}).runs.f1) == [0.5, 1]
    assert "another study was started in spanref-out/study" in caplog.text


def test_the_browsers_budget_counts_the_documents(study, write, monkeypatch):
    monkeypatch.setattr(report_files, "_BROWSER_BYTES", 100_000)
    path = study()
    text = "Sin tos; asma y tos" + " ñ" * 3000
    write("test.jsonl", [{"id": n, "text": text, "spans": [[9, 13, "S"]]} for n in range(8)])
    assert (run(path).folder / "report.html").read_text().count("Sin tos; asma") == 4
