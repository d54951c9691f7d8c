"""The lenient reading, on what chat models write."""

import pytest
from spanref.corpora import Document, Span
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
