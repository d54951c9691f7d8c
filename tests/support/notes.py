"""Small corpora that a tagger can learn."""

import random

from spanref.corpora import Document, Span


def marked(name, *pieces):
    """A piece is text, or a mention and its label."""
    text, spans = "", []
    for piece in pieces:
        if isinstance(piece, tuple):
            spans.append(Span(len(text), len(text) + len(piece[0]), piece[1]))
        text += piece if isinstance(piece, str) else piece[0]
    return Document(str(name), text, tuple(spans))


def notes(seed, count, words=8):
    """Any word that starts with z and ends in itis is a mention. Few words recur."""
    chance = random.Random(seed)

    def word():
        stem = "".join(chance.choices("abcdefg", k=3))
        return (f"z{stem}itis", "E") if chance.random() < 0.3 else stem

    return [
        marked(f"{seed}-{n}", *(p for _ in range(words) for p in (word(), " ")))
        for n in range(count)
    ]
