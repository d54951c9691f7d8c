"""Examples that are chosen for each query."""

import pytest
import yaml
from spanref.corpora import SpanrefError
from spanref.corpora.jsonl import as_jsonl
from spanref.harness.catalogue import load_study
from spanref.harness.jobs.gathering import gather_jobs
from support.notes import marked

pytest.importorskip("openai")

TAUGHT = [
    marked("a", "Vino con ", ("gota", "S"), " ayer. Le duele la ", ("rodilla", "S"), " rota."),
    marked("b", "Con ", ("tos", "S"), " seca."),
    marked("c", "Con ", ("tos", "S"), " seca y fuerte."),
    marked("d", "今天", ("头痛", "S"), "很重"),
    *(marked(f"z{n}", ("zzz", "S"), f" {n}.") for n in range(9)),
]


@pytest.fixture
def shown(write):
    """The texts of the examples that a text gets, under each of three seeds."""

    def shown(text, examples, shots=1, window=None):
        write("train.jsonl", as_jsonl(TAUGHT))
        write("test.jsonl", as_jsonl([marked("q", (text[:1], "S"), text[1:])]))
        task = {"train": "train.jsonl", "test": "test.jsonl", "development": 0, "window": window}
        study = {
            "tasks": {"t": task},
            "models": {"name": "m", "server": "http://127.0.0.1:9/v1"},
            "formats": "tsv",
            "regimes": f"{shots}-shot",
            "prompts": {"p": {"examples": examples}},
            "generation": {"max_new_tokens": 9},
        }
        jobs = gather_jobs(load_study(write("study.yaml", yaml.safe_dump(study))), None, None).jobs
        asked = (next(job.questions.with_examples(job.planned)) for job in jobs)
        return [[example.text for example, _ in examples] for _, examples in asked]

    return shown


def test_bm25_finds_the_window_that_shares_its_words(shown):
    assert shown("La RODILLA duele", "bm25", window=28) == [["Le duele la rodilla rota."]] * 3
    assert shown("他头痛", "bm25") == [["今天头痛很重"]] * 3


def test_the_seed_sets_only_the_order_and_breaks_ties(shown):
    found = shown("con tos y gota", "bm25", shots=3)
    assert {frozenset(texts) for texts in found} == {frozenset(d.text for d in TAUGHT[:3])}
    assert len({*map(tuple, found)}) > 1
    assert found == shown("con tos y gota", "bm25", shots=3)
    assert len({texts[0] for texts in shown("zzz", "bm25")}) > 1


@pytest.mark.parametrize("examples", ["bm25", "random"])
def test_a_query_is_never_shown_its_own_text(shown, examples):
    for texts in shown("Con tos seca.", examples, shots=12):
        assert sorted(texts) == sorted(d.text for d in TAUGHT if d.id != "b")


def test_embeddings_find_the_nearest_text(shown, tiny_encoder):
    pytest.importorskip("sentence_transformers")
    assert shown("con tos  seca y fuerte", f"embedding:{tiny_encoder}") == [[TAUGHT[2].text]] * 3
    with pytest.raises(SpanrefError, match="embedding model nobody/nothing"):
        shown("tos", "embedding:nobody/nothing")


@pytest.mark.parametrize(
    ("examples", "message"), [("bm52", "Did you mean 'bm25'"), ("bm25:x", "takes nothing after")]
)
def test_a_wrong_name_is_refused(shown, examples, message):
    with pytest.raises(SpanrefError, match=message):
        shown("tos", examples)
