"""The paper's studies as files, and changing a study from outside."""

from collections import Counter

import pytest
from spanref.corpora import SpanrefError
from spanref.experiments.planning.task_data import load_task
from spanref.harness import plan
from spanref.harness.catalogue import load_study

COUNTS = {
    "paper-primary": (72, 72),
    "paper-serial": (72, 72),
    "paper-diagnostic": (54, 108),
    "paper-prompted": (0, 96),
    "paper-wording": (24, 24),
    "paper-carmen": (126, 126),
    "paper": (142, 498),
}


@pytest.mark.slow
@pytest.mark.parametrize(("name", "expected"), COUNTS.items())
def test_the_papers_studies_plan_with_no_data_and_no_model(
    cli, name, expected, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    found = cli("plan", name, "--json").json()
    assert (found["adapters"], found["runs"]) == expected
    assert Counter(found["states"].values()) == {"to do": sum(expected)}
    assert "Run `spanref data distemist`" in found["missing"][0]
    assert not list(tmp_path.iterdir())


def test_studies_share_the_adapters_that_they_should():
    ids = {name: {job.id for job in plan(name, quick=True).adapters} for name in COUNTS}
    assert ids["paper-serial"] == ids["paper-primary"]
    assert len(ids["paper-wording"] & ids["paper-primary"]) == 8
    assert not ids["paper-diagnostic"] & ids["paper-primary"]
    assert ids["paper-carmen"] == ids["paper-primary"] | ids["paper-diagnostic"]


def test_the_paper_has_one_family_of_twelve_tests():
    tested = [contrast for contrast in load_study("paper").contrasts if contrast.family]
    assert Counter((a.study, a.format, b.format) for a, b, *_ in tested) == {
        ("paper-primary", "mjson", "tsv"): 6,
        ("paper-primary", "ojson", "ixml"): 6,
    }
    assert {(a.grounder, b.grounder) for a, b, *_ in tested} == {
        ("count-matched", "count-matched"),
        ("offset", "tag-position"),
    }
    assert len({contrast.family for contrast in tested}) == 1


def test_the_papers_splits_on_the_real_data(shared_data):
    parts = {part.name: part for part in load_study("paper").parts}
    primary, diagnostic = (
        load_task(parts[name], "symptemist", shared_data).splits
        for name in ("paper-primary", "paper-diagnostic")
    )
    assert [len(primary[split]) for split in ("train", "development", "test")] == [675, 75, 250]
    assert [len(diagnostic[split]) for split in ("train", "confirmation")] == [600, 75]
    assert diagnostic["development"] == primary["development"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--model", "some/other"], (71, 249)),
        (["--model", "Qwen2.5-3B", "--task", "medprocner"], (21, 79)),
        (["--only", "seed=13", "--only", "study=paper-primary,paper-wording"], (40, 48)),
        (["--only", "format=occjson"], (18, 54)),
        (["--only", "regime=3-shot", "--only", "example_seed=23"], (0, 24)),
        (["--set", "formats=[tsv]", "--only", "study=paper-diagnostic"], (18, 36)),
        (["--set", "tasks.medprocner.window=99", "--max-documents", "train=9"], (142, 498)),
        (["--set", "tasks.symptemist=null"], (100, 340)),
    ],
)
def test_any_axis_can_be_narrowed_or_replaced(cli, options, expected):
    found = cli("plan", "paper", "--quick", "--json", *options).json()
    assert (found["adapters"], found["runs"]) == expected


def test_a_narrowed_study_keeps_the_contrasts_and_tables_that_it_can_fill():
    suite = load_study("paper", ["Llama-3.2-3B"], {"format": ["mjson", "tsv"]})
    assert sum(bool(contrast.family) for contrast in suite.contrasts) == 3
    assert {"table-5", "table-7"} & suite.tables.keys() == {"table-5"}
    assert [model.path for model in suite.parts[0].models] == ["meta-llama/Llama-3.2-3B-Instruct"]
    assert suite.changes == ("model Llama-3.2-3B", "only format mjson, tsv")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--task", "distemst"], "Did you mean 'distemist'"),
        (["--only", "formats=tsv"], "Did you mean 'format'"),
        (["--only", "tsv"], "expected a name, =, and a value"),
        (["--only", "format=occjson", "--only", "split=test"], "no run is left"),
        (["--set", "training.epoch=1"], "--set training.epoch: training.epoch: unknown key"),
        (["--set", "seeds=[1"], "--set seeds: not valid YAML"),
        (["--max-documents", "few"], "max_documents.all: Input should be a valid integer"),
        (["--data", "no/such/folder"], "no such folder"),
    ],
)
def test_a_mistaken_option_names_its_cause(cli, options, message):
    done = cli("plan", "paper", "--quick", *options)
    assert done.code == 1
    assert message in done.err


def test_an_inherited_path_and_an_inherited_mistake_belong_to_their_own_file(write):
    base = "tasks: {t: {train: a.jsonl, test: a.jsonl}}\nmodels: m\nformats: tsv\n"
    folder = write("base/b.yaml", base).parent
    child = write("mine/c.yaml", "extends: ../base/b.yaml\ntasks: {t: {test: b.jsonl}}")
    [study] = load_study(child).parts
    task = study.tasks["t"]
    assert study.name == "c"
    assert (task.train.path, task.test.path) == (folder / "a.jsonl", child.parent / "b.jsonl")
    write("base/b.yaml", base + "seed: 1")
    with pytest.raises(SpanrefError, match=r"b\.yaml, line 4: seed: unknown key"):
        load_study(child)


def test_a_restricted_task_is_never_quoted(write):
    spans = [{"start": 0, "end": 3, "label": "S", "text": "Zoe"}]
    write("a.jsonl", [{"id": "d", "text": "Ana", "spans": spans}])
    text = "tasks: {t: {train: a.jsonl, test: a.jsonl, restricted: true}}\nmodels: m\nformats: tsv"
    with pytest.raises(
        SpanrefError, match=r"0-3 do not select the mention that the file records.\n"
    ):
        load_task(load_study(write("s.yaml", text)).parts[0], "t", None)
