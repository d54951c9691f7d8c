"""The published and independently measured figures of the three shared tasks."""

import functools
import runpy
from collections import Counter
from dataclasses import replace
from itertools import product

import pytest
from spanref.corpora import Layout, read_builtin, read_corpus
from spanref.corpora.builtin.named import SHARED_TASKS, read_development
from spanref.corpora.model import labels_of
from spanref.corpora.predictions import read_predictions
from spanref.corpora.splits import split_corpus
from spanref.formats import get_format
from spanref.harness import audit, baseline, convert, evaluate, roundtrip, score
from spanref.harness.prompting.grammars import conforms
from spanref.scorers.stages import gold_generations
from support.paths import PROJECT

TASKS = ("distemist", "medprocner", "symptemist")


@pytest.fixture(scope="module")
def corpus(shared_data):
    return functools.cache(lambda task, part: read_builtin(task, part, shared_data))


@pytest.mark.parametrize(
    ("task", "part", "expected"),
    [
        ("distemist", "train", (750, 750, 8065, 8065)),
        ("medprocner", "train", (750, 749, 11065, 11065)),
        ("symptemist", "train", (750, 744, 9092, 9091)),
        ("distemist", "test", (250, 250, 2598, 2598)),
        ("medprocner", "test", (250, 249, 3619, 3618)),
        ("symptemist", "test", (250, 247, 3104, 3102)),
    ],
)
def test_counts(corpus, task, part, expected):
    found = audit(corpus(task, part))
    assert (found.documents, found.documents_with_spans, found.rows, found.spans) == expected


@pytest.mark.parametrize(
    ("task", "expected"),
    [
        ("distemist", [4.0, 3.6, 0.4]),
        ("medprocner", [3.8, 3.1, 0.7]),
        ("symptemist", [0.6, 0.2, 0.5]),
    ],
)
def test_overlap(corpus, task, expected):
    found = audit(corpus(task, "train"))
    counts = (found.overlapping, found.nested, found.crossing)
    assert [round(100 * count / found.spans, 1) for count in counts] == expected


@pytest.mark.parametrize(
    ("task", "spans", "count_matched", "first", "proposed"),
    [
        ("distemist", 8065, 7668, 7087, 8929),
        ("medprocner", 11065, 10638, 9900, 11918),
        ("symptemist", 9091, 8788, 8399, 9716),
    ],
)
def test_ceilings(corpus, task, spans, count_matched, first, proposed):
    train = corpus(task, "train")
    for fmt in ("tsv", "mjson"):
        assert roundtrip(train, fmt).score.tp == count_matched
        assert roundtrip(train, fmt, grounder="first").score.tp == first
        everywhere = roundtrip(train, fmt, grounder="all").score
        assert (everywhere.tp, everywhere.tp + everywhere.fp) == (spans, proposed)
    for fmt in ("ixml", "ojson", "ojson-explicit", "occjson"):
        found = roundtrip(train, fmt).score
        assert (found.tp, found.fp, found.fn) == (spans, 0, 0)


@pytest.mark.parametrize(
    ("task", "system", "expected"),
    [
        ("distemist", "bsc_ehr", [0.7923, 0.7752, 0.7837]),
        ("distemist", "xlm_roberta", [0.7374, 0.7013, 0.7189]),
        ("medprocner", "bsc_ehr", [0.7890, 0.7812, 0.7851]),
        ("medprocner", "xlm_roberta", [0.7774, 0.7380, 0.7572]),
        ("symptemist", "bsc_ehr", [0.7527, 0.7313, 0.7418]),
        ("symptemist", "xlm_roberta", [0.7379, 0.6904, 0.7134]),
    ],
)
def test_official_scores(corpus, shared_data, task, system, expected):
    found = score(
        corpus(task, "test"), shared_data / f"predictions/{system}.tsv", protocol="official"
    )
    assert [round(x, 4) for x in (found.precision, found.recall, found.f1)] == expected


@pytest.mark.parametrize(
    ("task", "expected"),
    [
        ("distemist", (2014, 528, 584)),
        ("medprocner", (2827, 756, 791)),
        ("symptemist", (2270, 747, 832)),
    ],
)
def test_strict_scores(corpus, shared_data, task, expected):
    found = score(corpus(task, "test"), shared_data / "predictions/bsc_ehr.tsv")
    assert (found.tp, found.fp, found.fn) == expected


@pytest.mark.parametrize(
    ("task", "f1"), [("distemist", 0.7455), ("medprocner", 0.7591), ("symptemist", 0.7201)]
)
def test_a_taggers_spans_as_a_mention_list(corpus, shared_data, task, f1):
    test = corpus(task, "test")
    labels, predicted = (
        labels_of(test),
        read_predictions(shared_data / "predictions/bsc_ehr.tsv", test).spans,
    )
    tagged = [replace(document, spans=tuple(predicted[document.id])) for document in test]
    lists = gold_generations(tagged, get_format("tsv"), labels, None)
    assert round(evaluate(test, lists, "tsv").score.f1, 4) == f1


