"""A model that repeats itself gains no true positive by it."""

import random

import pytest
from spanref.corpora import Document, Query, Span
from spanref.formats import get_format
from spanref.formats.registry import fitting_grounders
from spanref.harness import evaluate, roundtrip
from spanref.scorers import Generation
from support.notes import marked

WORDS = ["the", "mother", "denied", "that", "anyone", "had", "today", "at", "home", "ever", "last"]
LOOPED = marked(
    "d",
    "Patient has ",
    ("flu", "D"),
    " today. The mother denied that anyone had ",
    ("flu", "D"),
    ".",
)


def tp(document, output, fmt, grounder):
    return evaluate([document], [Generation("d", output)], fmt, grounder=grounder).score.tp


def test_a_looped_sentence_marks_no_text_that_was_never_copied():
    outputs = ("Patient has [flu | D] today. " * times for times in (1, 4))
    assert [tp(LOOPED, output, "brackets", "aligned") for output in outputs] == [1, 1]


def sentences(chance):
    """Mentions recur, and the words before each tell it from the others."""
    for opening in chance.sample(range(100, 999), chance.randint(2, 6)):
        before, after = (" ".join(chance.choices(WORDS, k=chance.randint(1, 5))) for _ in "ba")
        yield f"N{opening} {before} ", (chance.choice(["flu", "gout"]), "D"), f" {after}. "


@pytest.mark.parametrize("fmt", ["brackets", "tags", "ixml", "gpt-ner"])
def test_repeating_a_part_of_a_copy_adds_no_true_positive(fmt):
    chance, gains = random.Random(fmt), []
    for _ in range(40):
        parts = [*sentences(chance)]
        document = marked("d", *(piece for part in parts for piece in part))
        copied = parts[: chance.randint(1, len(parts))]
        start = chance.randrange(len(copied))
        end = chance.randint(start + 1, len(copied))
        looped = copied[:end] + copied[start:end] * chance.randint(1, 4) + copied[end:]
        once, again = (
            get_format(fmt).serialise(Query("d", 0, copy.text, ("D",)), copy.spans)
            for copy in (marked("d", *sum(own, ())) for own in (copied, looped))
        )
        for grounder in fitting_grounders(get_format(fmt)):
            if tp(document, again, fmt, grounder) > tp(document, once, fmt, grounder):
                gains.append((grounder, document.text, again))
    assert gains == []


def test_a_passage_that_the_source_repeats_is_no_loop():
    spans = tuple(Span(16 * n + 3, 16 * n + 8, "S") for n in range(150))
    document = Document("d", "No fever today. " * 150, spans)
    assert tp(document, "No [fever | S] today. " * 100, "brackets", "aligned") == 100
    # Its target once took the fourth power of the passage's length to write.
    assert roundtrip([document], "anchored").score.f1 == 1
