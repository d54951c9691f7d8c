"""Loops are found, and a right answer is never taken for one."""

import random
import re

import pytest
from spanref.corpora import Query, Span
from spanref.corpora.model import target_order
from spanref.formats import get_format
from spanref.harness import list_formats
from spanref.harness.engines.loops import LoopFinder

FORMATS = [fmt["name"] for fmt in list_formats()]
LABELS = ("S", "tos seca")
PIECES = [
    "tos",
    "Tos ",
    "aa",
    "text",
    "S",
    " ",
    "\n",
    "\t",
    "\\",
    '"',
    "[",
    "<",
    "@",
    "头痛",
    "0",
    "İ",
]


class Tokenizer:
    """It stands for a Chat. A token is whatever `pattern` matches."""

    def __init__(self, pattern=r"\w{1,3}|\W"):
        self._pattern = pattern

    def target_ids(self, text):
        return re.findall(self._pattern, text)

    def decode(self, tokens):
        return "".join(tokens)


def kept(fmt, text, output):
    tokens = (tokenizer := Tokenizer()).target_ids(output)
    end = LoopFinder(Query("d", 0, text, LABELS), get_format(fmt), tokenizer)(tokens)
    return tokenizer.decode(tokens[:end])


def repetitive(chance):
    """A text that repeats one phrase, with the same spans in each repeat and a few others."""
    phrase = "".join(chance.choices(PIECES, k=chance.randint(1, 4)))
    times = chance.randint(4, 45)
    text = phrase * times + chance.choice(PIECES)
    spans = []
    for _ in range(chance.randint(0, 2)):
        # A span that is longer than the phrase overlaps its own next occurrence.
        start, size = chance.randrange(len(phrase)), chance.randint(1, 2 * len(phrase))
        label, starts = chance.choice(LABELS), range(start, len(text) - size + 1, len(phrase))
        spans += [Span(at, at + size, label) for at in starts]
    for _ in range(chance.randint(0, 2)):
        spans.append(Span(*sorted(chance.sample(range(len(text) + 1), 2)), chance.choice(LABELS)))
    return text, spans


@pytest.mark.slow
@pytest.mark.parametrize("name", FORMATS)
def test_no_gold_target_is_cut(name):
    fmt, chance = get_format(name), random.Random(13)
    # In such texts the contexts of `anchored` are very long.
    for _ in range(6 if name == "anchored" else 25):
        text, spans = repetitive(chance)
        tokenizer = Tokenizer(chance.choice([r"\w{1,3}|\W", r"\w+|\W{1,3}", r"(?s).{1,4}"]))
        for query in fmt.queries(Query("d", 0, text, LABELS)):
            gold = target_order(span for span in spans if span.label in query.labels)
            target = tokenizer.target_ids(fmt.serialise(query, gold))
            assert LoopFinder(query, fmt, tokenizer)(target) is None, (text, gold)


@pytest.mark.parametrize("name", FORMATS)
def test_a_target_that_goes_round_is_cut(name):
    text = "Tiene mucha fiebre y mucha tos."
    target = get_format(name).serialise(Query("d", 0, text, LABELS), [Span(12, 18, "S")]) + "\n"
    assert len(target) * 3 < len(kept(name, text, target * 20)) < len(target) * 7


def test_a_mention_may_repeat_as_often_as_the_text_has_it_and_not_much_more():
    item = "dolor de codo\tS\n"
    text = "dolor de codo, de pie y de mano. " * 10
    assert kept("tsv", text, item * 10) == item * 10
    assert kept("tsv", text, item * 99) == item * 13


def test_a_mention_that_is_only_an_escape_may_repeat_too():
    target = get_format("gjson").serialise(
        Query("d", 0, text := "\n" * 40, LABELS), [Span(n, n + 1, "S") for n in range(40)]
    )
    assert kept("gjson", text, target) == target


def test_a_loop_with_no_word_of_the_text_is_cut_too():
    assert kept("mjson", "tos", "{" + "\n" * 999) == "{" + "\n" * 203


def test_the_cut_does_not_depend_on_how_the_tokens_arrive():
    tokens = Tokenizer().target_ids("asma\tS\n" + "sed\tS\n" * 30)
    for step in (1, 7, len(tokens)):
        finder = LoopFinder(Query("d", 0, "asma", LABELS), get_format("tsv"), Tokenizer())
        ends = {finder(tokens[:end]) for end in range(0, len(tokens) + 1, step)}
        assert ends == {None, 34}
