"""Tag sequences, CoNLL files, and the gold that tags cannot express."""

import random
from itertools import pairwise

import pytest
from seqeval.metrics.sequence_labeling import get_entities
from seqeval.scheme import IOB1, IOB2, IOBES, Entities
from spanref.corpora import Document, Layout, Span, SpanrefError, read_corpus
from spanref.corpora.text.sentences import inexpressible, sentences_of
from spanref.corpora.text.tags import decode_tags, encode_tags, illegal_transitions
from spanref.harness import convert

SCHEMES = {"iob1": (IOB1, "BI"), "iob2": (IOB2, "BI"), "bioes": (IOBES, "BIES")}
CLEAN = "Ali\tB-PER\nVeli\tI-PER\ngitti\tO\n\n#van\tB-LOC\n.\tO\n"


def random_spans(chance, length):
    cuts = sorted({0, length, *chance.choices(range(length), k=6)})
    pieces = pairwise(cuts)
    return [Span(*piece, chance.choice(["A", "B-C"])) for piece in pieces if chance.random() < 0.7]


def corrupted(scheme, count=2000):
    chance, prefixes = random.Random(13), SCHEMES[scheme][1]
    others = ["O", *(f"{prefix}-{label}" for prefix in prefixes for label in ("A", "B-C"))]
    for _ in range(count):
        tags = encode_tags(random_spans(chance, 12), 12, scheme)
        yield [chance.choice(others) if chance.random() < 0.2 else tag for tag in tags]


@pytest.mark.parametrize("scheme", SCHEMES)
def test_decoding_agrees_with_seqeval_on_corrupted_tags(scheme):
    differing = 0
    for tags in corrupted(scheme):
        lenient, strict = (decode_tags(tags, scheme, how) for how in ("lenient", "strict"))
        assert lenient == [(start, end + 1, label) for label, start, end in get_entities(tags)]
        [theirs] = Entities([tags], SCHEMES[scheme][0]).entities
        assert strict == [(own.start, own.end, own.tag) for own in theirs], tags
        assert decode_tags(tags, scheme, "repaired") == lenient
        differing += lenient != strict
    assert differing > 500


@pytest.mark.parametrize("scheme", SCHEMES)
def test_spans_come_back_from_their_tags(scheme):
    chance = random.Random(17)
    for spans in (random_spans(chance, 10) for _ in range(300)):
        tags = encode_tags(spans, 10, scheme)
        assert illegal_transitions(tags, scheme) == 0
        assert decode_tags(tags, scheme, "strict") == spans


def test_a_run_that_opens_with_i_is_a_span_only_when_lenient():
    tags = ["O", "I-DIS", "I-DIS"]
    assert (decode_tags(tags), decode_tags(tags, decoding="strict")) == ([(1, 3, "DIS")], [])


@pytest.mark.parametrize(
    ("tags", "scheme", "count"),
    [
        ("I-A O I-A I-B", "iob2", 3),
        ("I-A B-A O B-A", "iob1", 1),
        ("B-A O E-A S-A B-A", "bioes", 3),
    ],
)
def test_illegal_transitions_are_counted(tags, scheme, count):
    assert illegal_transitions(tags.split(), scheme) == count


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.tsv", CLEAN),
        ("a.txt", CLEAN.replace("\t", "   ")),
        ("a.conll", "\ufeff" + CLEAN.replace("\n", " \r\n") + "\r\n\r\n"),
        ("a.conll", "# sent_id = 1\n" + CLEAN.replace("\n\n", "\n\n\n# text = #van .\n")),
        ("a.conll", "-DOCSTART- -X- O O\n\n" + CLEAN.replace("\t", " NN B-NP ")),
        ("a.tsv", "token\ttag\n" + CLEAN),
        ("a.bio", CLEAN.replace("I-PER", "E-PER").replace("B-LOC", "S-LOC")),
        ("a.bio", CLEAN.replace("I-PER", "L-PER").replace("B-LOC", "U-LOC")),
        ("a.iob", CLEAN.replace("B-", "I-")),
        ("a.iob2", "".join(f"1\t{line}\t-\n" if line else "\n" for line in CLEAN.split("\n"))),
    ],
)
def test_ways_of_saving_a_file_give_one_corpus(write, name, content):
    assert read_corpus(write(name, content)) == [
        Document("1", "Ali Veli gitti", (Span(0, 8, "PER"),), ((0, 3), (4, 8), (9, 14))),
        Document("2", "#van .", (Span(0, 4, "LOC"),), ((0, 4), (5, 6))),
    ]


