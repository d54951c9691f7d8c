"""What a release stored must open in every later one.

Each folder of stores/ is a real run, less the weights: version-1 of SmolLM2-135M on synthetic
notes, and version-1-every-kind of its `inputs`, made at 3ffa0c1. So is version-1-bfloat16, on the
same data and model, in a GPU's precision. version-1-swept, made at 59f01b8, has a sweep, a choice,
a vote and imports. Never rewrite one: add a folder for a new format version.
"""

import json
import shutil

import pandas as pd
import pytest
from spanref.corpora import SpanrefError
from spanref.harness import plan, report, run, status
from spanref.harness.catalogue import load_study
from spanref.harness.jobs.base import jobs_to_do
from spanref.harness.jobs.gathering import gather_jobs
from spanref.harness.store.keys import key_of
from spanref.harness.store.store import Store
from support.needs import needs_model
from support.paths import TESTS

STORES = sorted((TESTS / "stores").iterdir())
EVERY_KIND = TESTS / "stores/version-1-every-kind"
IN_BFLOAT16 = TESTS / "stores/version-1-bfloat16"
KEYS = {
    "train notes/tiny/short/tsv/seed-13": "f9d1c45dd4750b210d80b00f",
    "generate notes/tiny/short/tsv/fine-tuned/seed-13/test": "59b7fea61cc276830a999501",
    "generate notes/tiny/short/tsv/two-shot/examples-13/test": "68ca4d65f3bb80735ce41eff",
    "import notes/elsewhere/short/tsv/zero-shot/test": "ebd256b538bb26fc5973eb6b",
    "tag notes/gazetteer/test": "7c2daea614ef3bbcf1e57a53",
    "tag notes/crf/test": "cbd76262042b44718dac8aae",
    "tag notes/encoder/seed-13/test": "5d4ec9418914a5eb29824bf9",
    "generate notes/tiny/short/tsv/zero-shot/source/test": "42c047e02b506ca94a1a481c",
    "generate notes/mock/default/mjson/zero-shot/test": "50b9e763aef67b2c15a2942e",
}


def assert_same_values(stored, folder):
    for name in ("results.csv", "contrasts.csv"):
        then, now = pd.read_csv(stored / name), pd.read_csv(folder / name)
        if name == "results.csv" and stored == EVERY_KIND:
            # Corrected: the imported answers do not say whether they were cut short.
            then.loc[then.system == "elsewhere", ["truncated", "queries_truncated"]] = None
            then.loc[then.system == "mock", "hardware"] = "server"  # A report names no host.
        if name == "results.csv" and "other_labels" in then:
            # Corrected: imported spans of other labels were not counted.
            then["other_labels"] = then.other_labels.fillna(now.other_labels)
        if name == "contrasts.csv" and stored == EVERY_KIND:
            # Corrected: this sample's 8 documents are too few for a verdict.
            assert now.verdict.isna().all()
            assert now.no_verdict_reason.str.startswith("too few documents").all()
            then = then.drop(columns="verdict")
        pd.testing.assert_frame_equal(now[then.columns], then)


@pytest.fixture
def copied(tmp_path):
    return shutil.copytree(EVERY_KIND, tmp_path / "moved")


@pytest.fixture
def study(copied):
    """Its models get back the weights whose digests are in the keys."""
    needs_model()
    from spanref.harness.models.hardware import gpu_count
    from support.random_models import save_fixed_weights
    from transformers import AutoModelForCausalLM, AutoModelForMaskedLM

    if gpu_count():
        pytest.skip("these jobs were done in float32")
    save_fixed_weights(copied / "inputs/language-model", AutoModelForCausalLM)
    save_fixed_weights(copied / "inputs/encoder", AutoModelForMaskedLM)
    return copied / "inputs/study.yaml"


@pytest.mark.parametrize("stored", STORES, ids=lambda path: path.name)
def test_a_stored_study_gives_the_figures_that_it_gave(stored, tmp_path):
    folder = report(shutil.copytree(stored, tmp_path / "moved")).folder
    assert_same_values(stored, folder)
    assert {job.state for job in status(folder)} == {"done"}
    page = (folder / "report.html").read_text("utf-8")
    assert f">{pd.read_csv(stored / 'results.csv').f1.max():.3f}<" in page


def test_each_kind_of_job_keeps_its_key(study):
    jobs = gather_jobs(load_study(study), None, None).jobs
    assert {job.name.partition("@")[0]: job.key for job in jobs}.items() >= KEYS.items()


def test_every_stored_job_is_reused(study, copied):
    assert set(plan(study, out=copied).states.values()) == {"stored"}
    assert_same_values(EVERY_KIND, run(study, out=copied).folder)


