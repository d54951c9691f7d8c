"""What the job checks before training, what its key covers, and what it stores."""

import json
from contextlib import nullcontext

import pytest
from spanref.corpora import SpanrefError
from spanref.harness.catalogue import load_study
from spanref.harness.jobs.adapter import AdapterJob
from spanref.harness.jobs.gathering import gather_jobs
from spanref.harness.scheduling.executor import Executor, JobError
from spanref.harness.store.records import RECORD, WEIGHTS, AdapterRecord
from spanref.harness.store.store import Store
from spanref.harness.store.versions import read_stored
from support.studies import TASK, write_study

DEFAULTS = {
    "target_modules": "all-linear",
    "weight_decay": 0,
    "max_grad_norm": 1,
    "optimiser": "adamw",
    "rslora": False,
    "prompt_loss": False,
    "keep": "last",
}


@pytest.fixture
def job_of(tiny_model, tmp_path, write):
    def job_of(development=("Con tos.",), **training):
        lines = [{"id": f"v{n}", "text": text, "spans": []} for n, text in enumerate(development)]
        write("development.jsonl", lines)
        study = write_study(
            tmp_path,
            tiny_model,
            tasks={"t": TASK | {"development": {"path": "development.jsonl"} if lines else 0}},
            formats="tsv",
            regimes="fine-tuned",
            contrasts=[],
            generation={"engine": "transformers", "max_new_tokens": 8},
            training={"method": "lora", "rank": 8, "epochs": 1, "warmup": 0, **training},
        )
        jobs = gather_jobs(load_study(study), None, None).jobs
        return next(job for job in jobs if isinstance(job, AdapterJob))

    return job_of


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "store")


def do(job, store):
    Executor(store).attempt(job, lambda: nullcontext(lambda *_: None))
    return read_stored(store.folder("adapters", job.key) / RECORD, AdapterRecord)


def test_a_setting_is_in_the_key_only_away_from_its_default(job_of):
    assert job_of(**DEFAULTS).key == job_of().key
    changes = zip(DEFAULTS, ["q_proj", 0.1, 0, "sgd", True, True, "best"], strict=True)
    assert len({job_of().key, *(job_of(**{name: value}).key for name, value in changes)}) == 8
    names = ["q_proj", "v_proj"]
    assert job_of(target_modules=names).key == job_of(target_modules=names[::-1]).key


def test_the_development_set_is_in_the_key_only_if_it_chooses(job_of):
    assert job_of(["Otra."]).key == job_of().key
    assert job_of(["Otra."], keep="best").key != job_of(keep="best").key


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"target_modules": ["q_proj", "vproj"]}, "tiny: .*'vproj'. Did you mean 'v_proj'"),
        ({"target_modules": "lm_head"}, "unknown linear layer 'lm_head'"),
        ({"target_modules": ["all-linear", "q_proj"]}, "all-linear stands alone"),
        ({"target_modules": []}, "the list is empty"),
        ({"optimiser": "paged-adamw"}, "there is no GPU here"),
        ({"keep": "best", "development": []}, "no development documents"),
        ({"keep": "best", "development": ["x" * 1100]}, "'v0': its development example has"),
    ],
)
def test_what_cannot_be_trained_is_refused_at_once(job_of, monkeypatch, given, message):
    monkeypatch.setattr("spanref.harness.jobs.adapter.device", lambda: "cpu")
    with pytest.raises(SpanrefError, match=message):
        job_of(**given)


def test_the_development_loss_is_on_a_sample_of_what_can_be_encoded(job_of, store, caplog):
    texts = ["x" * 1100, "Con <|end|>.", *(f"Nota {n}." for n in range(40))]
    record = do(job_of(texts), store)
    assert caplog.text.count("leaves out 2 of its examples") == 1
    assert (record.development_examples, [*record.development_losses]) == (32, [2])
    record = do(job_of(texts[2:], keep="best"), store)
    assert (record.development_examples, record.kept_step) == (40, 2)


def test_only_the_target_modules_are_adapted_at_the_size_expected(job_of, store):
    job = job_of([], target_modules=["q_proj", "mlp.up_proj"])
    assert do(job, store).development_losses == {}
    content = (store.folder("adapters", job.key) / WEIGHTS).read_bytes()
    header = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
    assert {name.split(".")[-3] for name in header if "." in name} == {"q_proj", "up_proj"}
    assert job.disk_bytes == pytest.approx(len(content), rel=0.01)


def test_the_size_of_a_dora_adapter_is_known_too(job_of, train, monkeypatch):
    job = job_of()
    training = job.study.training.model_copy(update={"dora": True})
    monkeypatch.setitem(vars(job.study), "training", training)  # No engine can serve it.
    assert job.disk_bytes == pytest.approx(len(train(dora=True, rank=8, epochs=1).file), rel=0.01)


def test_divergence_is_noted_in_the_store(job_of, store):
    job = job_of(learning_rate=1e30)
    with pytest.raises(JobError) as raised:
        do(job, store)
    assert "diverged at step 2" in raised.value.cause
    note = store.divergence(job.key)
    assert (note.id, len(note.losses), job.stored(store)) == (job.planned.id, 1, None)