def test_sentences_can_be_joined_by_document(write):
    path = write("a.conll", f"-DOCSTART- O\n\n{CLEAN}\n-DOCSTART- O\n\nson\tO\n")
    first, second = read_corpus(path, layout=Layout(by_document=True))
    assert (first.text, first.spans[1], second.text) == (
        "Ali Veli gitti\n#van .",
        (15, 19, "LOC"),
        "son",
    )
    assert [own.words for own in sentences_of(first)] == [["Ali", "Veli", "gitti"], ["#van", "."]]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (CLEAN.replace("gitti\tO", "gitti"), {}, "line 3: 1 columns, but most lines have 2"),
        (CLEAN.replace("gitti\tO", "gitti\t0"), {}, "line 3: expected a tag .* found '0'"),
        ("a O B-X\nb B-Y O\n", {}, "columns 2, 3 all hold tags"),
        ("Some prose.\n", {}, "expected a .jsonl file"),
        ("a S-X\n", {"scheme": "iob2"}, "it has BIOES tags"),
        (CLEAN, {"by_document": True}, "no -DOCSTART- line"),
    ],
)
def test_a_doubtful_file_is_refused(write, content, options, message):
    with pytest.raises(SpanrefError, match=message):
        read_corpus(write("a.conll", content), layout=Layout(**options))


def test_a_score_names_its_decoding(cli, write):
    both = write("both.txt", "a B-X I-X\nb I-X I-X\nc O O\nd B-Y B-Y\n")
    asked = "score", both, both, "--tag-column", 2, "--predicted-column", 3, "--json"
    lenient, strict = cli(*asked), cli(*asked, "--decoding", "strict").json()
    assert (lenient.json()["recall"], lenient.json()["illegal_transitions"]) == (1, 1)
    assert "transitions that IOB2 forbids: 1" in lenient.err
    assert (strict["recall"], strict["decoding"], strict["scheme"]) == (0.5, "strict", "iob2")


def test_predictions_that_lack_a_sentence_are_refused(cli, write):
    done = cli("score", write("gold.conll", CLEAN), write("p.conll", CLEAN.partition("\n\n")[0]))
    assert "1 documents, but the corpus has 2" in done.err


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_written_file_reads_back(write, tmp_path, scheme):
    corpus = read_corpus(write("a.conll", CLEAN + "\nAli\tB-PER\nCan\tB-PER\n"))
    assert convert(corpus, tmp_path / "b.conll", scheme=scheme) == {}
    assert (
        read_corpus(tmp_path / "b.conll", layout=Layout(decoding="strict", scheme=scheme)) == corpus
    )


def test_what_tags_cannot_express_is_left_out_and_counted(cli, write, tmp_path):
    text = "Dolor torácico leve. Sin fiebre."
    spans = [(0, 14), (0, 5), (15, 18), (15, 24), (25, 31)]
    document = Document("d", text, tuple(Span(*span, "S") for span in spans))
    lost = {"overlapping": 1, "off_token_edges": 1}
    assert convert([document], tmp_path / "a.conll") == lost
    assert inexpressible([document]) == lost | {"across_sentences": 1}
    [back] = read_corpus(tmp_path / "a.conll", layout=Layout(by_document=True))
    mentions = [back.text[start:end] for start, end, _ in back.spans]
    assert mentions == ["Dolor torácico", "leve . Sin", "fiebre"]
    assert "it exists already" in cli("convert", tmp_path / "a.conll", tmp_path / "a.conll").err
    assert cli("convert", tmp_path / "a.conll", tmp_path / "a.jsonl", "--by-document").code == 0
    assert read_corpus(tmp_path / "a.jsonl")[0].spans == back.spans
