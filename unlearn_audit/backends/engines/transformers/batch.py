"""Sequences that advance together, each with a slot for its own keys and values, written in place."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Generic, TypeVar

import torch

from unlearn_audit.backends.chat import shared_length
from unlearn_audit.backends.engines.transformers.attention import (
    SharedHeads,
    additive_mask,
    by_key_head,
    partial_attention,
)
from unlearn_audit.backends.engines.transformers.packed import PackedModel
from unlearn_audit.backends.engines.transformers.prefixes import allocate

# A row waits for another, and copies from it, if they have this many uncomputed tokens in common.
_WORTH_WAITING = 4


@dataclass(eq=False)
class DecodingRow:
    tokens: str
    head: str
    slot: int = 0
    done: int = 0
    """How many of the tokens, the head's included, have their keys and values."""

    @property
    def own(self) -> int:
        return self.done - len(self.head)


AnyRow = TypeVar("AnyRow", bound=DecodingRow)


class DecodingBatch(Generic[AnyRow]):
    def __init__(self, model: PackedModel, rows: Sequence[AnyRow], capacity: int, *, lasting: bool = False) -> None:
        """`capacity` is the most tokens that a row will hold after its head. A `lasting` batch outlives the next."""
        self.model, self.rows = model, list(rows)
        self._heads = compute_heads(model, [row.head for row in rows])
        shape = (model.layers, 2, len(rows), model.key_heads, capacity, model.head_size)
        self._kv = allocate(shape, model.dtype, model.device) if lasting else model.scratch(shape)
        self._cleared = 0
        for slot, row in enumerate(rows):
            row.slot = slot

    def fill(self, leave: int) -> None:
        """Bring every row up to its last `leave` tokens, computing nothing that is cached or that two rows share."""
        goal = {row: row.tokens[: len(row.tokens) - leave] for row in self.rows}
        self._clear(max(len(goal[row]) - len(row.head) for row in self.rows))
        for row in self.rows:
            row.done = self.model.cache.restore(goal[row], len(row.head), self._kv[:, :, row.slot])
        while waiting := [row for row in self.rows if row.done < len(goal[row])]:
            leaders: dict[tuple[str, str], AnyRow] = {}
            leader_of = {
                row: leaders.setdefault((row.head, goal[row][: row.done + _WORTH_WAITING]), row) for row in waiting
            }
            self._compute({row: len(goal[row]) for row in leaders.values()})
            for row, leader in leader_of.items():
                if row is not leader:
                    start, row.done = row.own, shared_length(goal[row], goal[leader])
                    self._kv[:, :, row.slot, :, start : row.own] = self._kv[:, :, leader.slot, :, start : row.own]

    def advance(self, feeds: Mapping[DecodingRow, str], *, logits: bool) -> dict[DecodingRow, range]:
        """Feed each row its tokens. Returns where each row's logits lie in `self.logits`, if they are asked for."""
        rows = sorted(feeds, key=lambda row: row.head)
        ends = list(accumulate(len(feeds[row]) for row in rows))
        self._clear(max(row.own + len(feeds[row]) for row in rows))
        self.logits = self.model.forward(
            "".join(feeds[row] for row in rows),
            [row.done + offset for row in rows for offset in range(len(feeds[row]))],
            range(ends[-1] if logits else 0),
            _Step(self.model, self._kv, self._heads, {row: len(feeds[row]) for row in rows}),
        )
        for row in rows:
            row.done += len(feeds[row])
        return {row: range(end - len(feeds[row]), end) for row, end in zip(rows, ends, strict=True)}

    def own_kv(self, row: DecodingRow) -> torch.Tensor:
        return self._kv[:, :, row.slot, :, : row.own]

    def retire(self, row: AnyRow) -> None:
        """Keep the row's keys and values for a later call, and give its slot to the last row."""
        self.model.cache.keep(row.tokens[: row.done], len(row.head), self.own_kv(row))
        last = self.rows.pop()
        if last is not row:
            self._kv[:, :, row.slot, :, : last.own] = self.own_kv(last)
            self.rows[row.slot], last.slot = last, row.slot

    def _compute(self, goals: Mapping[DecodingRow, int]) -> None:
        limit = self.model.pass_tokens
        while rows := sorted((row for row in goals if row.done < goals[row]), key=lambda row: row.done - goals[row]):
            # Attention pads to the longest feed of a pass, so a pass takes feeds of like length.
            longest = min(goals[rows[0]] - rows[0].done, limit)
            feeds = {row: row.tokens[row.done : goals[row]][:limit] for row in rows[: limit // longest]}
            self.advance(feeds, logits=False)

    def _clear(self, width: int) -> None:
        # Masked keys are still multiplied, so they must not be NaN.
        if width > self._cleared:
            self._kv[:, :, : len(self.rows), :, self._cleared : width + 16] = 0
            self._cleared = width + 16


class _Step:
    """One pass's attention. The indices and the mask are worked out once, for all layers."""

    def __init__(
        self, model: PackedModel, kv: torch.Tensor, heads: Mapping[str, torch.Tensor], counts: Mapping[DecodingRow, int]
    ) -> None:
        slots = sorted(row.slot for row in counts)
        lane_of = {slot: lane for lane, slot in enumerate(slots)}
        places = [(row.slot, row.own + at, lane_of[row.slot], at) for row in counts for at in range(counts[row])]
        self.slot, self.place, self.lane, self.offset = model.tensor(places).T.contiguous()
        # A run of slots is read where it lies; only scattered ones are gathered.
        self.slots = slice(slots[0], slots[-1] + 1) if slots[-1] - slots[0] < len(slots) else model.tensor(slots)
        self.kv, self.width = kv, max(row.own + count for row, count in counts.items())
        self.heads = SharedHeads(heads, [(row.head, count) for row, count in counts.items()])

        groups = model.model.config.num_attention_heads // model.key_heads
        last_visible = self.place.new_zeros(len(slots), max(counts.values()))
        last_visible[self.lane, self.offset] = self.place
        visible = torch.arange(self.width, device=kv.device) <= last_visible.repeat_interleave(groups, 1)[..., None]
        self.mask = additive_mask(visible[:, None], kv.dtype)
        self.padded = kv.new_zeros(model.key_heads, *last_visible.shape, groups, model.head_size)

    def __call__(
        self, layer: int, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, scale: float
    ) -> torch.Tensor:
        keys, values = self.kv[layer]
        keys[self.slot, :, self.place] = key.transpose(0, 1)
        values[self.slot, :, self.place] = value.transpose(0, 1)
        query = by_key_head(query, len(key))
        self.padded[:, self.lane, self.offset] = query
        output, denominator = partial_attention(
            self.padded.transpose(0, 1).flatten(2, 3),
            keys[self.slots, :, : self.width],
            values[self.slots, :, : self.width],
            self.mask,
            scale,
        )
        output, denominator = (
            padded.unflatten(2, self.padded.shape[2:4]).transpose(0, 1)[:, self.lane, self.offset]
            for padded in (output, denominator)
        )
        return self.heads.blend(layer, query, output, denominator, scale)


def compute_heads(model: PackedModel, heads: Sequence[str]) -> dict[str, torch.Tensor]:
    rows = [DecodingRow(head, "") for head in dict.fromkeys(heads) if head]
    if not rows:
        return {}
    batch = DecodingBatch(model, rows, max(len(row.tokens) for row in rows), lasting=True)
    batch.fill(leave=0)
    for row in rows:
        model.cache.keep(row.tokens, 0, batch.own_kv(row))
    return {row.tokens: batch.own_kv(row) for row in rows}
