"""The indexed and shortened ways give what the plainest code gives."""

import random
import re
import unicodedata
from collections import Counter
from dataclasses import replace

import pytest
from spanref.corpora import Query
from spanref.corpora.text.text_index import occurrences, occurs, text_index
from spanref.grounders import Candidate, get_grounder
from spanref.grounders.folding import FOLDS, Folded, _fold
from spanref.grounders.ordered import _heaviest_chain, _places
from spanref.grounders.tolerance import locate
from spanref.scorers.order import in_reading_order

WORDS = ["tos", "Tos", "tós", "to\u0301s", "estos", "tos seca", "aa", "aaa", "ß", "ss", "“", "-"]
SPACES = [" ", " ", " ", "", "  ", "\n", " \u0301"]


def random_text(chance, words, size):
    return "".join(word + chance.choice(SPACES) for word in chance.choices(words, k=size))


def looping_case(seed):
    chance = random.Random(seed)
    words = chance.sample(WORDS, chance.choice([2, 4, 8]))
    text = random_text(chance, words, chance.choice([5, 30, 80]))
    items = [Candidate(chance.choice("SSE"), word) for word in chance.choices(words, k=12)]
    return text, items + items[-chance.randint(1, 4) :] * chance.randrange(12) + items[:2]


@pytest.fixture(scope="module")
def long_text():
    # U+0161 and U+0100 have the index's byte for "a" and for its padding.
    text = "".join(random.Random(0).choices("aaab \u0161\u0100\x00\xff😀\ud800", k=30_000))
    return text + "ababababab" + text[:500]


def test_the_index_finds_what_reading_finds(long_text):
    chance = random.Random(1)
    starts = [*chance.sample(range(len(long_text)), 200), 0, 30_000, len(long_text) - 5]
    mentions = [long_text[start : start + size] for start in starts for size in (1, 5, 8, 9, 30)]
    text_index.cache_clear()
    for mention in {*mentions, *(mention[::-1] for mention in mentions), "ababab"}:
        expected = [match.span() for match in re.finditer(re.escape(mention), long_text)]
        assert list(occurrences(long_text, mention)) == expected
        assert occurs(long_text, mention) == bool(expected)
    assert text_index.cache_info().misses == 1


def test_reading_order_sees_far_ahead_in_a_long_text(long_text):
    text = f"tos {long_text} asma"

    def in_order(*mentions):
        return in_reading_order(text, [Candidate("S", mention) for mention in mentions])

    assert in_order("tos", "gripe", "asma") is True
    assert in_order("asma", "gripe", "tos") is False
    assert in_order("gripe", "asma", "gripe") is None


def naive_chain(places):
    """Every candidate tries every place after every chain: (last place, weight, all its places)."""
    chains = [((-1, 0, ""), 0, {})]
    for number, own in places.items():
        tried = own.every
        if len(tried) > 16:
            tried = {
                place
                for last, _, _ in chains
                for among in (own.every, own.whole_words)
                for bound in (last, (-last[1],))
                for place in [place for place in among if place > bound][:1]
            }
        longer = []
        for place in tried:
            gain = 1000 if place in own.whole_words else 995
            options = [
                (place, weight + gain - 3 * (place[0] < -last[1]), chosen | {number: place})
                for last, weight, chosen in reversed(chains)
                if last < place
            ]
            longer.append(max(options, key=lambda chain: chain[1]))
        kept = []
        for chain in sorted(chains + longer, key=lambda chain: (chain[0], -chain[1])):
            if not kept or chain[1] > kept[-1][1]:
                kept.append(chain)
        chains = [kept[0], *kept[1:][-16:]]
    return chains[-1][2]


def test_passing_over_spent_mentions_changes_no_chain():
    for seed in range(150):
        text, items = looping_case(seed)
        known = {
            item: _places(text, [*occurrences(text, item.mention)], item.label, n)
            for item, n in Counter(items).items()
        }
        places = {number: known[item] for number, item in enumerate(items)}
        assert _heaviest_chain(places) == naive_chain(places), seed


def naive_fold(text, folds):
    """The folded text, and for each of its characters the letter that it came from."""
    spare = set()
    for run in re.finditer(r"\s+", text) if "spacing" in folds else ():
        sides = text[run.start() - 1 : run.start()] + text[run.end() : run.end() + 1]
        in_words = [side for side in sides if unicodedata.category(side)[0] in "LNM"]
        spare.update(range(run.start() + (len(in_words) == 2), run.end()))
    starts = [at for at in range(len(text)) if not (at and unicodedata.combining(text[at]))]
    folded, origins = "", []
    for start, end in zip(starts, [*starts[1:], len(text)], strict=False):
        piece = "" if start in spare else _fold(text[start:end], frozenset(folds))
        folded += piece
        origins += [(start, end)] * len(piece)
    return folded, origins


def test_folding_maps_offsets_as_a_table_of_every_character_does():
    chance = random.Random(2)
    for _ in range(300):
        text = chance.choice(SPACES) + random_text(chance, WORDS, chance.randrange(6))
        folds = chance.sample(FOLDS, chance.randint(1, 5))
        found, (folded, origins) = Folded(text, folds), naive_fold(text, folds)
        assert found.text == folded
        for at in range(len(text) + 3):
            assert found.forward((0, at)) == (0, sum(start < at for start, _ in origins))
        for end in range(1, len(folded) + 1):
            start = chance.randrange(end)
            whole = not set(origins[start:end]) & {*origins[:start], *origins[end:]}
            expected = (origins[start][0], origins[end - 1][1]) if whole else None
            assert found.back((start, end)) == expected


def naive_locate(rule, query, items):
    """Runs the rule under every fold, whether or not that can help."""
    found = [(own, None) for own in rule(query, items, None)]
    for name, folds in [*((fold, [fold]) for fold in FOLDS), ("combined", FOLDS)]:
        source = Folded(query.text, folds)
        folded = [replace(item, mention=Folded(item.mention, folds).text) for item in items]
        retried = rule(replace(query, text=source.text), folded, None)
        retried = [[*filter(None, map(source.back, own))] for own in retried]
        grounded = [number for number, (own, _) in enumerate(found) if own]
        taken = {(at, items[n].label) for n in grounded for at in found[n][0]}
        for number, item in enumerate(items):
            if number not in grounded and retried[number]:
                vacated = [[at] for n in grounded if items[n] == item for at in retried[n]]
                for option in (retried[number], *vacated):
                    if free := [at for at in option if (at, item.label) not in taken]:
                        found[number] = free, name
                        taken.update((at, item.label) for at in free)
                        break
    return found


@pytest.mark.parametrize("grounder", ["ordered", "count-matched", "all"])
def test_skipping_idle_retries_changes_no_place(grounder):
    rule, recovered = get_grounder(grounder).ground, 0
    for seed in range(40):
        text, items = looping_case(seed)
        query = Query("d", 0, text, ("S", "E"))
        found = locate(rule, FOLDS, query, items, None)
        assert found == naive_locate(rule, query, items), seed
        recovered += any(item.tolerance for item in found)
    assert recovered
