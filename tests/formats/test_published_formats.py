"""The formats of GNER, UniversalNER, InstructUIE and GoLLIE, and the variants of JSON."""

import pytest
from spanref.corpora import Query, SpanrefError, read_builtin
from spanref.corpora.builtin.definitions import DEFINITIONS
from spanref.corpora.model import labels_of
from spanref.experiments.settings.prompts import Prompt
from spanref.formats import get_format
from spanref.harness import check_format, evaluate, roundtrip
from spanref.harness.prompting.messages import Prompter
from spanref.scorers import Generation
from spanref.scorers.stages import gold_generations
from support.notes import marked

DOCUMENT = marked("d", "Did ", ("Orla Venn", "musical artist"), " sing in ", ("Oslo", "place"), "?")
LABELS = ("musical artist", "place")
TARGETS = {
    "gner": "Did(O) Orla(B-musical artist) Venn(I-musical artist) sing(O) in(O) Oslo(B-place) ?(O)",
    "uniner": '["Orla Venn"]',
    "instructuie": "musical artist: Orla Venn; place: Oslo",
    "gollie": '[\n    MusicalArtist(span="Orla Venn"),\n    Place(span="Oslo"),\n]',
    "html": 'Did <span class="musical artist">Orla Venn</span> sing in '
    '<span class="place">Oslo</span>?',
}
VARIANTS = {
    "mjson{wrapper: '', keys: {text: entity, label: type}}": '[{"entity":"Oslo","type":"place"}]',
    "mjson{keys: {text: label, label: text}}": '{"entities":[{"label":"Oslo","text":"place"}]}',
    "occjson{first: 1, wrapper: all}": '{"all":[{"text":"Oslo","label":"place","occurrence":1}]}',
}


@pytest.mark.parametrize("fmt", TARGETS)
def test_a_target_is_in_its_authors_syntax(fmt):
    assert gold_generations([DOCUMENT], get_format(fmt), LABELS, None)[0].output == TARGETS[fmt]


@pytest.mark.parametrize("fmt", VARIANTS)
def test_a_variant_of_json_asks_for_what_it_writes(fmt):
    query = Query("d", 0, DOCUMENT.text, LABELS)
    assert get_format(fmt).serialise(query, DOCUMENT.spans[1:]) == VARIANTS[fmt]
    assert VARIANTS[fmt].partition("Oslo")[0] in get_format(fmt).english_instruction(query)


@pytest.mark.parametrize("fmt", TARGETS | VARIANTS)
def test_it_passes_the_checks(fmt):
    assert not check_format(fmt).faults


@pytest.mark.parametrize(
    "fmt", ["mjson{keys: {start: a}}", "mjson{keys: {text: label}}", "occjson{first: 2}"]
)
def test_a_variant_that_cannot_be_is_refused(fmt):
    with pytest.raises(SpanrefError, match=r"keys|first"):
        get_format(fmt)


@pytest.mark.parametrize(
    ("fmt", "output"),
    [
        ("gner", "did (O) Orla(B-musical artist) Venn(I-musical artist) in(O) Oslo(I-place)?(O)"),
        ("instructuie", " musical artist: Orla Venn;place: Oslo;"),
        ("gollie", "result = [Musicalartist('Orla Venn'), Place(mention='Oslo', kind=[1])]"),
        (
            "html",
            "Did <span class='musical artist'>Orla Venn</span> sing in "
            '<span  class="place" >Oslo</span>?',
        ),
    ],
)
def test_an_answer_as_models_write_it(fmt, output):
    assert evaluate([DOCUMENT], [Generation("d", output)], fmt).score.f1 == 1


@pytest.mark.parametrize(
    ("fmt", "mention"), [("gner", "CH3C(O)N(B-x) (O)"), ("instructuie", "t(9;22) a: b")]
)
def test_a_mention_may_look_like_markup(fmt, mention):
    document = marked("d", "In ", (mention, "X"), " here")
    assert roundtrip([document], fmt).score.fp == 0
    assert roundtrip([marked("d", "In ", ("C(O)N; t(9;22)", "X"), ".")], fmt).score.f1 == 1


def test_code_is_never_run(tmp_path):
    output = f"[Place(span=open({str(tmp_path / 'ran')!r}, 'w').name), Place(span='Oslo')]"
    found = evaluate([DOCUMENT], [Generation("d", output)], "gollie")
    assert (found.score.tp, sum(found.rejections.values()), [*tmp_path.iterdir()]) == (1, 1, [])


def test_a_format_sees_the_definitions():
    prompter = Prompter(Prompt(language="en"), get_format("gollie"), {"place": 'a "town"'})
    [message] = prompter.messages(Query("d", 0, "Oslo", ("place",)))
    assert 'class Place(Entity):\n    """a \\"town\\""""' in message["content"]


@pytest.mark.parametrize(
    ("corpus", "spans"),
    [
        *(("crossner-ai", 1809), ("crossner-literature", 2266), ("crossner-music", 3336)),
        *(("crossner-politics", 4209), ("crossner-science", 3089), ("bc5cdr", 9809)),
    ],
)
def test_a_corpus_has_its_gold_and_a_definition_for_each_label(shared_data, corpus, spans):
    documents = read_builtin(corpus, "test", shared_data)
    assert sum(len(document.spans) for document in documents) == spans
    assert {*labels_of(documents)} == DEFINITIONS[corpus].keys()


@pytest.mark.parametrize("fmt", TARGETS)
@pytest.mark.parametrize("corpus", ["ncbi-disease", "crossner-politics"])
def test_it_recovers_nearly_all_gold(shared_data, corpus, fmt):
    assert roundtrip(read_builtin(corpus, "test", shared_data), fmt).score.recall >= 0.985
