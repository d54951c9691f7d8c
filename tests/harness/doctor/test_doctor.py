"""`doctor` on the tiny model, on a sound machine and with each fault planted."""

import errno
import re
import shutil
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import pytest
from support.needs import needs_model

needs_model()

from spanref.analysis.wording import duration
from spanref.corpora import SpanrefError
from spanref.harness import doctor, plan, run
from spanref.harness.doctor import machine, trials
from spanref.harness.models import hardware, nvidia
from spanref.harness.store.speeds import kept_speeds
from spanref.harness.store.store import Store
from support.studies import SHORT_STUDY, write_study

ENGINE = """
from spanref.harness.engines import Completion, Engine, register_engine
from spanref.harness.engines.base import EngineDiedError


@register_engine("odd")
class Odd(Engine):
    def __init__(self, setup):
        {start}

    def generate(self, requests):
        {generate}
        yield {{n: Completion("tos", "stop", 1) for n in range(len(requests.prompts))}}
"""


@pytest.fixture
def study(tiny_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_study(tmp_path, tiny_model, text="Con tos, Zebulon {}.", **SHORT_STUDY)


@pytest.fixture
def with_engine(write, own_registries):
    def with_engine(start, generate="pass"):
        plugin = write("odd.py", ENGINE.format(start=start, generate=generate))
        return {"plugins": plugin, "generation.engine": "odd"}

    return with_engine


@pytest.fixture
def card(write, monkeypatch, tmp_path):
    """An NVIDIA card on the bus, which torch does not see."""
    write("pci/0000:3b:00.0/vendor", "0x10de\n")
    write("pci/0000:3b:00.0/class", "0x030200\n")
    monkeypatch.setattr(nvidia, "PCI_DEVICES", tmp_path / "pci")
    monkeypatch.setattr(nvidia, "DRIVER", tmp_path / "driver")
    monkeypatch.setattr(hardware, "gpu_count", lambda: 0)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)


def failure(study, **options):
    """The first check that fails."""
    found = doctor(study, workers=0, **options)
    assert not found.passed
    return next(f"{check.name}: {check.detail}" for check in found.checks if not check.passed)


@pytest.mark.parametrize("engine", ["transformers", "vllm"])
def test_a_sound_machine_passes_and_leaves_only_its_speeds(study, cli, tmp_path, engine):
    if not find_spec(engine):
        pytest.skip(f"{engine} is not installed")
    before = set(tmp_path.rglob("*"))
    done = cli("doctor", study, "--set", f"generation.engine={engine}")
    assert done.code == 0, done.out
    assert [re.split("  +", line)[:2] for line in done.out.splitlines()] == [
        ["ok", name]
        for name in (
            *("driver", "torch", "bitsandbytes", "compiler", "grammars", "data", "model access"),
            *("file locks", "disk", "training tiny", "serving tiny", "estimate"),
        )
    ]
    memory = "reserves .* with room for" if engine == "vllm" else "peak memory"
    assert re.search(rf"\d tokens a second, {memory} .*; the adapter has an effect", done.out)
    assert "for the 6 jobs to do" in done.out
    assert "Zebulon" not in done.out + done.err
    left = [path for path in set(tmp_path.rglob("*")) - before if path.is_file()]
    assert [path.parent.name for path in left] == ["speeds"] * 2
    planned = plan(study, changes={"generation.engine": engine})
    assert {cost.speed_from for cost in planned.costs} == {"doctor"}
    assert f"about {duration(planned.seconds_left)} on one device" in done.out


def test_a_slow_first_step_does_not_set_the_speed(study, monkeypatch):
    from spanref.harness.training import trainer

    def warming_up(*given, train=trainer.train_adapter):
        return train(*given) | {"step_seconds": [1000, 1e-3, 1e-3, 1e-3]}

    monkeypatch.setattr(trainer, "train_adapter", warming_up)
    assert doctor(study, workers=0).passed
    speeds = [own.a_token for own in kept_speeds(Store(Path("spanref-out/store")))]
    assert 0 < max(own.get("in_passes", 0) for own in speeds) < 1e-3


def test_a_missing_model(study, cli):
    done = cli("doctor", study, "--model", "nobody/nothing", "--json")
    [fault, _] = [check for check in done.json()["checks"] if not check["passed"]]
    assert (done.code, fault["name"]) == (1, "model access")
    assert re.search("nobody/nothing: it is not in the cache .* `hf auth login`", fault["detail"])


