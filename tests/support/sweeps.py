"""A sweep of a server's limit and window, in which the scores can be told beforehand."""

import json
import re

from .chat_server import asked

LIMIT, WINDOW = "generation.max_new_tokens", "tasks.t.window"
WORDS = ("tos", "asma", "gripe")


def notes(prefix, gold):
    """Twelve documents that have all three words, of which the first `gold` are labelled."""
    texts = [f"tos {n}. asma {n}. gripe {prefix}." for n in range(12)]
    return [
        {
            "id": f"{prefix}{n}",
            "text": text,
            "spans": [[text.index(w), text.index(w) + len(w), "S"] for w in WORDS[:gold]],
        }
        for n, text in enumerate(texts)
    ]


def as_many_as_the_limit(request):
    """In JSON it finds one word for each token of its limit, and in `tsv` one word fewer."""
    in_json = "JSON" in request["messages"][-1]["content"]
    words = [
        w for w in WORDS[: request["max_tokens"] - (not in_json)] if re.search(w, asked(request))
    ]
    if in_json:
        return json.dumps({"entities": [{"text": word, "label": "S"} for word in words]})
    return "\n".join(f"{word}\tS" for word in words)


def write_sweep(write, server, test_gold=2, **keys):
    """Two words are gold on development data, so mjson is best at a limit of 2 and tsv at 3."""
    server.answer = as_many_as_the_limit
    write("train.jsonl", notes("a", 2))
    write("development.jsonl", notes("b", 2))
    write("test.jsonl", notes("c", test_gold))
    files = {"train": "train.jsonl", "development": {"path": "development.jsonl"}}
    study = {
        "tasks": {"t": {**files, "test": "test.jsonl"}},
        "models": {"name": "m", "server": server.url},
        "formats": ["mjson", "tsv"],
        "regimes": "zero-shot",
        "generation": {"max_new_tokens": 2},
        "statistics": {"resamples": 200, "randomisations": 500},
    }
    return write("study.yaml", json.dumps(study | keys))
