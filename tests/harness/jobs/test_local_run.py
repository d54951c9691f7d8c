"""Settings that an engine has to support, through studies."""

import shutil

import pytest
from spanref.corpora import SpanrefError
from spanref.harness import evaluate, extract, open_study, run
from support.studies import write_study

ZERO_SHOT = {"regimes": "zero-shot", "formats": "tsv", "contrasts": []}

pytestmark = pytest.mark.usefixtures("bare_reports")


@pytest.fixture
def plug_in(write, own_registries):
    write(
        "stuck.py",
        """
from spanref.harness.engines import Engine, register_engine

@register_engine("plain")
class Plain(Engine):
    def generate(self, requests):
        ids = self.tokenizer.encode("tos\\tS\\n" * 99)[: requests.limit]
        for number in range(len(requests.prompts)):
            yield {number: self.completion(ids, requests.loop_finder(number)(ids))}

@register_engine("stuck")
class Stuck(Plain):
    stops_loops = True
""",
    )
    return {"plugins": "stuck.py"}


def test_a_loop_is_counted_and_parsed_as_far_as_it_got(
    tiny_model, tmp_path, plug_in, write, caplog
):
    generation = {"engine": "stuck", "max_new_tokens": 90}
    study = write_study(tmp_path, tiny_model, generation=generation, **plug_in, **ZERO_SHOT)
    whole, cut = (
        run(study, out=tmp_path, changes={"generation.stop_loops": on}).runs.iloc[0]
        for on in (False, True)
    )
    counts = ["queries_truncated", "queries_looped", "queries_failed", "output_tokens", "tp"]
    assert (list(whole[counts]), list(cut[counts])) == ([8, 0, 0, 720, 8], [0, 8, 0, 256, 8])
    stored = tmp_path / "store/runs" / cut.run_key / "generations.jsonl"
    assert evaluate(tmp_path / "test.jsonl", stored, "tsv").as_dict()["queries_looped"] == 8
    assert "8 outputs were stopped in a loop" in caplog.text
    [found] = extract(write("new.txt", "Con tos."), run=tmp_path)
    assert (found.looped, found.truncated, len(found.spans)) == (1, 0, 1)


@pytest.mark.parametrize(
    ("generation", "message"),
    [
        ({"engine": "plain", "stop_loops": True}, "plain does not stop loops"),
        ({"engine": "plain", "gpus": 2}, "plain runs a model on one device"),
        ({"engine": "transformers", "gpus": 2}, "set `generation.engine: vllm`"),
    ],
)
def test_what_an_engine_lacks_is_refused_first(tiny_model, tmp_path, plug_in, generation, message):
    study = write_study(tmp_path, tiny_model, generation=generation, **plug_in)
    with pytest.raises(SpanrefError, match=message):
        run(study, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("engine", ["vllm", "plain"])
def test_dora_is_refused_where_it_cannot_be_served(tiny_model, tmp_path, plug_in, engine):
    keys = {"generation": {"engine": engine}, "training": {"dora": True}}
    with pytest.raises(SpanrefError, match=f"{engine} does not serve DoRA"):
        run(write_study(tmp_path, tiny_model, **keys, **plug_in), out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(("key", "value"), [("gpus", 2), ("stop_loops", True)])
def test_a_server_is_refused_them_too(server, tmp_path, key, value):
    keys = {"models": {"name": "m", "server": server.url}}
    keys["generation"] = {"max_new_tokens": 9, key: value}
    with pytest.raises(SpanrefError, match=f"`generation.{key}` does not apply"):
        run(write_study(tmp_path, None, **keys, **ZERO_SHOT), out=tmp_path / "out")
    assert not server.requests


def test_a_stored_run_gains_its_confidences_by_one_pass(finished, copied, tmp_path, monkeypatch):
    from spanref.harness.engines.transformers_engine import TransformersEngine

    def confident(out):
        only = {"regime": "fine-tuned", "format": "tsv"}
        study = finished.folder.parent / "study.yaml"
        run(study, out=out, only=only, changes={"confidence": True})
        return open_study(out).candidates.confidence.tolist()

    fresh = shutil.copytree(copied, tmp_path / "fresh")
    shutil.rmtree(fresh / "store/runs")
    generated = confident(fresh)
    monkeypatch.delattr(TransformersEngine, "_decode")
    assert confident(copied) == pytest.approx(generated, abs=1e-4)
    assert len(generated) == 8 and 0 < min(generated) < max(generated) < 1
