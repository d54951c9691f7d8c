"""Decoding of one batch, in which a row leaves as soon as it ends.

`model.generate` is not used: it inherits the model's repetition penalty, which punishes copying,
and it keeps finished rows in the batch until the longest one ends.
"""

from bisect import bisect_right
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import torch
from transformers.modeling_outputs import CausalLMOutputWithPast

from ..progress import READ, WRITTEN, Meter
from .base import LoopEnd, never_loops
from .caching import Sight, roomy_cache
from .drafting import Drafter, Pace

# transformers renamed it within the range of versions that vLLM's releases need.
CACHE = "cache" if "cache" in CausalLMOutputWithPast.__dataclass_fields__ else "past_key_values"
_LOGITS_A_PASS = 256


@dataclass
class Writing:
    """One prompt and its output so far. `draft` is the start of `guess` that is being checked."""

    prompt: list[int]
    matcher: Any = None
    loop_end: LoopEnd = never_loops
    generator: torch.Generator | None = None
    written: list[int] = field(default_factory=list)
    logprobs: list[float] = field(default_factory=list)
    guess: list[int] = field(default_factory=list)
    draft: list[int] = field(default_factory=list)

    @cached_property
    def drafter(self) -> Drafter:
        return Drafter(self.prompt)


def logprobs_of(logits: torch.Tensor, tokens: torch.Tensor) -> list[float]:
    """Of one token for each row."""
    return logits.float().log_softmax(-1).gather(-1, tokens[:, None])[:, 0].tolist()


class Read(NamedTuple):
    """Some prompts as a model has read them. `shown` is false for their padding."""

    cache: Any
    shown: torch.Tensor
    logits: torch.Tensor


@dataclass(frozen=True)
class Reader:
    """A model's passes over tokens.

    With `is_prefixed`, it has spanref's attention, and reads about `tokens_a_pass` at a time.
    """

    model: Any
    is_prefixed: bool
    tokens_a_pass: int
    meter: Meter = field(default_factory=Meter)

    def read(self, prompts: Sequence[list[int]], prefix: Any = None) -> Read:
        """The longest prompt comes first. Each row joins the passes where its padding ends."""
        width = len(prompts[0])
        ids = self.tensor([[0] * (width - len(prompt)) + prompt for prompt in prompts])
        shown = self.tensor([[0] * (width - len(p)) + [1] * len(p) for p in prompts]).bool()

        def rows_by(end: int) -> int:
            return sum(width - len(prompt) < end for prompt in prompts)

        cache, start = roomy_cache() if self.is_prefixed else None, 0
        while True:
            ends = range(start + 1, width + 1)
            fitting = bisect_right(
                ends, self.tokens_a_pass, key=lambda end, start=start: rows_by(end) * (end - start)
            )
            end = start + max(fitting, 1) if self.is_prefixed else width
            rows, before = rows_by(end), rows_by(start)
            if cache is not None and 0 < before < rows:  # A new row's first keys are not shown.
                order: Any = self.tensor([*range(before), *[0] * (rows - before)])
                cache.reorder_cache(order)
            read = self.step(ids[:rows, start:end], shown[:rows, :end], cache, prefix)
            self.meter.add(READ, int(shown[:, start:end].sum()))
            if (start := end) == width:
                return read

    def reread(self, prompt: list[int], output: list[int], prefix: Any) -> list[float]:
        """The log-probabilities of the tokens of `output`."""
        cache, shown, logits = self.read([prompt], prefix)
        found = logprobs_of(logits[0], self.tensor(output[:1]))
        # A model with its own attention may keep a state that takes one token at a time.
        most = _LOGITS_A_PASS if self.is_prefixed else 1
        for start in range(1, len(output), most):
            wanted = output[start : start + most]
            ids = self.tensor([output[start - 1 :][: len(wanted)]])
            shown = torch.cat([shown, torch.ones_like(ids).bool()], 1)
            cache, _, logits = self.step(ids, shown, cache, prefix, len(wanted))
            found += logprobs_of(logits[0], self.tensor(wanted))
        return found

    def step(
        self, ids: torch.Tensor, shown: torch.Tensor, cache: Any, prefix: Any, logits: int = 1
    ) -> Read:
        sight = Sight(prefix, shown, ids.shape[1])
        seen = {"sight": sight} if self.is_prefixed else {"attention_mask": shown.long()}
        found = self.model(
            input_ids=ids,
            position_ids=sight.positions,
            use_cache=True,
            logits_to_keep=logits,
            **{CACHE: cache} | seen,
        )
        return Read(found[CACHE], shown, found.logits[:, -logits:])

    def tensor(self, values: Sequence[Any]) -> torch.Tensor:
        return torch.tensor(values, dtype=torch.long, device=self.model.device)


