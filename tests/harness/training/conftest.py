"""Real training of the tiny model, on a GPU where there is one."""

import gc
from types import SimpleNamespace

import pytest
from spanref.experiments.settings.training import Training
from spanref.harness.libraries import with_torch
from spanref.harness.prompting.encoding import Example
from spanref.harness.store.records import WEIGHTS

SETTINGS = {
    "method": "lora",
    "rank": 4,
    "alpha": 8,
    "dropout": 0,
    "learning_rate": 5e-3,
    "warmup": 0,
    "epochs": 2,
    "batch_size": 4,
}


@pytest.fixture(autouse=True)
def quick_collections():
    """Trainer collects garbage, and going through the libraries' objects takes half its time."""
    gc.freeze()
    yield
    gc.unfreeze()


@pytest.fixture(scope="session")
def examples(chat, questions):
    targets = ["a", "", "una respuesta larga", "bb"]
    return [Example(p, chat.target_ids(t)) for p, t in zip(questions, targets, strict=True)]


def training_in(folder, chat, usual_examples):
    def train(
        examples=usual_examples,
        *,
        precision="float32",
        seed=13,
        on_step=lambda *_: None,
        resumable=False,
        development=(),
        **settings,
    ):
        (folder / "kept").mkdir(exist_ok=True)
        heard, kept = [], folder / "kept" if resumable else None
        given = chat, examples, Training(**SETTINGS | settings), precision, seed, folder, on_step
        measured = with_torch(".training.trainer").train_adapter(
            *given, kept, development, lambda *news: heard.append(news)
        )
        return SimpleNamespace(
            **measured,
            record={name: value for name, value in measured.items() if name[:5] != "step_"},
            heard=heard,
            file=(file := (folder / WEIGHTS).read_bytes()),
            weights=with_torch("safetensors.torch").load(file),
        )

    return train


@pytest.fixture
def train(chat, examples, tmp_path):
    return training_in(tmp_path, chat, examples)


@pytest.fixture(scope="session")
def usual(chat, examples, tmp_path_factory):
    """What `train()` gives."""
    return training_in(tmp_path_factory.mktemp("usual"), chat, examples)()


@pytest.fixture
def passes_made(monkeypatch):
    """Each pass of a step, as the first layer of the model saw it."""
    made, kind = [], with_torch(".training.passes").Passes
    start = kind.__init__

    def watched(passes, model, *arguments, **options):
        start(passes, model, *arguments, **options)
        layer = model.get_base_model().model.layers[0]

        def note(module, inputs, output):
            if not made or made[-1].mark is not model.mark:
                facts = {"tokens": output.shape[-2], "dtype": output.dtype, "mark": model.mark}
                made.append(SimpleNamespace(**facts, recomputed=False))
            else:
                made[-1].recomputed = True

        model.register_forward_pre_hook(lambda *_: setattr(model, "mark", object()))
        layer.self_attn.q_proj.lora_A["default"].register_forward_hook(note)

    monkeypatch.setattr(kind, "__init__", watched)
    return made