@pytest.mark.parametrize("task", TASKS)
def test_ordered_and_aligned_recover_nearly_all_gold(corpus, task, monkeypatch):
    monkeypatch.syspath_prepend(PROJECT / "benchmarks")
    benchmark = runpy.run_path(str(PROJECT / "benchmarks/grounding.py"))
    train = corpus(task, "train")
    assert roundtrip(train, "tsv", grounder="ordered").score.recall >= 0.998
    assert roundtrip(benchmark["thinned"](train, 0), "tsv", grounder="ordered").score.recall >= 0.98
    shuffled = benchmark["grounded_when_shuffled"]
    assert shuffled(train, "ordered") == shuffled(train, "count-matched")
    copies = list(benchmark["miscopied"](train, 13))
    assert evaluate(train, copies, "ixml").score.recall < 0.01
    assert evaluate(train, copies, "ixml", grounder="aligned").score.recall >= 0.99


def test_the_three_layers_share_their_splits(corpus):
    first, *others = (
        {
            name: [d.id for d in own]
            for name, own in split_corpus(corpus(task, "train"), 75, 75).items()
        }
        for task in TASKS
    )
    assert others == [first, first]
    assert [len(first[name]) for name in ("train", "development", "confirmation")] == [600, 75, 75]


@pytest.mark.parametrize(
    ("task", "published"),
    [("distemist", [7193, 872]), ("medprocner", [9875, 1190]), ("symptemist", [8119, 973])],
)
def test_the_seeded_split_has_the_papers_span_counts(corpus, task, published):
    splits = split_corpus(corpus(task, "train"), 75)
    assert [audit(splits[name]).rows for name in ("train", "development")] == published


def test_the_brat_folder_and_the_table_agree(corpus, shared_data):
    brat = read_corpus(shared_data / "medprocner/medprocner_train/brat")
    from_brat, from_table = (
        {d.id: (d.text, sorted(d.spans)) for d in own}
        for own in (brat, corpus("medprocner", "train"))
    )
    assert from_brat == from_table


def test_wikiann_leaks_and_its_baselines(corpus):
    train, test = (corpus("wikiann-tr", part) for part in ("train", "test"))
    found = audit(test, against=train)
    assert (found.documents, found.spans, found.leaked_documents) == (10_000, 13_587, 1306)
    listed = baseline("gazetteer", train, test).score
    assert [round(x, 4) for x in (listed.precision, listed.recall, listed.f1)] == [
        0.5973,
        0.5141,
        0.5526,
    ]
    quick = baseline("crf", train, test, settings={"iterations": 60})
    assert quick.score.f1 == pytest.approx(0.8545, abs=0.01)


@pytest.mark.parametrize("task", TASKS)
def test_each_writer_and_its_reader_keep_a_corpus(corpus, task, tmp_path):
    test = sorted(corpus(task, "test"), key=lambda document: f"{document.id}.txt")
    for name in ("brat", "a.jsonl", "a.json", "a.csv", "a.tsv"):
        assert convert(test, tmp_path / name) == {}
        assert read_corpus(tmp_path / name, tmp_path / "brat" if "sv" in name else None) == test

    def mentions(documents):
        return Counter(
            (number, "".join(own.text[start:end].split()), label)
            for number, own in enumerate(documents)
            for start, end, label in set(own.spans)
        )

    lost = convert(test, tmp_path / "a.conll")
    back = mentions(read_corpus(tmp_path / "a.conll", layout=Layout(by_document=True)))
    assert back <= mentions(test)
    assert (mentions(test) - back).total() == sum(lost.values()) > 0


@pytest.mark.parametrize(("task", "part"), [*product(TASKS, ("train", "test"))])
def test_a_submission_is_written_as_its_gold_file_is(corpus, shared_data, tmp_path, task, part):
    def rows(path):
        lines = (line.split("\t") for line in path.read_text("utf-8").rstrip("\n").split("\n"))
        return Counter((cells[0], *cells[2:]) for cells in lines)

    assert convert(corpus(task, part), tmp_path / "a.tsv", to=task) == {}
    [gold] = shared_data.rglob(SHARED_TASKS[task].tables[part])
    assert rows(tmp_path / "a.tsv") == rows(gold)


def test_wikiann_comes_back_from_conll(corpus, tmp_path):
    assert convert(test := corpus("wikiann-tr", "test"), tmp_path / "a.conll") == {}
    assert read_corpus(tmp_path / "a.conll") == test


def test_ncbi_has_its_official_splits_and_one_label(corpus, shared_data):
    splits = [corpus("ncbi-disease", "train"), read_development("ncbi-disease", shared_data)]
    splits.append(corpus("ncbi-disease", "test"))
    found = [(len(split), audit(split).spans, *labels_of(split)) for split in splits]
    assert found == [(592, 5134, "Disease"), (100, 787, "Disease"), (100, 960, "Disease")]


@pytest.mark.parametrize("task", [*TASKS, "ncbi-disease"])
def test_anchored_recovers_all_gold_and_forward_allows_its_targets(corpus, task):
    assert roundtrip(corpus(task, "test"), "anchored").score.f1 == 1
    for fmt in ("anchored", "distinct", "tsv"):
        for trace in roundtrip(corpus(task, "test")[:25], fmt).traces:
            [(query, generation, _)] = trace.answers
            assert conforms(get_format(fmt).forward_grammar(query), generation.output)


def test_distinct_marks_little_too_much_on_ncbi(corpus):
    found = roundtrip(corpus("ncbi-disease", "test"), "distinct").score
    assert found.recall == 1 and found.f1 >= 0.97
