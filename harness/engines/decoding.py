"""Decoding of one batch, in which a row leaves as soon as it ends.

`model.generate` is not used: it inherits the model's repetition penalty, which punishes copying,
and it keeps finished rows in the batch until the longest one ends.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import torch
from transformers.modeling_outputs import CausalLMOutputWithPast

from .base import LoopEnd, never_loops
from .drafting import Drafter, Pace

# transformers renamed it within the range of versions that vLLM's releases need.
CACHE = "cache" if "cache" in CausalLMOutputWithPast.__dataclass_fields__ else "past_key_values"


@dataclass
class Row:
    """`draft` is the start of `guess` that is in the cache, not yet checked."""

    prompt: list[int]
    matcher: Any = None
    loop_end: LoopEnd = never_loops
    generator: torch.Generator | None = None
    written: list[int] = field(default_factory=list)
    guess: list[int] = field(default_factory=list)
    draft: list[int] = field(default_factory=list)

    @cached_property
    def drafter(self) -> Drafter:
        return Drafter(self.prompt)


@dataclass(frozen=True)
class Decoder:
    """`choose` picks a token for each of some rows, from their logits."""

    model: Any
    choose: Callable[[torch.Tensor, Sequence[Row]], torch.Tensor]
    stop_ids: Collection[int]
    limit: int
    draft_tokens: int

    def decode(
        self, cache: Any, prefix: Any, rows: list[Row], on_finished: Callable[[int], None]
    ) -> None:
        """Each row is the tokens in `prefix`, then masked padding, then its own in `cache`."""
        shared, seen = (0, {}) if prefix is None else (prefix.get_seq_length(), {"prefix": prefix})
        rests = [row.prompt[shared:] for row in rows]
        width = max(map(len, rests))
        ids = self._tensor([[0] * (width - len(rest)) + rest for rest in rests])
        mask = self._tensor([[0] * (width - len(rest)) + [1] * len(rest) for rest in rests])
        pace = Pace(self.draft_tokens, on_cpu=self.model.device.type == "cpu")
        while True:
            drafted = max(len(row.draft) for row in rows)
            step = self.model(
                input_ids=ids,
                attention_mask=mask,
                position_ids=shared + (mask.cumsum(1) - 1).clamp(min=0)[:, -ids.shape[1] :],
                use_cache=True,
                logits_to_keep=1 + drafted,
                **{CACHE: cache} | seen,
            )
            cache = step[CACHE]
            confirmed = self._write(step.logits[:, -1 - drafted :], rows, pace)
            if drafted:  # A rejected token is hidden, and dropped if it is in no row's way.
                kept = [[1] * count + [0] * (max(confirmed) - count) for count in confirmed]
                mask = torch.cat([mask[:, :-drafted], self._tensor(kept)], 1)
                if unused := drafted - max(confirmed):
                    cache.crop(-unused)
            going = [number for number, row in enumerate(rows) if not self._has_ended(row)]
            if len(going) < len(rows):
                on_finished(len(rows) - len(going))
                if not going:
                    return
                cache.reorder_cache(self._tensor(going))
                rows, mask = [rows[number] for number in going], mask[going]
            ids, visible = self._next_inputs(rows, pace.width(len(rows)))
            mask = torch.cat([mask, visible], 1)

    def _write(self, logits: torch.Tensor, rows: Sequence[Row], pace: Pace) -> list[int]:
        """Adds a token to each row, and one more for each of its draft's that proves right."""
        confirmed, agreeing = [0] * len(rows), list(range(len(rows)))
        for place in range(logits.shape[1]):
            chosen = self.choose(logits[agreeing, place], [rows[number] for number in agreeing])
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

    def _next_inputs(self, rows: Sequence[Row], most: int) -> tuple[torch.Tensor, torch.Tensor]:
        for row in rows:
            room = min(self.draft_tokens, self.limit - len(row.written) - 1)
            row.guess = row.drafter.following(row.written, room) if room else []
            row.draft = row.guess[:most]
        width = max(len(row.draft) for row in rows)
        gaps = [(row, [0] * (width - len(row.draft))) for row in rows]
        return (
            self._tensor([[row.written[-1], *row.draft, *gap] for row, gap in gaps]),
            self._tensor([[1] * (1 + len(row.draft)) + gap for row, gap in gaps]),
        )

    def _has_ended(self, row: Row) -> bool:
        looped = row.loop_end(row.written) is not None
        return looped or row.written[-1] in self.stop_ids or len(row.written) >= self.limit

    def _tensor(self, values: Sequence[Any]) -> torch.Tensor:
        return torch.tensor(values, dtype=torch.long, device=self.model.device)
