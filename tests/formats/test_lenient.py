"""The lenient reading, on what chat models write."""

import pytest
from spanref.corpora import Document, Query, Span
from spanref.formats import get_format
from spanref.formats.registry import FORMATS
from spanref.harness import evaluate
from spanref.scorers import Generation

CORPUS = [Document("d", "Con tos y asma.", (Span(4, 7, "S"), Span(10, 14, "S")))]
TOS, ASMA = '{"text": "tos", "label": "S"}', '{"text": "asma", "label": "S"}'
JSON = f'{{"entities": [{TOS}, {ASMA}]}}'
TAGGED = "Con <S>tos</S> y <S>asma</S>."


def read(fmt, output, options="+lenient"):
    grounder = "tag-position" if fmt == "tags" else "count-matched"
    return evaluate(CORPUS, [Generation("d", output)], fmt, grounder=grounder + options).as_dict()


@pytest.mark.parametrize(
    ("fmt", "output"),
    [
        ("mjson", f"```json\n{JSON}\n```"),
        (
            "mjson",
            f"Here's what I found:\r\n```json\r\n{JSON}\r\n```\r\nUse it so:\n```\nx = {{}}\n```",
        ),
        ("mjson", f"Here's the list: {JSON} That's all."),
        ("mjson", f'<think>Maybe {{"text": "Con", "label": "S"}}?</think>\n{JSON}'),
        ("mjson", f'Maybe {{"text": "Con", "label": "S"}}?</think>{JSON}'),
        ("mjson", f"[{TOS}, {ASMA},]"),
        ("mjson", JSON.replace('"', "'")),
        ("mjson", JSON.replace('"tos"', '" tos "').replace('"S"', '"S "', 1)),
        ("mjson", f'```json\n{{"entities": [{TOS}, {ASMA}, {{"text": "Con", "label": "S'),
        ("gjson", "Sure: {'S': ['tos', \"asma\", 'Co"),
        ("tsv", "Menciones:\n- tos \tS \n2. asma\t S\nEso es todo."),
        ("lines", "```\n* tos (S)\nasma (S)  \nCon (S"),
        ("tags", f"Aquí está:\n\n{TAGGED}\n\nEspero que sirva."),
        ("tags", f"Texto: Con tos y asma.\nMarcado: {TAGGED}"),
        ("tags", "```xml\nCon<S> tos </S>y <S>asma</S>.\n```"),
    ],
)
def test_what_only_the_lenient_reading_gets(fmt, output):
    assert read(fmt, output, "")["f1"] < 1
    found = read(fmt, output)
    assert (found["f1"], found["candidates"], found["fully_parsed"]) == (1, 2, 1)


@pytest.mark.parametrize(
    ("fmt", "output", "parsed"),
    [
        ("mjson", "The list is empty: []", 1),
        ("tsv", "no entities", 1),
        ("mjson", "I cannot help with that.", 0),
        ("mjson", f"<think>Perhaps {JSON}", 0),
        ("mjson", "{'text': 'tos', 'label': 'OTHER'}", 0),
    ],
)
def test_what_gives_no_candidate(fmt, output, parsed):
    found = read(fmt, output)
    assert (found["candidates"], found["fully_parsed"]) == (0, parsed)


def test_python_is_never_run(tmp_path):
    mark = tmp_path / "ran"
    found = read("mjson", f"{{'text': open({str(mark)!r}, 'w').name, 'label': 'S'}}")
    assert (found["candidates"], mark.exists()) == (0, False)


def lenient_items(fmt, output, text="Orla left Oslo.", labels=("PER", "LOC")):
    parsed = get_format(fmt).parse_leniently(Query("d", 0, text, labels), output)
    return [(item.mention, item.label) for item in parsed.candidates]


@pytest.mark.parametrize("fmt", FORMATS.names())
@pytest.mark.parametrize(
    "around",
    [
        "{}<|im_end|>\n<|im_start|>user\nOslo\tLOC",
        "{}</s>",
        "{}<end_of_turn>",
        "{}<｜end▁of▁sentence｜>",
        "<|channel|>analysis<|message|>Oslo\tPER<|end|><|channel|>final<|message|>{}<|return|>",
        "analysisWe see\nOslo\tPER\nassistantfinal{}",
        "[THINK]Oslo\tPER[/THINK]{}",
    ],
)
def test_end_tokens_and_channels_are_read_past(fmt, around):
    query = Query("d", 0, "Orla left Oslo.", ("PER",))
    target = get_format(fmt).serialise(query, [Span(0, 4, "PER")])
    assert get_format(fmt).parse_leniently(query, around.format(target)) == get_format(
        fmt
    ).parse_leniently(query, target)


@pytest.mark.parametrize(
    ("fmt", "output"),
    [
        ("lines", "- **Orla** (PER)\n- *Oslo* (**LOC**)"),
        ("lines", "**Orla (PER)**\n`Oslo` (LOC)"),
        ("tsv", "__Orla__\tPER\n***Oslo***\t_LOC_"),
        ("tags", "**<PER>Orla</PER>** left <LOC>**Oslo**</LOC>."),
        ("tsv", "[('Orla', 'PER'), ('Oslo', 'LOC')]"),
        ("lines", 'Here:\n("PER", "Orla"),\n("LOC", "Oslo")'),
        ("mjson", '{"entities": [["Orla", "PER"], ["Oslo", "LOC"]]}'),
        ("gjson", '[("Orla", "PER"), ("Oslo", "LOC"), ("le'),
        ("ojson", '[("Orla", "PER", 0, 4), (10, 14, "Oslo", "LOC")]'),
    ],
)
def test_emphasis_and_tuples_are_read(fmt, output):
    assert lenient_items(fmt, output) == [("Orla", "PER"), ("Oslo", "LOC")]


@pytest.mark.parametrize("mention", ["**Orla**", "a*b*c", "__init__", "Orla</s>", "<think>"])
def test_what_the_text_has_is_kept(mention):
    assert lenient_items("tsv", f"{mention}\tPER", f"So {mention} left") == [(mention, "PER")]


def test_reasoning_that_never_ends_is_no_answer():
    assert lenient_items("tsv", "<|channel|>analysis<|message|>Perhaps\nOslo\tLOC") == []
