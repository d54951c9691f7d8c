import random

from spanref.harness.prompting.choosers import EXAMPLE_CHOOSERS
from support.notes import notes


def test_the_examples_are_the_first_of_a_seeded_shuffle_of_the_ids():
    corpus = notes(1, 9)
    ids = sorted(document.id for document in corpus)
    random.Random(17).shuffle(ids)
    choose = EXAMPLE_CHOOSERS.get("random")(corpus[::-1], 3, 17)
    assert [document.id for document in choose(None)] == ids[:3]
