import pytest
from spanref.corpora import Query, Span, SpanrefError
from spanref.corpora.model import target_order
from spanref.experiments.settings.prompts import Prompt
from spanref.formats import get_format, register_format
from spanref.formats.pipeline import pipeline_for
from spanref.formats.registry import FORMATS
from spanref.harness.prompting.messages import Prompter


def target(fmt, text, *spans):
    query = Query("d", 0, text, ("A", "B"))
    return get_format(fmt).serialise(query, target_order(Span(*span) for span in spans))


@pytest.mark.parametrize(
    ("fmt", "expected", "empty"),
    [
        (
            "ixml",
            '<A data-span="s0000" data-boundary="start"/>dolor óseo'
            '<A data-span="s0000" data-boundary="end"/>',
            "dolor óseo",
        ),
        ("mjson", '{"entities":[{"text":"dolor óseo","label":"A"}]}', '{"entities":[]}'),
        ("tsv", "dolor óseo\tA", ""),
        ("lines", "dolor óseo (A)", ""),
        ("tags", "<A>dolor óseo</A>", "dolor óseo"),
        ("brackets", "[dolor óseo | A]", "dolor óseo"),
        ("gpt-ner", "@@dolor óseo##", "dolor óseo"),
        ("gjson", '{"A":["dolor óseo"],"B":[]}', '{"A":[],"B":[]}'),
        (
            "wjson",
            '{"entities":[{"first":0,"last":1,"text":"dolor óseo","label":"A"}]}',
            '{"entities":[]}',
        ),
        (
            "ojson",
            '{"entities":[{"start":0,"end":10,"text":"dolor óseo","label":"A"}]}',
            '{"entities":[]}',
        ),
        (
            "occjson",
            '{"entities":[{"text":"dolor óseo","label":"A","occurrence":0}]}',
            '{"entities":[]}',
        ),
    ],
)
def test_targets(fmt, expected, empty):
    assert target(fmt, "dolor óseo", (0, 10, "A")) == expected
    assert target(fmt, "dolor óseo") == empty


def test_ixml_closes_inner_spans_first_and_before_any_start():
    written = target("ixml", "abc", (2, 3, "A"), (1, 2, "B"), (0, 2, "A"))
    short = (
        written.replace(' data-span="s000', "").replace('" data-boundary="', " ").replace('"/', "")
    )
    assert short == "<A0 start>a<B1 start>b<B1 end><A0 end><A2 start>c<A2 end>"


@pytest.mark.parametrize(
    ("fmt", "shown"),
    [
        ("wjson", "[0]pH [1]<[2]7 [3][[4]头[5]痛[6]]"),
        ("tags", "pH \\<7 [头痛]"),
        ("brackets", "pH <7 \\[头痛\\]"),
    ],
)
def test_how_the_input_is_shown(fmt, shown):
    assert get_format(fmt).show(Query("d", 0, "pH <7 [头痛]", ("A",))) == shown


@pytest.mark.parametrize(
    ("fmt", "output", "mentions", "valid"),
    [
        ("brackets", "[tos [1] seca | A] y [2]", ["tos [1] seca"], True),
        ("tags", "pH < 7 > <A>tos</A>", ["tos"], True),
        ("tags", "<A>tos</B> <A>asma</A> <A>", ["asma"], False),
        ("gpt-ner", "tos## @@asma##", ["asma"], False),
        ("gjson", '{"A":["tos"],"A":["asma",1]}', ["tos", "asma"], True),
        ("lines", "tos (seca) (A)\nasma", ["tos (seca)"], False),
    ],
)
def test_good_items_survive_odd_ones(fmt, output, mentions, valid):
    parsed = get_format(fmt).parse(Query("d", 0, "", ("A", "B")), output)
    assert ([item.mention for item in parsed.candidates], parsed.syntax_valid) == (mentions, valid)


def test_tsv_escapes():
    assert target("tsv", "a\t\n\r\\n", (0, 6, "A")) == "a\\t\\n\\r\\\\n\tA"


def test_the_explicit_instruction_extends_the_plain_one():
    query = Query("d", 0, "", ("A",))
    plain, explicit = (get_format(name).instruction(query) for name in ("ojson", "ojson-explicit"))
    assert explicit.startswith(plain)
    assert "desde cero" in explicit.removeprefix(plain)


def test_the_registry_suggests_a_near_name_and_refuses_a_duplicate(own_registries):
    with pytest.raises(SpanrefError, match="Did you mean 'mjson'"):
        get_format("mjsonn")
    register_format(type(get_format("tsv")))
    with pytest.raises(SpanrefError, match="already registered"):
        register_format(type(get_format("tsv")))


@pytest.mark.parametrize(
    ("fmt", "grounder"), [("tsv", "offset"), ("ojson", "occurrence"), ("mjson", "tag-position")]
)
def test_a_grounder_must_fit(fmt, grounder):
    with pytest.raises(SpanrefError, match=f"'{grounder}' does not fit the format '{fmt}'"):
        pipeline_for(get_format(fmt), grounder)


def asked(fmt, **prompt):
    prompter = Prompter(Prompt.model_validate(prompt), fmt, {"A": None})
    return prompter.messages(Query("d", 0, "x", ("A",)))[0]["content"]


def test_every_format_can_be_asked_for_in_english():
    english = [asked(get_format(name), language="en") for name in FORMATS.names()]
    assert len(set(english)) == len(english)
    assert all(text.isascii() and "Answer only" in text and "Text:" in text for text in english)
    assert "Responde solo" in asked(get_format("tsv"))
    assert "\nMine.\n" in asked(get_format("tsv"), language="en", instructions={"tsv": "Mine."})


def test_a_new_instruction_does_not_inherit_the_old_translation():
    class Mine(type(get_format("tsv"))):
        def instruction(self, query):
            return "Mine."

    assert "\nMine.\n" in asked(Mine(), language="en")