@dataclass(frozen=True)
class Decoder:
    """The writing of outputs. `choose` picks a token for each of some rows, from their logits."""

    reader: Reader
    choose: Callable[[torch.Tensor, Sequence[Writing]], torch.Tensor]
    stop_ids: Collection[int]
    limit: int
    draft_tokens: int
    with_logprobs: bool = False

    def decode(self, prefix: Any, rows: list[Writing], on_finished: Callable[[int], None]) -> None:
        """Each prompt opens with the tokens in `prefix`, a cache of one row."""
        reader, shared = self.reader, 0 if prefix is None else prefix.get_seq_length()
        rows = sorted(rows, key=lambda row: -len(row.prompt))
        cache, shown, logits = reader.read([row.prompt[shared:] for row in rows], prefix)
        pace = Pace(self.draft_tokens, on_cpu=reader.model.device.type == "cpu")
        while True:
            confirmed = self._write(logits, rows, pace)
            reader.meter.add(WRITTEN, len(rows) + sum(confirmed))
            # A rejected token is hidden, and dropped if it is in no row's way.
            if drafted := logits.shape[1] - 1:
                kept = [[1] * count + [0] * (max(confirmed) - count) for count in confirmed]
                shown = torch.cat([shown[:, :-drafted], reader.tensor(kept).bool()], 1)
                if unused := drafted - max(confirmed):
                    cache.crop(-unused)
            going = [number for number, row in enumerate(rows) if not self._has_ended(row)]
            if len(going) < len(rows):
                on_finished(len(rows) - len(going))
                if not going:
                    return
                cache.reorder_cache(reader.tensor(going))
                rows, shown = [rows[number] for number in going], shown[going]
            ids, filled = self._next_inputs(rows, pace.width(len(rows)))
            shown = torch.cat([shown, filled.bool()], 1)
            cache, _, logits = reader.step(ids, shown, cache, prefix, ids.shape[1])

    def _write(self, logits: torch.Tensor, rows: Sequence[Writing], pace: Pace) -> list[int]:
        """Adds a token to each row, and one more for each of its draft's that proves right."""
        confirmed, agreeing = [0] * len(rows), list(range(len(rows)))
        for place in range(logits.shape[1]):
            own, writing = logits[agreeing, place], [rows[number] for number in agreeing]
            chosen = self.choose(own, writing)
            if self.with_logprobs:
                for row, logprob in zip(writing, logprobs_of(own, chosen), strict=True):
                    row.logprobs.append(logprob)
            for number, token in zip(agreeing, chosen.tolist(), strict=True):
                (row := rows[number]).written.append(token)
                # A guess counts even if it was not drafted, so drafts can switch on again.
                if len(row.written) > 1 and place < max(1, len(row.guess)):
                    pace.note(right=row.guess[place : place + 1] == [token])
                if row.draft[place : place + 1] == [token] and not self._has_ended(row):
                    confirmed[number] += 1
            if not (agreeing := [number for number in agreeing if confirmed[number] > place]):
                break
        return confirmed

    def _next_inputs(self, rows: Sequence[Writing], most: int) -> tuple[torch.Tensor, torch.Tensor]:
        for row in rows:
            room = min(self.draft_tokens, self.limit - len(row.written) - 1)
            row.guess = row.drafter.following(row.written, room) if room else []
            row.draft = row.guess[:most]
        width = max(len(row.draft) for row in rows)
        gaps = [(row, [0] * (width - len(row.draft))) for row in rows]
        return (
            self.reader.tensor([[row.written[-1], *row.draft, *gap] for row, gap in gaps]),
            self.reader.tensor([[1] * (1 + len(row.draft)) + gap for row, gap in gaps]),
        )

    def _has_ended(self, row: Writing) -> bool:
        looped = row.loop_end(row.written) is not None
        return looped or row.written[-1] in self.stop_ids or len(row.written) >= self.limit
