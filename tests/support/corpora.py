"""What the tests of corpus forms share."""

from .paths import TESTS

CASES = TESTS / "cases/inputs"
FROM_ELSEWHERE = TESTS / "cases/from-elsewhere"
TEXT = "Orla Venn left Brindle."
BOTH = [("Orla Venn", "PER"), ("Brindle", "LOC")]


def mentions(corpus):
    return [
        (document.text[start:end], label)
        for document in corpus
        for start, end, label in document.spans
    ]
