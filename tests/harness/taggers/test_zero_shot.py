"""Taggers that take no training set."""

import json
import shutil

import pytest
import yaml
from spanref.corpora import SpanrefError
from spanref.harness import baseline, run
from spanref.harness.taggers import ZeroShotTagger, register_tagger
from spanref.harness.taggers.gliner_tagger import GlinerTagger
from support.manual import example
from support.notes import notes

pytestmark = pytest.mark.usefixtures("bare_reports", "own_registries")

NESTED = [{"start": 0, "end": 12, "label": "ORG"}, {"start": 8, "end": 12, "label": "LOC"}]


@pytest.fixture
def study(write):
    write("test.jsonl", [{"id": n, "text": f"Bank of Peru {n}", "spans": NESTED} for n in "ab"])

    def study(*baselines, organisation="a firm", **keys):
        task = {"test": "test.jsonl", "labels": {"ORG": organisation, "LOC": "a place"}}
        settings = {"tasks": {"news": task}, "baselines": [*baselines], **keys}
        return write("study.yaml", yaml.safe_dump(settings))

    return study


def register(answer):
    @register_tagger("mine")
    class Mine(ZeroShotTagger):
        def find(self, texts, labels, update):
            return answer(texts, labels)


def by_definition(texts, labels):
    places = {"a firm": (0, 12), "a place": (8, 12), "a bank": (0, 4)}
    return [[(*places[meaning], label, 0.75) for label, meaning in labels.items()] for _ in texts]


def test_a_plug_in_reads_definitions_and_its_nested_spans_keep_their_scores(study, tmp_path):
    register(by_definition)
    out = tmp_path / "out"
    assert [*run(study("mine"), out=out).runs.f1] == [1]
    [stored] = out.glob("store/*/*/predictions.jsonl")
    assert [s["confidence"] for s in json.loads(stored.read_text().splitlines()[0])["spans"]] == [
        0.75
    ] * 2
    assert [*run(study("mine", organisation="a bank"), out=out).runs.f1] == [0.5]


@pytest.mark.parametrize(
    "spans",
    [[(0, 99, "ORG", 1)], [(0, 4, "PER", 1)], [(0, 4, "ORG")], [(0, 4, "ORG", float("nan"))]],
)
def test_what_is_no_span_fails_the_run(study, cli, tmp_path, spans):
    register(lambda texts, _: [spans for _ in texts])
    done = cli("run", study("mine"), "--out", tmp_path / "out")
    assert done.code and "document 'a': expected a start and an end" in done.err


def test_the_baseline_command_refuses_one():
    with pytest.raises(SpanrefError, match="takes no training set"):
        baseline("gliner", notes(1, 2), notes(2, 2))


@pytest.fixture(scope="module")
def random_gliner(tiny_encoder, tmp_path_factory):
    pytest.importorskip("gliner")
    from support.random_models import save_random_gliner

    return save_random_gliner(tmp_path_factory.mktemp("gliner"), tiny_encoder)


def found_by(model, texts, labels="ab", **settings):
    tagger = GlinerTagger(name="g", kind="gliner", model=str(model), **settings)
    return tagger.find(texts, dict.fromkeys(labels), lambda *_: None)


def test_gliner_gives_what_its_library_does(random_gliner):
    from gliner import GLiNER

    own = GLiNER.from_pretrained(str(random_gliner)).predict_entities(
        "ab cd e.", ["a", "b"], threshold=0.1
    )
    [found] = found_by(random_gliner, ["ab cd e."], threshold=0.1)
    assert own and found == [(s["start"], s["end"], s["label"], s["score"]) for s in own]
    assert found_by(random_gliner, ["ab cd e."], threshold=0.999) == [[]]
    assert len(found_by(random_gliner, ["ab cd e."], threshold=0.1, nested=True)[0]) > len(found)


@pytest.mark.parametrize("word", ["a", "abcdefgh"], ids=["many words", "many tokens"])
def test_gliner_reads_every_word_of_a_long_text(random_gliner, word):
    text = f"  {word}" * 40
    blank, found = found_by(random_gliner, [" ", text], threshold=1e-6)
    assert blank == []
    assert " ".join(text[start:end] for start, end, *_ in sorted(found)).split() == text.split()


def test_gliner_refuses_labels_that_fill_it_and_weights_that_are_missing(random_gliner, tmp_path):
    import torch

    with pytest.raises(SpanrefError, match="26 labels leave no room"):
        found_by(random_gliner, ["a"], "abcdefghijklmnopqrstuvwxyz")
    damaged = shutil.copytree(random_gliner, tmp_path / "damaged") / "pytorch_model.bin"
    torch.save(dict([*torch.load(damaged).items()][:-1]), damaged)
    with pytest.raises(SpanrefError, match="Missing key"):
        found_by(damaged.parent, ["a"])


def test_gliner_in_a_study_has_a_run_for_each_threshold(random_gliner, study, tmp_path):
    model = {"kind": "gliner", "model": str(random_gliner)}
    file = study(
        model | {"name": "keen", "threshold": 0.01}, model | {"name": "shy", "threshold": 0.999}
    )
    keen, shy = run(file, out=tmp_path / "out").runs.itertuples()
    assert keen.tp + keen.fp > 0 == shy.tp + shy.fp


def test_the_manuals_plug_in(study, write, tmp_path):
    write("keywords.py", example("keywords"))
    file = study("keywords", organisation="a Bank", plugins="keywords.py")
    assert run(file, out=tmp_path / "out").runs.boundary.tolist() == [2]
