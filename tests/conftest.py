import gc
import json
import logging
import os
import shutil
import sys
from types import SimpleNamespace

import pytest
from hypothesis import settings
from spanref.harness import run
from spanref.harness.cli import main
from support.chat_server import ChatServer
from support.needs import needs_model, skip_if_fast
from support.paths import SHARED
from support.plugins import forget_plugins
from support.reports import no_figures, no_tables_or_page
from support.studies import write_study

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# No test needs the model hub.
os.environ["HF_HUB_OFFLINE"] = "1"
# The tests expect a CPU's keys and figures, on a machine with a GPU too.
if "SPANREF_TEST_GPU" not in os.environ:
    os.environ["CUDA_VISIBLE_DEVICES"] = ""

_imported = SimpleNamespace(count=0)


@pytest.fixture(scope="session")
def shared_data():
    skip_if_fast("it reads the real corpora")
    if not (SHARED / "data").is_dir():
        pytest.skip("the real corpora are not in ../shared/data")
    return SHARED / "data"


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    if item.get_closest_marker("slow"):
        skip_if_fast("it is slow")
    # Each job collects garbage, and searching the libraries' objects would be most of its time.
    if len(sys.modules) > _imported.count:
        _imported.count = len(sys.modules)
        gc.collect()
        gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def quick_reports():
    with no_figures():
        yield


@pytest.fixture
def bare_reports():
    with no_tables_or_page():
        yield


@pytest.fixture
def write(tmp_path):
    """Write text byte for byte, or a list as JSON Lines."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, list):
            content = "".join(json.dumps(item, ensure_ascii=False) + "\n" for item in content)
        path.write_bytes(content.encode())
        return path

    return write


@pytest.fixture
def own_registries():
    """Forgets whatever the test registers from outside the package."""
    yield
    forget_plugins()


@pytest.fixture
def cli(monkeypatch, capsys):
    log = logging.getLogger("spanref")
    for name in ("handlers", "propagate", "level"):
        monkeypatch.setattr(log, name, getattr(log, name))

    def cli(*arguments):
        monkeypatch.setattr(sys, "argv", ["spanref", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        code = stop.value.code
        if isinstance(code, str):
            code, err = 1, err + code
        return SimpleNamespace(code=code, out=out, err=err, json=lambda: json.loads(out))

    return cli


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    needs_model()
    from support.random_models import TINY, save_random_model

    return save_random_model(tmp_path_factory.mktemp("tiny-model"), TINY)


@pytest.fixture(scope="session")
def roomy_model(tiny_model, tmp_path_factory):
    """The same, with a context that holds real instructions, a byte a token."""
    folder = shutil.copytree(tiny_model, tmp_path_factory.mktemp("roomy") / "tiny")
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"max_position_embeddings": 8192}))
    return folder


@pytest.fixture(scope="session")
def chat(tiny_model):
    from spanref.experiments.settings.models import Model
    from spanref.harness.models.chat import Chat
    from spanref.harness.models.files import locate

    return Chat(locate(Model(name="tiny", path=str(tiny_model))))


@pytest.fixture(scope="session")
def questions(chat):
    texts = ["Copia: uno", "Copia: treinta y dos", "Copia: 3", "Copia: cuatro mil"]
    return [chat.prompt_ids([{"role": "user", "content": text}]) for text in texts]


@pytest.fixture(scope="session")
def adapters(chat, questions, tmp_path_factory):
    """Two real adapters, keyed by the answer that each was taught to give to any question."""
    needs_model()
    from spanref.experiments.settings.training import Training
    from spanref.harness.models.hardware import auto_precision
    from spanref.harness.prompting.encoding import Example
    from spanref.harness.store.keys import file_digest
    from spanref.harness.store.records import WEIGHTS
    from spanref.harness.store.store import Adapter
    from spanref.harness.training.trainer import train_adapter

    trained = {}
    for answer, method in (("tos\tS", "qlora"), ("asma asma\tE", "lora")):
        folder = tmp_path_factory.mktemp(method)
        settings = Training(
            method=method, rank=12, alpha=24, learning_rate=5e-3, epochs=60, batch_size=4
        )
        examples = [Example(prompt, chat.target_ids(answer)) for prompt in questions]
        train_adapter(chat, examples, settings, auto_precision(), 13, folder, lambda *_: None)
        trained[answer] = Adapter(folder, file_digest(folder / WEIGHTS))
    return trained


@pytest.fixture(scope="session")
def finished(tiny_model, tmp_path_factory):
    """A study that the tiny model has learned. Change only its `copied` folder."""
    folder = tmp_path_factory.mktemp("study")
    return run(write_study(folder, tiny_model), out=folder / "out")


@pytest.fixture
def copied(finished, tmp_path):
    return shutil.copytree(finished.folder, tmp_path / "out")


@pytest.fixture
def server():
    server = ChatServer()
    yield server
    server.stop()


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    needs_model()
    from support.random_models import save_random_encoder

    return save_random_encoder(tmp_path_factory.mktemp("tiny-encoder"))
