"""Log-probabilities for stored outputs, by one pass of the model over them."""

import json
from dataclasses import replace
from pathlib import Path

from ...corpora.parsing.logprobs import placed
from ..models.chat import Chat
from ..progress import Update
from .base import Completion, Engine, Requests


def with_logprobs(
    generations: Path, engine: Engine, chat: Chat, requests: Requests, update: Update
) -> list[Completion] | None:
    """None if they must be generated again.

    Only their text is stored, so it is cut into tokens anew. A model may have written it in others.
    """
    lines = [json.loads(line) for line in generations.read_bytes().splitlines()]
    if any("reasoning" in line for line in lines):  # What stood before the answer is not all kept.
        return None
    done = [
        Completion(own["output"], own["finish_reason"], own["output_tokens"], own["prompt_tokens"])
        for own in lines
    ]
    outputs = [
        chat.target_ids(own.text)[: None if own.finish_reason == "stop" else -1] for own in done
    ]
    fit = all(0 < len(output) <= requests.limit for output in outputs)
    if not (fit and (found := engine.reread(requests, outputs))):
        return None
    for count, (number, logprobs) in enumerate(found, 1):
        tokens = placed(chat.pieces(outputs[number]), logprobs, done[number].text)
        done[number] = replace(done[number], logprobs=tokens)
        update(count, len(done))
    return done