def test_a_sweep_with_a_choice_a_vote_and_imports_is_reused_whole(tmp_path):
    folder = shutil.copytree(stored := TESTS / "stores/version-1-swept", tmp_path / "moved")
    assert set(plan(folder / "inputs/study.yaml", out=folder).states.values()) == {"stored"}
    assert_same_values(stored, run(folder / "inputs/study.yaml", out=folder).folder)


def test_only_the_adapters_that_trl_rounded_to_bfloat16_are_trained_again(study, monkeypatch):
    monkeypatch.setattr("spanref.harness.models.hardware.auto_precision", lambda: "bfloat16")
    shutil.copy(IN_BFLOAT16 / "inputs/study.yaml", study)
    store = Store(IN_BFLOAT16 / "store")
    jobs = gather_jobs(load_study(study), None, None).jobs
    qlora, its_run, lora, _ = jobs
    assert jobs_to_do(jobs, store) == [qlora, its_run]
    assert lora.key == "686084bc7cf8fc2cafa2aa2d"
    assert store.has("adapters", lora.key)
    earlier = {name: value for name, value in qlora.inputs.items() if name != "adapter_precision"}
    assert key_of(earlier) == "626ec0c4c80a89f964fec868" != qlora.key
    assert store.finished_run(its_run.inputs, key_of(earlier))


def test_adapters_deleted_from_an_old_store_are_not_trained_again(study, copied):
    shutil.rmtree(copied / "store/adapters")
    assert set(plan(study, out=copied).states.values()) == {"stored"}
    assert run(study, out=copied).runs.finished.all()
    assert not (copied / "store/adapters").exists()
    # The store now knows them without the manifest.
    elsewhere = plan(study, out=copied / "other", store=copied / "store")
    assert set(elsewhere.states.values()) == {"stored"}


def edit(path, change):
    content = json.loads(path.read_text())
    change(content)
    path.write_text(json.dumps(content))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda m: m.pop("format_version"), "it has no format_version"),
        (lambda m: m.update(format_version=99), "stored in format 99"),
        (lambda m: m.pop("parts"), "parts: this key is required"),
        (lambda m: m.update(published="x"), "published: unknown publication"),
        (lambda m: m.update(tables={"t": {"measures": ["x"]}}), r"tables.t.measures\[0\]: unknown"),
        (lambda m: m["parts"]["local"]["settings"]["baselines"][1].pop("kind"), r"\[1\].kind"),
        (lambda m: m.update(runs=7), "runs: Input should be a valid list"),
        (lambda m: m["runs"][1].update(seed="x"), r"runs\[1\].seed: .* valid integer"),
        (lambda m: m["runs"][2].pop("conditions"), r"runs\[2\].conditions: this key is required"),
        (lambda m: m["runs"][0]["conditions"][0].pop("task"), r"conditions\[0\]: the axis 'task'"),
        (lambda m: m["runs"][0]["conditions"][0].update(study="x"), r"runs\[0\].conditions: "),
        (lambda m: m["contrasts"][0]["a"].update(system="x"), r"contrasts\[0\]: "),
        (lambda m: m["parts"]["local"]["labels"].clear(), "does not have local/notes/test"),
        (lambda m: m["parts"]["local"]["splits"][0].pop("rows"), r"local.splits\[0\].rows"),
        (
            lambda m: m["parts"]["local"]["settings"]["training"].pop("rank"),
            "parts.local.settings.training.rank: this key is required",
        ),
    ],
)
def test_a_damaged_manifest_is_named_with_its_field(copied, change, message):
    edit(copied / "study.json", change)
    for command in (report, status):
        with pytest.raises(SpanrefError, match=f"study.json: .*{message}"):
            command(copied)


@pytest.mark.parametrize(
    ("kind", "change", "message"),
    [
        ("runs", lambda record: record.pop("hardware"), "hardware: this key is required"),
        ("runs", lambda record: record["inputs"].update(limit=[]), "inputs.limit: "),
        ("runs", lambda record: record.pop("generations_sha256", 0), "it has neither generat"),
        ("adapters", lambda record: record.update(seconds="long"), "seconds: "),
        ("corpora", lambda record: record.pop("documents_sha256"), "documents_sha256: "),
    ],
)
def test_a_damaged_record_is_named_with_its_field(copied, kind, change, message):
    for path in copied.glob(f"store/{kind}/*/record.json"):
        edit(path, change)
    with pytest.raises(SpanrefError, match=f"{kind}/.*/record.json: damaged: {message}"):
        report(copied)


def test_a_record_cut_short_is_named(cli, copied):
    path = next(copied.glob("store/runs/*/record.json"))
    path.write_bytes(path.read_bytes()[:200])
    assert f"error: {path}: damaged at line" in cli("report", copied).err