def test_a_faulty_corpus_is_not_quoted(study, write):
    span = {"start": 0, "end": 3, "label": "S", "text": "Quax"}
    write("test.jsonl", [{"id": "d", "text": "Zebulon", "spans": [span]}])
    with pytest.raises(SpanrefError, match="Quax"):
        run(study)
    assert re.fullmatch("(?s)data: .*test.jsonl.*", said := failure(study))
    assert "Quax" not in said and "Zeb" not in said


@pytest.mark.parametrize(
    ("cuda", "driver", "cause"),
    [
        (None, "580.65.06", "was built without CUDA. Install a CUDA build"),
        ("13.0", None, "no NVIDIA driver is loaded"),
        ("13.0", "535.183.01", "needs driver 580 or later, and this one is 535.183.01. Update it"),
        ("12.8", "535.183.01", "driver 535.183.01 shows it none. Check `nvidia-smi`"),
    ],
)
def test_an_unusable_device_stops_doctor_and_run(
    study, card, write, monkeypatch, cuda, driver, cause
):
    monkeypatch.setattr("torch.version.cuda", cuda)
    if driver:
        write("driver", f"NVRM version: NVIDIA UNIX x86_64 Kernel Module  {driver}  Sun May 12\n")
    assert re.match(f'driver: .* NVIDIA device .*{cause}.*CUDA_VISIBLE_DEVICES=""', failure(study))
    with pytest.raises(SpanrefError, match=cause):
        run(study)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert nvidia.why_no_gpu() is None


def test_an_engine_that_dies_at_its_start_stops_run_before_any_training(
    study, with_engine, tmp_path
):
    changes = with_engine('raise RuntimeError("no kernel image for this device")')
    assert failure(study, changes=changes).startswith(
        "serving tiny: the engine odd did not start: RuntimeError: no kernel image for this device."
    )
    with pytest.raises(
        SpanrefError, match=r"engine of tiny: RuntimeError: no kern.*\nNothing was tr"
    ):
        run(study, out=tmp_path / "out", changes=changes, workers=0)
    assert not list(tmp_path.glob("out/store/adapters/*"))


@pytest.mark.parametrize("given", ["requests.adapter", "requests.grammars"])
def test_an_engine_that_cannot_serve_the_study_stops_run_before_any_training(
    study, with_engine, tmp_path, given
):
    changes = with_engine("pass", f"assert not {given}, 'unserved'") | {"constraints": "source"}
    with pytest.raises(SpanrefError, match=r"AssertionError: unserved\nNothing was trained"):
        run(study, out=tmp_path / "out", changes=changes, workers=0)


def test_an_engine_that_dies_later_fails_once_with_its_cause(study, with_engine, tmp_path):
    changes = with_engine("open('starts', 'a').write('.')", "raise EngineDiedError('overheated')")
    changes |= {"regimes": "zero-shot", "formats": ["tsv", "mjson"], "contrasts": []}
    with pytest.raises(SpanrefError, match=r"2 jobs failed.\n- .*: overheated"):
        run(study, out=tmp_path / "out", changes=changes, workers=0)
    assert (tmp_path / "starts").read_text() == "."


def test_a_sound_engine_passes_though_the_adapter_changes_no_token(study, monkeypatch):
    monkeypatch.setattr(trials, "_LEARNING_RATE", 1e-7)
    assert doctor(study, workers=0, changes={"generation.engine": "transformers"}).passed


def test_an_engine_that_ignores_the_adapter(study, with_engine):
    assert "answers the same with the adapter as without it" in failure(
        study, changes=with_engine("pass")
    )


def test_a_folder_without_locks(study, monkeypatch):
    def unsupported(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr(
        "spanref.harness.store.locks.fcntl",
        SimpleNamespace(flock=unsupported, LOCK_EX=2, LOCK_NB=4),
    )
    assert re.match("file locks: .* has no file locks .* mounted with `flock`", failure(study))


def test_too_little_disk(study, monkeypatch):
    usage = shutil.disk_usage(".")._replace(free=500_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)
    assert re.match(
        r"disk: the study needs about 1\.\d MB, .* 500.0 kB free. Choose", failure(study)
    )


def test_a_gpu_needs_a_compiler(monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("CC", raising=False)
    monkeypatch.setattr(hardware, "gpu_count", lambda: 1)
    with pytest.raises(SpanrefError, match="Triton needs gcc"):
        machine.compiler()
