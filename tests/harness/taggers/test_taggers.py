"""Each baseline on its own."""

from itertools import product

import numpy as np
import pytest
from spanref.corpora import Document, Span, SpanrefError
from spanref.corpora.jsonl import as_jsonl
from spanref.corpora.text.tags import illegal_transitions
from spanref.harness import baseline, score
from spanref.harness.taggers.crf_tagger import FEATURES, features, shape, short_shape
from spanref.harness.taggers.gazetteer_tagger import Phrases
from spanref.harness.taggers.subwords import Windower
from spanref.harness.taggers.viterbi import Viterbi
from support.notes import marked, notes


def test_the_gazetteer_takes_the_longest_match_and_the_commonest_label():
    train = [marked(n, ("Van", label)) for n, label in enumerate(["ORG", "LOC", "LOC"])]
    train.append(marked(3, ("Van Gogh", "PER"), "."))
    test = marked("t", "van, Vanilya,  ", ("Van  Gogh", "PER"), " y ", ("Van", "LOC"), "'da")
    assert baseline("gazetteer", train, [test]).predictions == {"t": list(test.spans)}


def test_given_tokens_are_not_cut_again():
    test = Document("t", "Van'da Van", (Span(7, 10, "LOC"),), ((0, 6), (7, 10)))
    assert baseline("gazetteer", [marked(0, ("Van", "LOC"))], [test]).score.f1 == 1


def test_the_crf_generalises_by_the_features_that_it_is_given():
    train, test = notes(1, 30), notes(2, 30)

    def f1(**settings):
        return baseline("crf", train, test, settings=settings).score.f1

    assert f1() == f1(features="suffix") == f1(features=FEATURES) == 1
    assert f1(without=["suffix", "shape"]) < 0.6
    assert baseline("gazetteer", train, test).score.f1 < 0.6


def test_each_group_of_features_adds_its_own():
    assert (shape("Ay-10ş"), short_shape("Ayşe-10")) == ("Xx-99x", "Xx-9")

    def found(groups):
        return {*features(["Ali'ye", "gitti"], groups, Phrases([]))[0]}

    assert all(found({*FEATURES} - {group}) < found(FEATURES) for group in FEATURES)


def test_viterbi_finds_the_best_legal_sequence():
    tags, chance = ["O", "B-A", "I-A", "B-B", "I-B"], np.random.default_rng(13)
    legal = [
        p
        for p in product(range(5), repeat=4)
        if not illegal_transitions([tags[n] for n in p], "iob2")
    ]
    for scores in chance.normal(size=(40, 4, 5)) * 1e6:
        best = legal[scores[range(4), legal].sum(1).argmax()]
        assert Viterbi(tags).decode(scores) == [tags[n] for n in best]


def test_windows_hold_every_word_by_its_first_subword(tiny_encoder):
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(tiny_encoder)
    words = ["abc", "d", "\u200b", "e" * 30, "fg", "hij", "klmn", "o"]
    windows, heads = Windower(tokenizer, 10).windows(words), {}
    for ids, first, own in windows:
        assert (len(ids) <= 10, ids[0], ids[-1]) == (
            True,
            tokenizer.cls_token_id,
            tokenizer.sep_token_id,
        )
        heads |= {n: tokenizer.convert_ids_to_tokens(ids[at]) for n, at in enumerate(own, first)}
    assert [*heads.values()] == ["a", "d", "[UNK]", "e", "f", "h", "k", "o"]
    assert sum(len(window.heads) for window in windows) > len(words)


def test_the_encoder_learns_and_tags_documents_of_many_windows(tiny_encoder):
    def trained(**settings):
        settings = {"model": str(tiny_encoder), **settings}
        return baseline("encoder", notes(1, 20), notes(2, 5, words=40), settings=settings)

    taught, untaught = trained(learning_rate=1e-2, epochs=8), trained(learning_rate=1e-9, epochs=1)
    assert untaught.score.f1 < 0.6 and untaught.score.fp > 0
    assert (taught.score.f1, taught.illegal_transitions, untaught.illegal_transitions) == (1, 0, 0)


def test_a_decoder_is_no_encoder(tiny_model):
    with pytest.raises(SpanrefError, match="llama is not an encoder"):
        baseline("encoder", notes(1, 2), notes(2, 2), settings={"model": str(tiny_model)})


def test_the_command_writes_predictions_that_score_alike(cli, write, tmp_path):
    train, test = (write(f"{seed}.jsonl", as_jsonl(notes(seed, 20))) for seed in (1, 2))
    out = tmp_path / "p.jsonl"
    found = cli("baseline", "crf", train, test, "--set", "features=word", "--out", out, "--json")
    assert 0 < found.json()["f1"] == score(test, out).f1 < 1
    assert "20 of 20 test texts are also training" in cli("baseline", "crf", test, test).err
    assert (
        "unknown feature 'sufix'"
        in cli("baseline", "crf", train, test, "--set", "without=sufix").err
    )
    assert "unknown key 'c1'" in cli("baseline", "gazetteer", train, test, "--set", "c1=1").err
